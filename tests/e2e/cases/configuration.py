"""The configuration in XML and YAML, the log, and passwords."""

import re
import stat
from xml.sax.saxutils import quoteattr

from harness import KEY, REFUSED, REJECTS, TABLE, USAGE, case, counts, has, lacks, same
from warehouses import free_port

SECRET = "s3cr3t-x"


def load(w, config, content="id\n1\n", *words, **options):
    w.run(
        "load",
        "--source",
        w.file(content),
        "--table",
        "t",
        "--mode",
        "append",
        "--config",
        config,
        *words,
        **options,
    )


def logged_config(w, url, attributes="", inner=""):
    return w.file(
        f'<dimkit><log file="run.log"/><connection name="warehouse" url={quoteattr(url)} {attributes}>{inner}</connection></dimkit>',
        "c.xml",
    )


def log_text(w):
    return "".join(path.read_text() for path in w.folder.glob("run_*.log"))


@case("postgresql")
def xml_and_yaml_say_the_same(w):
    w.sql("create schema mart")
    forms = {
        "c.xml": """<dimkit><connection name="warehouse" url="${URL}">
          <option name="application_name" value="nightly"/><sql>set search_path to mart</sql></connection></dimkit>""",
        "c.yml": "connections:\n  warehouse:\n    url: ${URL}\n    options: {application_name: nightly}\n    sql: [set search_path to mart]\n",
    }
    for name, text in forms.items():
        query = "select current_schema as s, current_setting('application_name') as a"
        out = w.run(
            "sql",
            "--config",
            w.file(text, name),
            "--set",
            f"URL={w.db.url}",
            "--query",
            query,
            "--output",
            "-",
        )
        same(out, "s,a\nmart,nightly\n")


@case("sqlite")
def database_path_is_relative_to_the_configuration(w):
    load(
        w,
        w.file(
            '<dimkit><connection name="warehouse" url="sqlite:../dw.db"/></dimkit>', "etc/c.xml"
        ),
    )
    same(w.rows(TABLE), ["1"])


@case("sqlite")
def faults_are_reported_with_their_line(w):
    faults = {
        "a.xml": '<dimkit>\n<log file="x.log"/>\n<connection name="w" url="sqlite:w"></dimkit>',
        "b.xml": '<dimkit>\n\n<conection name="warehouse" url="sqlite:w"/></dimkit>',
        "c.xml": '<dimkit>\n\n<connection name="warehouse" uri="sqlite:w"/></dimkit>',
        "d.xml": '<dimkit>\n<connection name="w" url="sqlite:a"/>\n<connection name="w" url="sqlite:b"/></dimkit>',
        "e.xml": '<dimkit>\n\n<connection name="warehouse" url="${DIMKIT_UNSET}"/></dimkit>',
        "f.yml": "connections:\n  warehouse:\n    uri: sqlite:w\n",
    }
    for name, text in faults.items():
        load(w, w.file(text, name), exits=USAGE)
        has(w.stderr, f"{name}:3")


@case("sqlite")
def unused_connection_needs_no_password(w):
    load(
        w,
        w.file(
            f"connections:\n  warehouse: {{url: '{w.db.url}'}}\n  crm: {{url: 'sqlite:crm.db', password: '${{DIMKIT_UNSET}}'}}\n",
            "c.yml",
        ),
    )
    same(w.rows(TABLE), ["1"])


@case("sqlite")
def external_entities_are_not_read(w):
    w.file(SECRET, "private.txt")
    config = f"""<!DOCTYPE dimkit [<!ENTITY x SYSTEM "private.txt">]>
      <dimkit><connection name="warehouse" url="{w.db.url}"><sql>&x;</sql></connection></dimkit>"""
    load(w, w.file(config, "c.xml"), exits=USAGE)
    lacks(w.stderr, SECRET)


