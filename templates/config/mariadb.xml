<!-- A MariaDB or MySQL warehouse, through its ODBC driver. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <!-- mysql:// prefers MySQL's driver where both are installed.
       ${NAME} is an environment variable. password-file="FILE" reads the password from a file. -->
  <connection name="warehouse" url="mariadb://etl@127.0.0.1:3306/dw" password="${DW_PASSWORD}">
    <!-- Any attribute of the driver's connection string, such as SSLCA and SSLVERIFY. -->
    <option name="CONN_TIMEOUT" value="5"/>
    <!-- Runs on every connect. -->
    <sql>set session innodb_lock_wait_timeout = 600</sql>
  </connection>
</dimkit>
