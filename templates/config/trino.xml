<!-- Iceberg tables on a Trino cluster. Save this as config.xml beside the job. -->
<dimkit>
  <!-- With a password, the connection uses TLS. ${NAME} is an environment variable. -->
  <connection name="warehouse" url="trino://etl@trino.example.com:8443/iceberg/dw"
              password="${DW_PASSWORD}">
    <!-- Also ca-file, for a private authority; or token-file, in place of the password. -->
    <option name="retry-seconds" value="120"/>
    <!-- Runs on every connect. -->
    <sql>set session query_max_run_time = '4h'</sql>
  </connection>
</dimkit>
