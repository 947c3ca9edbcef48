<!-- A warehouse in one SQLite file. Save this as config.xml beside the job. -->
<dimkit>
  <!-- Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist. -->
  <log file="logs/dimkit.log"/>

  <!-- The path starts from this file's folder. The database is created when it is first written. -->
  <connection name="warehouse" url="sqlite:warehouse.db">
    <!-- Lets reports read while a step writes. -->
    <sql>pragma journal_mode = wal</sql>
  </connection>
</dimkit>
