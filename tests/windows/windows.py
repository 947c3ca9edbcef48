"""What differs on Windows. Wine's drive Z: is this machine's root."""

import os
import shutil
import signal
import subprocess
import zipfile
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

from harness import FAILED, NATIVE, REJECTS, T1, USAGE, case, has, lines, same, wait_until
from signals import STATE, stalled_refresh

NAME = "Ærø 東京 😀"


def home():
    return Path(os.environ["DIMKIT_WINDOWS_HOME"])


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def load(w, source, *words, **options):
    return w.tool("load", "--source", source, "--table", "t", "--mode", "full", *words, **options)


@case("sqlite")
def starter_project_runs_by_the_tools_own_names(w):
    w.run(home() / "bin/dimkit-init.exe", NAME, program="wine")
    w.run(windows_path(home() / "bin/DIMKIT-RUN.EXE"), f"{NAME}\\dimkit.yml", program="wine")
    has(w.stderr, "sales: 10 read, 10 inserted")
    (log,) = (w.folder / NAME / "logs").iterdir()
    has(log.read_text(), "customers")


@case("sqlite")
def batch_file_runs_the_job_beside_it_and_reports_failure(w):
    w.run("init", "night shift")
    folder = w.folder / "night shift"
    batch = windows_path(shutil.copy(home() / "templates/schedule/dimkit-nightly.bat", folder))
    options = {"program": "wine", "env": {"DIMKIT": windows_path(home() / "bin/dimkit.exe")}}
    w.run("cmd", "/c", "call", batch, "--at", "2026-01-01", **options)
    shutil.copy(folder / "data/customers_day2.csv", folder / "data/customers.csv")
    w.run("cmd", "/c", "call", batch, **options)
    has((folder / "dimkit-nightly.txt").read_text(), "1 rejected")
    (folder / "data/customers.csv").unlink()
    w.run("cmd", "/c", "call", batch, exits=FAILED, **options)


@case(*NATIVE)
def arguments_paths_and_environment_are_unicode(w):
    w.file(f"id,name\n1,{NAME}\n", f"{NAME}/{NAME}.csv")
    step = "{load: {source: '${FOLDER}\\${FILE}.csv', table: t, mode: full}}"
    job = w.file(f"steps: [{step}]", f"{NAME}.yml")
    w.configure()
    w.run("run", job, "--set", f"FILE={NAME}", env={"FOLDER": NAME})
    same(w.rows("select name from t"), [NAME])
    load(w, f"no {NAME}.csv", exits=FAILED)
    has(w.stderr, f"no {NAME}.csv")


@case("sqlite")
def drive_letters_and_backslashes_in_urls_and_patterns(w):
    w.file("id\n1\n", f"{NAME}/a/one.csv")
    w.file("id\n2\n", f"{NAME}/b/TWO.CSV")
    for folder in (windows_path(w.folder), f"Z:{w.folder}", "."):
        w.db.url = f"sqlite:{folder}\\dw.db"
        load(w, f"{folder}\\{NAME}\\*\\*.csv", "--files", "all")
        same(w.rows("select id from t order by 1"), ["1", "2"])
        w.sql("delete from t")


@case("sqlite")
def files_and_streams_are_bytes(w):
    content = b'id,note\n1,"a\r\nb"\n2,"c\x1ad"\n3,"e\nf"\n'
    source = w.file(content)
    query = ("sql", "--target", w.db.url, "--query", "select * from t order by id", "--output")
    for given in (source, "-"):
        with open(source, "rb") as stream:
            words = ("--source", given, "--target", w.db.url, "--table", "t", "--mode", "full")
            w.finish(w.start("load", *words, stdin=stream))
        same(w.rows("select note from t order by id"), ["a\r\nb", "c\x1ad", "e\nf"])
    with open(w.folder / "piped.csv", "wb") as stream:
        w.run(*query, "-", stdout=stream)
    w.run(*query, w.file("an earlier result", "named.csv"))
    w.run(*query, "NUL")
    same({(w.folder / name).read_bytes() for name in ("piped.csv", "named.csv")}, {content})


