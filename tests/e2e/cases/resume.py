"""dimkit run --resume, and dimkit runs."""

import csv

from harness import DONE, FAILED, REJECTS, T1, case, has, same

STEP = (
    "  - {{name: {0}, load: {{source: {0}.csv, table: {0}, mode: append, types: [id=integer]}}}}\n"
)
GOOD, BROKEN = "id\n1\n", 'id\n"1\n'


def project(w, **files):
    """A job that appends to a, and then through a sub-job to b and c."""
    w.configure()
    w.file("steps:\n" + STEP.format("a") + "  - job: rest.yml\n", "dimkit.yml")
    w.file("steps:\n" + STEP.format("b") + STEP.format("c"), "rest.yml")
    for name in "abc":
        w.file(files.get(name, GOOD), f"{name}.csv")


def sizes(w):
    return [int(w.rows(f"select count(*) from {name}")[0]) for name in "abc"]


def runs(w, *words):
    return list(csv.DictReader(w.run("runs", "--output", "-", *words).splitlines()))


@case()
def goes_on_from_each_failure_in_turn(w):
    project(w, b=BROKEN)
    w.run("run", exits=FAILED)
    w.run("run", "--resume", exits=FAILED)
    project(w, c=BROKEN)
    w.run("run", "--resume", exits=FAILED)
    project(w)
    w.run("run", "--resume")
    same(sizes(w), [1, 1, 1])


@case()
def starts_afresh_where_nothing_failed(w):
    project(w)
    for _ in range(2):
        w.run("run", "--resume")
        has(w.stderr, "first step")
    same(sizes(w), [2, 2, 2])


@case()
def step_with_rejects_is_not_repeated(w):
    project(w, a="id\n1\nx\n", c=BROKEN)
    w.run("run", exits=FAILED)
    project(w)
    w.run("run", "--resume", exits=DONE + REJECTS)
    same(sizes(w), [1, 1, 1])


@case("sqlite")
def new_step_neither_repeats_a_failed_run_nor_reopens_a_finished_one(w):
    def add_step(name, job):
        w.file(GOOD, f"{name}.csv")
        w.file((w.folder / job).read_text().replace("\n", "\n" + STEP.format(name), 1), job)

    project(w, c=BROKEN)
    w.run("run", exits=FAILED)
    project(w)
    add_step("d", "dimkit.yml")
    w.run("run", "--resume")
    same((sizes(w), w.rows("select count(*) from d")), ([1, 1, 1], ["1"]))
    add_step("e", "rest.yml")
    w.run("run", "--resume")
    same(sizes(w), [2, 2, 2])


@case("sqlite")
def other_parameters_are_another_run(w):
    project(w, c=BROKEN)
    w.file((w.folder / "dimkit.yml").read_text() + "parameters: {DAY: 0}\n", "dimkit.yml")
    w.run("run", "--set", "DAY=1", exits=FAILED)
    w.file(GOOD, "c.csv")
    w.run("run", "--set", "DAY=2", "--resume")
    same(sizes(w), [2, 2, 1])
    w.run("run", "--set", "DAY=1", "--resume")
    same(sizes(w), [2, 2, 2])


@case()
def keeps_the_time_of_the_failed_run_and_survives_a_dry_run(w):
    project(w, b=BROKEN)
    w.file("steps:\n  - scd: {source: b.csv, table: d, key: [id]}\n", "rest.yml")
    w.run("run", "--at", T1, exits=FAILED)
    w.file(GOOD, "b.csv")
    w.run("run", "--resume", "--dry-run")
    w.run("run", "--resume")
    same(w.history("valid_from"), [T1])
    same(w.rows("select count(*) from a"), ["1"])


@case()
def sql_step_is_not_repeated(w):
    project(w, b=BROKEN)
    w.sql("create table a (id integer)")
    w.file("steps:\n  - sql: {query: insert into a values (1)}\n  - job: rest.yml\n", "dimkit.yml")
    w.run("run", exits=FAILED)
    w.file(GOOD, "b.csv")
    w.run("run", "--resume")
    same(sizes(w), [1, 1, 1])


@case()
def runs_lists_steps_and_narrows(w):
    project(w)
    w.run("run")
    project(w, a="id\n1\n2\nx\n", b=BROKEN)
    w.run("run", exits=FAILED)
    same(len(runs(w)), 5)
    same(
        [(r["step"], r["status"]) for r in runs(w, "--last", "1")],
        [("a", "rejects"), ("b", "failed")],
    )
    same([(r["read"], r["rejected"]) for r in runs(w, "--table", "a")], [("1", "0"), ("3", "1")])
    (failure,) = runs(w, "--failed")
    has(failure["message"], "b.csv", "quote")
