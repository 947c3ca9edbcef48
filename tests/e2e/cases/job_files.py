"""Job files: order, sub-jobs, parameters, checking, and their limits."""

from harness import FAILED, REFUSED, REJECTS, T1, T2, USAGE, case, has, same


def job(w, text, *words, tool="run", **options):
    w.file(f"connections:\n  warehouse: {{url: '{w.db.url}'}}\n", "config.yml")
    w.file("id,city\n1,Oslo\n", "a.csv")
    return w.run(tool, w.file(text, "dimkit.yml"), *words, **options)


def step(table, source="a.csv", more=""):
    return (
        f"  - name: {table}\n    load: {{source: {source}, table: {table}, mode: append{more}}}\n"
    )


def loaded(w):
    return [table for table in w.tables() if not table.startswith("dimkit_")]


@case()
def failed_step_stops_the_job_and_earlier_steps_stay(w):
    w.file('id\n"open\n', "bad.csv")
    job(w, "steps:\n" + step("a") + step("b", "bad.csv") + step("c"), exits=FAILED)
    same(loaded(w), ["a"])
    same(
        w.rows("select step, status from dimkit_runs order by step_number"), ["a|done", "b|failed"]
    )


@case()
def rejects_do_not_stop_the_job(w):
    w.file("id,city\n1,Oslo\n2\n3,Rome\n", "bad.csv")
    job(w, "steps:\n" + step("a", "bad.csv") + step("b"), exits=REJECTS)
    same(loaded(w), ["a", "b"])
    same(w.errors("step, table_name"), ["a|a"])


@case()
def later_step_reads_what_an_earlier_one_made(w):
    text = """steps:
  - sql: {query: "create table s (id integer); insert into s values (1), (2)"}
  - load: {source: warehouse, source-table: s, table: t, mode: full}
  - scd: {source: warehouse, query: select id from t where id > 1, table: d, key: id}
"""
    job(w, text, tool="check")
    same(w.tables(), [])
    job(w, text)
    same(w.history("id"), ["2"])


@case("sqlite")
def only_runs_the_named_steps_and_sub_jobs(w):
    w.file("steps:\n" + step("c") + step("d"), "sub.yml")
    text = "steps:\n" + step("a") + step("b") + "  - {name: rest, job: sub.yml}\n"
    job(w, text, "--only", "b,typo", exits=USAGE)
    has(w.stderr, "typo")
    job(w, text, "--only", "b,rest")
    same(loaded(w), ["b", "c", "d"])


@case("sqlite")
def job_time_reaches_sub_jobs_but_not_steps_with_their_own(w):
    w.file("steps:\n  - scd: {source: ../a.csv, table: d, key: [id]}\n", "dims/sub.yml")
    job(
        w,
        f"steps:\n  - job: dims/sub.yml\n  - scd: {{source: a.csv, table: e, key: [id], at: '{T2}'}}\n",
        "--at",
        T1,
    )
    same(w.rows("select d.valid_from, e.valid_from from d join e using (id)"), [f"{T1}|{T2}"])


@case("sqlite")
def steps_share_the_start_of_the_run(w):
    job(
        w,
        "steps:\n" + "".join(f"  - scd: {{source: a.csv, table: {t}, key: [id]}}\n" for t in "de"),
    )
    same(w.rows("select count(*) from d join e using (id, valid_from)"), ["1"])


@case("sqlite")
def set_beats_the_environment_which_beats_the_default(w):
    text = "parameters: {NAME: a}\nsteps:\n  - load:\n      source: a.csv\n      table: t_${NAME}\n      mode: full\n"
    job(w, text)
    job(w, text, env={"NAME": "b"})
    job(w, text, "--set", "NAME=c", env={"NAME": "unused"})
    same(loaded(w), ["t_a", "t_b", "t_c"])


@case("sqlite")
def parameter_is_a_value_and_never_yaml(w):
    name = "x: [1, ${HOME}] #.csv"
    w.file("id\n7\n", name)
    job(
        w,
        "steps:\n  - load:\n      source: ${FILE}\n      table: t\n      mode: full\n",
        "--set",
        f"FILE={name}",
    )
    same(w.rows("select id from t"), ["7"])


