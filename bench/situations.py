"""What the headline workloads leave out, each beside the SQL that does the same."""

import json
import shlex

import peers
from warehouses import Postgres, Sqlite, call
from workloads import CHECKSUM, HISTORY, SQLITE, Bench, Contest, Database, Job, Plan

JOBS = "refill copy wide composite versions bad-type bad-check windows-1252 facts few tiny".split()
# Workload: its goal, which is to be no slower. Starting a SQL shell is quicker than any real work.
SITUATIONS: dict[str, float] = {
    f"{job}-{kind}": 0 if job in ("few", "tiny") else 1
    for job in JOBS
    for kind in ("sqlite", "postgresql")
} | {"odbc-postgresql": 1}
CUSTOMERS = f"select {CHECKSUM} from customer"
DAY = "read_csv('day{}.csv', all_varchar = true)"


class Situations(Bench):
    def contest(self, job: str, kind: str) -> Contest:
        own = getattr(self, job.replace("-", "_"), None) if job in (*JOBS, "odbc") else None
        contest: Contest = own(kind) if own else super().contest(job, kind)
        return contest

    def write(self, file: str, select: str) -> None:
        call(["duckdb", "-bail", "-c", f"copy ({select}) to '{file}' (header)"], cwd=self.folder)

    def shell(self, line: str) -> Job:
        return ["bash", "-o", "pipefail", "-c", line], None

    def filled(self, kind: str) -> Plan:
        return self.sql(peers.plain_table(self.key_type) + peers.full_load(kind) + "analyze;")

    def upsert(self, kind: str, loaded: Plan, file: str, *more: str) -> Contest:
        return (
            (loaded, lambda db: self.load(db, file, "upsert", "--key", "customer_id", *more)),
            (loaded, self.sql(peers.upsert(kind, self.key_type).replace("day2.csv", file))),
            CUSTOMERS,
        )

    def refill(self, kind: str) -> Contest:
        """A full load, without a key, over yesterday's rows."""
        theirs = self.sql(peers.full_load(kind).replace("day1", "day2"))
        ours = (self.filled(kind), lambda db: self.load(db, "day2.csv", "full"))
        return ours, (self.filled(kind), theirs), CUSTOMERS

    def copy(self, kind: str) -> Contest:
        """From a table in the other kind of database, beside a pipe between the two shells."""
        other = "postgresql" if kind == "sqlite" else "sqlite"
        source = self.database(other, "source")
        self.measure(self.filled(other)(source))

        def pipe(db: Database) -> Job:
            if isinstance(source, Postgres):
                out = [*source.psql, "-c", "copy customer to stdout (format csv, header)"]
            else:
                out = [SQLITE, "-csv", "-header", source.path, "select * from customer"]
            (self.folder / "pipe.sql").write_text(
                peers.full_load(kind).replace(
                    *(("day1.csv", "/dev/stdin") if kind == "sqlite" else ("'day1.csv'", "pstdin"))
                )
            )
            script = [".read pipe.sql"] if isinstance(db, Sqlite) else ["-f", "pipe.sql"]
            return self.shell(f"{shlex.join(out)} | {shlex.join(self.script(db, '')[0] + script)}")

        table = self.sql(peers.plain_table(self.key_type))
        return (
            (table, lambda db: self.load(db, source.url, "full", "--source-table", "customer")),
            (table, pipe),
            CUSTOMERS,
        )

    def odbc(self, kind: str) -> Contest:
        """A refresh through PostgreSQL's ODBC driver."""
        (prepare, refresh), theirs, check = super().contest("scd-refresh", kind)

        def through_odbc(db: Database) -> Job:
            assert isinstance(db, Postgres)
            address = (
                f"Server=127.0.0.1;Port={db.port};UID=postgres;Database={db.url.split('/')[-1]}"
            )
            url = f"odbc:Driver=PostgreSQL Unicode;{address}"
            return [url if word == db.url else word for word in refresh(db)[0]], None

        return (prepare, through_odbc), theirs, check

    def keyed(self, kind: str, key: dict[str, str], others: dict[str, str]) -> Contest:
        """An upsert of two.csv over one.csv, with these columns and types."""
        columns = ", ".join(f"{name} {type_}" for name, type_ in (key | others).items())
        definition = f"{columns}, primary key ({', '.join(key)})"
        loaded = self.sql(
            f"create table customer ({definition}); {peers.copy(kind, 'one.csv', 'customer')} analyze;"
        )
        merge = peers.transaction(
            kind,
            f"""create temp table stage ({columns}); {peers.copy(kind, "two.csv", "stage")}
            {"analyze stage;" * (kind != "sqlite")} {peers.merge(kind, list(key), list(others))}""",
        )
        return (
            (loaded, lambda db: self.load(db, "two.csv", "upsert", "--key", ",".join(key))),
            (loaded, self.sql(merge)),
            "select count(*), sum(length(email)) from customer",
        )

    def wide(self, kind: str) -> Contest:
        """200 columns, in a twentieth as many rows."""
        kinds = [("city", "text"), ("credit_limit", "decimal(12, 2)"), ("signup_date", "date")]
        kinds += [("length(street)", "integer")]
        extra = {f"c{i}": kinds[i % len(kinds)] for i in range(198)}
        select = ", ".join(f"{value} as {name}" for name, (value, _) in extra.items())
        for day, file in ((1, "one.csv"), (2, "two.csv")):
            rows = f"{DAY.format(day)} where hash(customer_id) % 20 = 0"
            self.write(file, f"select customer_id, email, {select} from {rows}")
        others = {"email": "text"} | {name: type_ for name, (_, type_) in extra.items()}
        return self.keyed(kind, {"customer_id": self.key_type}, others)

    def composite(self, kind: str) -> Contest:
        key = {"country": "text", "signup_date": "date", "customer_id": self.key_type}
        others = dict.fromkeys(("name", "email", "phone", "street", "city"), "text")
        others["credit_limit"] = "decimal(12, 2)"
        for day, file in ((1, "one.csv"), (2, "two.csv")):
            self.write(file, f"select {', '.join(key | others)} from {DAY.format(day)}")
        return self.keyed(kind, key, others)

    def versions(self, kind: str) -> Contest:
        """A refresh of a fifth as many members, each with ten versions."""
        for day, file in ((1, "one.csv"), (2, "two.csv")):
            self.write(file, f"from {DAY.format(day)} where hash(customer_id) % 5 = 0")
        years = " union all ".join(
            f"select {n} as n, '{2010 + n}-01-01 00:00:00' as f, '{2011 + n}-01-01 00:00:00' as t"
            for n in range(1, 10)
        )
        cast = "::timestamp" * (kind != "sqlite")
        history = self.sql(
            peers.scd_initial(kind, self.key_type).replace("day1.csv", "one.csv")
            + f"""insert into dim_customer
              select (select max(customer_sk) from dim_customer) + row_number() over (),
                {peers.NAMES}, n - 9, f{cast}, t{cast}, false from ({years}) y, dim_customer;
            analyze;"""
        )

        def refresh(db: Database) -> Job:
            return [word.replace("day2.csv", "two.csv") for word in self.scd(db, 2)[0]], None

        theirs = self.sql(peers.scd_refresh(kind, self.key_type).replace("day2.csv", "two.csv"))
        return (history, refresh), (history, theirs), HISTORY.replace("sum(version), ", "")

    def rejecting(self, kind: str, value: str, test: dict[str, str]) -> Contest:
        """One row in a hundred has `value` as its limit. SQL knows the test, and sets those aside."""
        spoiled = f"if(hash(customer_id) % 100 = 0, '{value}', credit_limit) as credit_limit"
        self.write("bad.csv", f"select * replace ({spoiled}) from {DAY.format(1)}")
        definition = peers.definition(self.key_type)
        table = self.sql(
            f"create table customer ({definition}, primary key (customer_id), check (credit_limit >= 0));"
        )
        typed = peers.NAMES.replace("credit_limit", "cast(credit_limit as decimal)")
        sift = f"""create temp table stage ({definition.replace("decimal(12, 2)", "text")});
          {peers.bulk(kind, "bad.csv", "stage")}
          create table rejected as select * from stage where not ({test[kind]});
          insert into customer select {typed} from stage where {test[kind]};"""
        return (
            (table, lambda db: self.load(db, "bad.csv", "append")),
            (table, self.sql(peers.transaction(kind, sift))),
            CUSTOMERS,
        )

    def bad_type(self, kind: str) -> Contest:
        test = {
            "sqlite": "credit_limit not glob '*[^0-9.]*'",
            "postgresql": "credit_limit ~ '^[0-9.]+$'",
        }
        return self.rejecting(kind, "unknown", test)

    def bad_check(self, kind: str) -> Contest:
        return self.rejecting(kind, "-1", {kind: "cast(credit_limit as decimal) >= 0"})

    def windows_1252(self, kind: str) -> Contest:
        """An upsert, for which SQL has iconv convert the file first."""
        text = (self.folder / "day2.csv").read_bytes().decode()
        (self.folder / "old.csv").write_bytes(text.encode("cp1252"))
        ours, (loaded, _), check = self.upsert(
            kind, self.filled(kind), "old.csv", "--encoding", "cp1252"
        )
        (self.folder / "new.sql").write_text(
            peers.upsert(kind, self.key_type).replace("day2.csv", "new.csv")
        )

        def convert(db: Database) -> Job:
            client = shlex.join(self.script(db, "")[0])
            return self.shell(f"iconv -f cp1252 -t utf-8 old.csv >new.csv && {client} <new.sql")

        return ours, (loaded, convert), check

    def facts(self, kind: str) -> Contest:
        """A job's fact load with five lookups, of which one is as of a time in every customer."""
        sizes = {"product": 50_000, "store": 1000, "clerk": 10_000, "channel": 10}
        codes = ", ".join(f"'c' || hash(sale_id, {n}) % {n} as {name}" for name, n in sizes.items())
        self.write("facts.csv", f"select *, {codes} from 'sales.csv' where sale_id % 5 = 0")
        setup = peers.scd_initial(kind, self.key_type)
        for name, size in sizes.items():
            self.write(f"{name}.csv", f"select range + 1, 'c' || range from range({size})")
            setup += f"create table {name} ({name}_sk integer primary key, {name} text unique);"
            setup += peers.copy(kind, f"{name}.csv", name)
        sale = f"sale_id bigint, customer_id {self.key_type}, sold_at timestamp, amount decimal(10, 2), "
        sale += ", ".join(f"{name} text" for name in sizes)
        keys = [f"{name}_sk" for name in ("customer", *sizes)]
        prepare = self.sql(
            f"{setup} create table fact ({sale}, {' bigint, '.join(keys)} bigint); analyze;"
        )
        lookups: list[dict[str, object]] = [
            {"in-table": "dim_customer", "on": ["customer_id"], "as-of": "sold_at"},
        ]
        for name in sizes:
            lookups.append({"in-table": name, "on": [name], "return": [f"{name}_sk"]})

        def job(db: Database) -> Job:
            step = {"source": "facts.csv", "target": db.url, "table": "fact", "mode": "append"}
            steps = [{"load": dict(step, lookups=lookups)}]
            (self.folder / "facts.yml").write_text(json.dumps({"steps": steps}))
            return self.dimkit("run", "facts.yml")

        joins = " ".join(f"left join {name} using ({name})" for name in sizes)
        join = f"""create temp table stage ({sale}); {peers.copy(kind, "facts.csv", "stage")}
          {"analyze stage;" * (kind != "sqlite")}
          insert into fact select s.*, {", ".join(keys)} from stage s {joins} left join dim_customer d
            on d.customer_id = s.customer_id and sold_at >= valid_from and sold_at < valid_to;"""
        check = f"select count(*), {', '.join(f'sum({key})' for key in keys)} from fact"
        return (prepare, job), (prepare, self.sql(peers.transaction(kind, join))), check

    def few(self, kind: str) -> Contest:
        """100 changed rows against all of the table."""
        self.write("few.csv", f"from {DAY.format(2)} where segment = 'premium' limit 100")
        return self.upsert(kind, self.filled(kind), "few.csv")

    def tiny(self, kind: str) -> Contest:
        """Ten rows, over the same ten."""
        self.write("ten.csv", f"from {DAY.format(1)} limit 10")
        return self.upsert(
            kind, lambda db: self.load(db, "ten.csv", "full", "--key", "customer_id"), "ten.csv"
        )
