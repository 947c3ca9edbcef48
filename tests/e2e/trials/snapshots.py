"""Reading and restoring a whole warehouse, quickly enough to do so thousands of times."""

import os
import re
import subprocess
from pathlib import Path

from harness import wait_until

CATALOGUE = {
    "sqlite": "select tbl_name, sql from sqlite_master",
    "postgresql": """select relname, concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull, atthasdef)
        from pg_class c join pg_attribute on attrelid = c.oid
        where relnamespace = 'public'::regnamespace and relkind = 'r' and attnum > 0 and not attisdropped
      union all select tablename, indexdef from pg_indexes where schemaname = 'public'""",
    "mariadb": """select table_name, concat_ws(' ', column_name, column_type, is_nullable, column_default)
        from information_schema.columns where table_schema = database()
      union all select table_name, concat_ws(' ', index_name, non_unique, column_name)
        from information_schema.statistics where table_schema = database()""",
}
OTHERS = {
    "postgresql": """select pid from pg_stat_activity where datname = current_database()
      and backend_type = 'client backend' and pid <> pg_backend_pid()""",
    "mariadb": "select id from information_schema.processlist where db = database() and id <> connection_id()",
}


class Snapshots:
    def __init__(self, db):
        self.db, self.client, self.saved, self.leftovers = db, None, None, []

    def close(self):
        if self.client:
            self.client.communicate()
        self.client = None

    def ask(self, sql):
        """On a server, one client stays connected."""
        if self.db.kind == "sqlite":
            return self.db.query(sql)
        if not self.client:
            is_postgres = self.db.kind == "postgresql"
            self.client = subprocess.Popen(
                self.db.psql if is_postgres else [*self.db.client, "--unbuffered", "--skip-raw"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PGOPTIONS": "-c client_min_messages=error"},
                encoding="utf-8",
            )
        if self.db.kind == "postgresql" and sql.startswith("select"):
            sql = f"copy ({sql}) to stdout"  # one line for each row
        print(f"{sql};\nselect 'end of answer';", file=self.client.stdin, flush=True)
        rows = []
        while (line := self.client.stdout.readline()) != "end of answer\n":
            assert line, f"the client ended at: {sql}"
            rows.append(tuple(line[:-1].split("\t")))
        return rows

    def await_others(self):
        """A server may still be at work for a client that is gone."""
        if self.db.kind in OTHERS:
            wait_until(lambda: not self.ask(OTHERS[self.db.kind]), "the other sessions end")

    def designs(self):
        tables = {}
        for table, part in sorted(self.ask(CATALOGUE[self.db.kind]), key=str):
            tables.setdefault(table, set()).add(re.sub(r"_[0-9a-f]{8}\b", "", part or ""))
        return {name: parts for name, parts in tables.items() if not name.startswith("sqlite_")}

    def read(self):
        """Return the tables that have rows, and the number of steps on record as committed."""
        designs = self.designs()
        tables = {
            name: (design, sorted(self.ask(f"select * from {name}"), key=str))
            for name, design in designs.items()
            if name not in ("dimkit_runs", "dimkit_errors", "dimkit_format")
        }
        self.leftovers = [designs, {name: len(rows) for name, (_, rows) in tables.items()}]
        # Where DDL commits by itself, an empty table may stay, and a note of who made it.
        if "dimkit_state" in tables:
            entries = tables["dimkit_state"][1]
            entries[:] = [e for e in entries if e[1] != "created" or tables.get(e[0], (0, 0))[1]]
        tables = {name: table for name, table in tables.items() if table[1]}
        if not {"dimkit_runs", "dimkit_errors"} <= set(designs):
            return tables, 0
        committed = "from dimkit_runs r where status in ('done', 'rejects')"
        rejected = self.ask(
            f"""select table_name, line, code, row_data, substr(resolved_by, 1, 8) from dimkit_errors e
              where exists (select 1 {committed} and r.run_id = e.run_id and r.step = e.step)"""
        )
        if rejected:
            tables["dimkit_errors"] = set(rejected)
        statuses = sorted(status for (status,) in self.ask("select status from dimkit_runs"))
        self.leftovers.append(statuses)
        return tables, statuses.count("done") + statuses.count("rejects")

    def save(self):
        if self.db.kind == "sqlite":
            self.db.execute("pragma user_version = 1")
            self.saved = Path(self.db.path).read_bytes()
            return
        self.saved = list(self.designs())
        cascade = "cascade" if self.db.kind == "postgresql" else ""
        self.ask(f"drop schema if exists saved {cascade}; create schema saved")
        for name in self.saved:
            self.ask(f"create table saved.{name} as select * from {name}")

    def restore(self):
        if self.db.kind == "sqlite":
            Path(f"{self.db.path}-journal").unlink(missing_ok=True)
            Path(self.db.path).write_bytes(self.saved)
            return
        script = [f"drop table {name}" for name in self.designs() if name not in self.saved]
        for name in self.saved:
            script += [f"delete from {name}", f"insert into {name} select * from saved.{name}"]
        self.ask(";".join(script or ["select 1"]))