@case("sqlite")
def faults_are_reported_with_their_line_before_anything_runs(w):
    faults = {
        "  - lode: {}\n": "lode",
        "  - load: {source: a.csv, table: t}\n": "mode",
        "  - load: {source: a.csv, table: t, mode: fast}\n": "fast",
        "  - load: {source: a.csv, table: t, table: u, mode: full}\n": "table",
        "  - load: {source: a.csv, table: [t, u], mode: full}\n": "table",
        "  - load: {source: a.csv, table: t, mode: full, target: nowhere}\n": "nowhere",
        "  - load: {source: '${DIMKIT_UNSET}', table: t, mode: full}\n": "DIMKIT_UNSET",
        "  - {date: {first: 2026-01-01, last: 2026-01-02}, periods: {}}\n": "periods",
        "  - date: {first: 2026-02-30, last: 2026-03-02}\n": "2026-02-30",
        "  - job: absent.yml\n": "absent.yml",
        "\t- periods: {}\n": "",
    }
    for fault, named in faults.items():
        job(w, "steps:\n" + step("a") + fault, exits=(0, 1, 2))
        same((fault, w.status, w.tables()), (fault, 2, []))
        has(w.stderr, "dimkit.yml:4", named)


@case("sqlite")
def cycle_is_an_error_but_a_repeat_is_not(w):
    w.file("steps:\n  - job: ../dimkit.yml\n", "dims/back.yml")
    job(w, "steps:\n" + step("a") + "  - job: dims/back.yml\n", exits=USAGE)
    has(w.stderr, "back.yml:2")
    w.file("steps:\n" + step("a"), "sub.yml")
    job(w, "steps:\n  - job: sub.yml\n  - job: sub.yml\n")
    same(w.rows("select count(*) from a"), ["2"])


@case()
def check_finds_wrong_columns_and_writes_nothing(w):
    w.sql("create table a (id integer)")
    job(w, "steps:\n" + step("a"), tool="check", exits=REFUSED)
    has(w.stderr, "city")
    job(w, "steps:\n" + step("b", more=", key: [idd]"), tool="check", exits=REFUSED)
    has(w.stderr, "idd")
    same(w.tables(), ["a"])


@case("sqlite")
def dry_run_of_the_starter_project(w):
    w.run("init", "demo")
    w.run("run", "demo/dimkit.yml", "--dry-run")
    has(w.stderr, "8 inserted")
    same(list(w.folder.glob("demo/*.db")), [])


@case("sqlite")
def jobs_past_a_limit_are_refused(w):
    for level in range(30):
        w.file(f"steps:\n  - job: j{level + 1}.yml\n  - job: j{level + 1}.yml\n", f"j{level}.yml")
    w.file("steps:\n" + step("a"), "j30.yml")
    for text in ("steps:\n  - job: j0.yml\n", "steps: " + "[" * 100000, "#" * (5 << 20)):
        job(w, text, exits=USAGE)
        has(w.stderr, "limit")


@case("sqlite")
def aliases_cannot_multiply_a_job(w):
    levels = "".join(f"  L{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
    job(
        w,
        f"parameters:\n  L0: &a0 x\n{levels}steps:\n" + step("a", more=", key: *a12"),
        exits=USAGE,
    )
    has(w.stderr, "dimkit.yml:")


@case()
def check_excuses_only_what_an_earlier_step_makes(w):
    w.file("id\n1\n", "a.csv")
    first = f"  - load: {{source: a.csv, target: '{w.db.url}', table: t, mode: full}}\n"
    for source, exits in (
        (f"'{w.db.url}', source-table: t", (0,)),
        (f"'{w.db.url}', query: select * from t", (0,)),
        (f"'{w.db.url}', source-table: tt", (1,)),
        ("t.csv", (1,)),
    ):
        second = f"  - load: {{source: {source}, target: '{w.db.url}', table: u, mode: full}}\n"
        w.run("check", w.file(f"steps:\n{first}{second}", "dimkit.yml"), exits=exits)
