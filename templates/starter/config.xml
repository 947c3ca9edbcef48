<dimkit>
  <log file="logs/dimkit.log"/>
  <connection name="warehouse" url="sqlite:warehouse.db"/>
  <!-- For PostgreSQL instead:
  <connection name="warehouse" url="postgresql://etl@localhost/dw" password="${DW_PASSWORD}"/>
  -->
</dimkit>
