<!-- A source behind any ODBC driver, such as Db2 or Firebird. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <connection name="warehouse" url="sqlite:warehouse.db"/>

  <!-- A data source from odbc.ini, or odbc:Driver=NAME;Server=HOST;Database=NAME.
       A step reads it with `source: erp`. A server that is down is tried `retries` more times. -->
  <connection name="erp" url="odbc:DSN=erp" password="${ERP_PASSWORD}" retries="5">
    <option name="UID" value="etl"/>
    <!-- A database without a dialect of its own keeps its session's settings, so set its time
         zone to UTC here, in its own SQL. -->
    <sql>set time zone 'UTC'</sql>
  </connection>
</dimkit>
