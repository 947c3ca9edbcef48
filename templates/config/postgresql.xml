<!-- A PostgreSQL warehouse. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <!-- ${NAME} is an environment variable. password-file="FILE" reads the password from a file. -->
  <connection name="warehouse" url="postgresql://etl@localhost:5432/dw" password="${DW_PASSWORD}">
    <!-- Any of libpq's connection parameters, such as sslmode. -->
    <option name="connect_timeout" value="5"/>
    <!-- Runs on every connect. -->
    <sql>set search_path to public</sql>
  </connection>
</dimkit>
