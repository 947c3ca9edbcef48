<!-- An Oracle warehouse, through its ODBC driver. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <!-- The path is the service name. oracle://etl@NAME uses a name from tnsnames.ora.
       ${NAME} is an environment variable. password-file="FILE" reads the password from a file. -->
  <connection name="warehouse" url="oracle://etl@localhost:1521/FREEPDB1" password="${DW_PASSWORD}">
    <!-- Any attribute of the driver's connection string. This one is its fetch buffer, in bytes. -->
    <option name="FBS" value="1000000"/>
    <!-- Runs on every connect. -->
    <sql>alter session set current_schema = dw</sql>
  </connection>
</dimkit>