@case("postgresql")
def sql_on_connect_cannot_cause_a_misreading(w):
    w.sql(
        """create table s (id integer, day date, at timestamptz, x float8, raw bytea, name text, span interval); create table t (like s);
      insert into s values (1, '2026-03-04', '2026-03-04 10:00:00+00', 0.1::float8 + 0.2, '\\x00ff', 'é\\', '-1 day -2 hours')"""
    )
    settings = (
        "datestyle = 'SQL, DMY'",
        "timezone = 'Asia/Tokyo'",
        "extra_float_digits = -5",
        "bytea_output = escape",
        "client_encoding = latin1",
        "standard_conforming_strings = off",
        "intervalstyle = sql_standard",
    )
    config = logged_config(w, w.db.url, inner="".join(f"<sql>set {s}</sql>" for s in settings))
    copy = (
        "load",
        "--source",
        "warehouse",
        "--source-table",
        "s",
        "--table",
        "t",
        "--mode",
        "sync",
        *KEY,
        "--config",
        config,
    )
    w.run(*copy)
    same(w.rows(TABLE), w.rows("select * from s"))
    counts(w.tool(*copy), unchanged=1)


@case("sqlite")
def log_is_private_and_has_one_dated_line_for_each_event(w):
    w.sql("create table t (id integer)")
    config = logged_config(w, w.db.url)
    load(w, config)
    load(w, config, 'id\n2\n"two\nlines"\n', exits=REJECTS)
    for path in w.folder.glob("run_*.log"):
        same(stat.S_IMODE(path.stat().st_mode), 0o600)
    text = log_text(w)
    same(re.findall(r"end step.*status=(\w+) time=.* inserted=1", text), ["done", "rejects"])
    has(text, "rejected (type)")
    same(
        [
            line
            for line in text.splitlines()
            if not re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", line)
        ],
        [],
    )


@case("postgresql")
def password_of_a_working_connection_is_kept_nowhere(w):
    w.sql(
        "create table s (id text); insert into s values ('1'), ('x'); create table t (id integer)"
    )
    config = logged_config(w, w.db.url)
    for url in (w.db.url.replace("@", f":{SECRET}@"), f"{w.db.url}?password={SECRET}"):
        out = w.run(
            "load",
            "--source",
            url,
            "--source-table",
            "s",
            "--target",
            url,
            "--table",
            "t",
            "--mode",
            "full",
            "--config",
            config,
            "--error-file",
            "bad.csv",
            "--json",
            exits=REJECTS,
        )
        tables = [row for table in w.tables() for row in w.rows(f"select * from {table}")]
        lacks("\n".join([out, w.stderr, log_text(w), *tables, *w.csv("bad.csv")]), SECRET)


@case("sqlite")
def password_in_a_wrong_url_is_not_repeated(w):
    server = f"127.0.0.1:{free_port()}"
    for url in (
        f"postgresql://etl:{SECRET}@{server}/dw",
        f"postgresql://etl:{SECRET}%zz@{server}/dw",
        f"postgresql://etl@{server}/dw?password={SECRET}&nonsense=1",
        f"postgress://etl:{SECRET}@{server}/dw",
        f"odbc:Driver=Absent;PWD={{{SECRET};x}}",
        f"host=127.0.0.1 password={SECRET}",
    ):
        load(w, logged_config(w, url, 'retries="0"'), exits=REFUSED)
        lacks(w.stderr + log_text(w), SECRET)


@case("sqlite")
def password_on_a_malformed_line_is_not_repeated(w):
    for name, text in (
        ("c.xml", f'<dimkit><connection name="warehouse" password="a&{SECRET}"/></dimkit>'),
        ("c.yml", f"connections:\n  warehouse:\n    password: *{SECRET}\n"),
        ("c.yml", f"connections:\n  warehouse: {{url: x, password:{SECRET}}}\n"),
        ("c.yml", f"connections:\n  warehouse: {{url: x, password: a,{SECRET}}}\n"),
    ):
        load(w, w.file(text, name), exits=USAGE)
        lacks(w.stderr, SECRET)


@case("sqlite")
def yaml_that_would_lose_part_of_a_value_is_refused(w):
    for options, remedy in (
        (f"source:postgresql://etl:{SECRET}@127.0.0.1/dw", "space after the colon"),
        ("source: a.csv, filter: ! id > 90", "starts with ! in quotes"),
    ):
        job = w.file(f"steps:\n  - load: {{table: t, mode: full, {options}}}\n", "job.yml")
        w.run("run", job, exits=USAGE)
        has(w.stderr, "job.yml:2", remedy)
        lacks(w.stderr, SECRET)