@case("sqlite")
def a_private_file_stays_private_when_replaced(w):
    path = Path(w.file("an earlier result"))
    path.chmod(0o600)
    w.sql("create table t (id integer)")
    w.run("sql", "--target", w.db.url, "--query", "select 1 as id", "--output", path)
    same((w.csv(path), path.stat().st_mode & 0o007), (["id", "1"], 0))


@case("sqlite")
def an_output_may_not_be_the_input_by_another_spelling(w):
    w.file("id\n1\n", "a.csv")
    words = ("--old", "a.csv", "--new", "a.csv", "--key", "id")
    w.run("delta", *words, "--output", windows_path(w.folder / "A.CSV"), exits=USAGE)
    has(w.stderr, "A.CSV")
    same(w.csv("a.csv"), ["id", "1"])


@case("sqlite")
def names_in_a_zip_are_unicode(w):
    with zipfile.ZipFile(w.folder / "in.zip", "w") as archive:
        archive.writestr(f"{NAME}.csv", "id,name\n1,a\n2,b,c\n")
    load(w, "in.zip", exits=REJECTS)
    has(w.stderr, f"{NAME}.csv")


@case("sqlite")
def temporary_files_vanish_with_a_killed_process(w):
    def files():
        return list(Path(os.environ["WINEPREFIX"]).glob("drive_c/users/**/Temp/dimkit-*"))

    words = ("--source", "-", "--target", w.db.url, "--table", "t", "--mode", "full")
    with w.start("load", *words, stdin=subprocess.PIPE) as process:
        wait_until(files, "a temporary file")
        process.kill()
    wait_until(lambda: not files(), "the temporary file go")


@case("sqlite")
def tmpdir_names_the_folder_for_temporary_files(w):
    # Wine heeds the variable too, so it is set inside.
    command = '"%DIMKIT%" load --source - --target sqlite:a.db --table t --mode full'
    w.file(f"set TMPDIR=C:\\absent\r\n{command}\r\n", "load.bat")
    env = {"DIMKIT": windows_path(home() / "bin/dimkit.exe")}
    w.run("cmd", "/c", "call", "load.bat", program="wine", env=env, exits=FAILED)
    has(w.stderr, "temporary file in C:\\absent")


@case(*NATIVE)
def ctrl_c_rolls_back(w):
    with stalled_refresh(w) as process:
        process.send_signal(signal.SIGINT)
        w.finish(process, FAILED)
    has(w.stderr, "interrupted by Ctrl-C")
    same(w.rows(STATE), ["3000|1"])


@case("sqlite")
def time_zones_have_iana_names_and_history(w):
    first = datetime(1971, 1, 1, tzinfo=timezone.utc)
    times = [first + timedelta(hours=331 * i) for i in range(1400)]
    source = w.file(lines("id,at", (f"{i},{time.isoformat()}" for i, time in enumerate(times))))
    w.sql("create table t (id integer, at timestamp)")
    zones = {name: ZoneInfo(name) for name in ("Europe/Dublin", "Australia/Lord_Howe", "UTC")}
    for name, zone in {**zones, "-03:30": timezone(-timedelta(hours=3.5))}.items():
        load(w, source, f"--target-timezone={name}")
        same(w.rows("select at from t order by id"), [f"{t.astimezone(zone):%F %T}" for t in times])
    for name in ("BST", "Europe/Nowhere", "W. Europe Standard Time"):
        load(w, source, "--timezone", name, exits=USAGE)
        has(w.stderr, "is not a time zone")


@case("postgresql")
def history_through_libpq(w):
    w.scd(f"id,city\n1,{NAME}\n", T1)
    w.scd("id,city\n1,Oslo\n", None)
    same(w.history("version, city"), [f"1|{NAME}", "2|Oslo"])


@case("postgresql")
def history_through_odbc(w):
    place = f"Servername=127.0.0.1;Port={w.db.port};Database=dw;Username=postgres"
    w.db.url = f"odbc:Driver=PostgreSQL Unicode;{place}"
    history_through_libpq(w)


@case("sqlite")
def licences_come_with_the_libraries(w):
    for name in "icu libglib libarchive libcurl openssl libcsv xxhash yajl libxlsxwriter".split():
        assert len(list((home() / "licences" / name).iterdir())) > 1, name
    has((home() / "LICENSE.holidays").read_text(), "Vacanza", "Permission is hereby granted")
