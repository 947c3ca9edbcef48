<!-- A SQL Server warehouse, through its ODBC driver. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <!-- ${NAME} is an environment variable. password-file="FILE" reads the password from a file. -->
  <connection name="warehouse" url="sqlserver://etl@localhost:1433/dw" password="${DW_PASSWORD}">
    <!-- Any attribute of the driver's connection string. Without Driver, the latest is used. -->
    <option name="Driver" value="ODBC Driver 18 for SQL Server"/>
    <option name="Encrypt" value="yes"/>
    <!-- Runs on every connect. -->
    <sql>set deadlock_priority low</sql>
  </connection>
</dimkit>
