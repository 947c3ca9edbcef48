"""One command, run again and again from one state, and what must hold after each mishap."""

import re
import shutil
import time
import zipfile
from pathlib import Path

from harness import has, same

from .snapshots import Snapshots

ANY_EXIT = (0, 1, 2, 3, -9)
CONFIGURATION = """<dimkit><log file="logs/run.log"/>
  <connection name="warehouse" url="{}" retries="0"/></dimkit>"""
# These differ from run to run.
MOMENTS = re.compile(rb"\d{8}-\d{6}-[0-9a-f]{8}|20(2[7-9]|[3-9]\d)-\d\d-\d\d[ \d:.Z+]*")


def configure(w, url):
    w.file(CONFIGURATION.format(url), "config.xml")


def content_of(path):
    if path.suffix != ".xlsx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as book:
        return book.read("xl/worksheets/sheet1.xml")


def difference(tables, expected):
    return {n: tables.get(n) for n in {*tables, *expected} if tables.get(n) != expected.get(n)}


class Trial:
    """`scenario` prepares the warehouse, and returns a command that writes its files to out/."""

    def __init__(self, w, scenario):
        self.w, self.snapshots, self.rerun_after = w, Snapshots(w.db), []
        self.faulty = Path(w.dimkit).parent / "tests/faulty"
        configure(w, w.db.url)
        self.clear_folders()
        self.words = scenario(w)
        self.snapshots.save()
        self.clear_folders()
        tables, self.records = self.snapshots.read()
        # What the tables may be, by the number of steps that have committed.
        self.stages = [tables]
        for words in getattr(scenario, "stages", ()):
            w.run(*words, exits=(0, 3))
            self.stages.append(self.snapshots.read()[0])
        self.reset()
        began = time.monotonic()
        self.output = self.run(program=self.faulty, env={"DIMKIT_FAULT": "0"})
        self.seconds, self.status = time.monotonic() - began, w.status
        assert self.status in (0, 3), w.stderr
        self.operations = int(re.search(r"no fault in (\d+) operations", w.stderr)[1])
        self.complete, records = self.snapshots.read()
        self.files = self.read_files()
        self.is_recorded = records > self.records
        self.stages.append(self.complete)
        assert self.files or self.output or self.complete != tables or "check" in self.words

    def clear_folders(self):
        for name in ("out", "logs"):
            shutil.rmtree(self.w.folder / name, ignore_errors=True)
            (self.w.folder / name).mkdir()

    def reset(self):
        self.snapshots.restore()
        self.clear_folders()

    def read_files(self):
        paths = (path for path in (self.w.folder / "out").rglob("*") if path.is_file())
        return {path.name: MOMENTS.sub(b"", content_of(path)) for path in paths}

    def run(self, *before, **options):
        return self.w.run(*before, *self.words, exits=ANY_EXIT, **options)

    def check_tables(self, is_certain):
        w = self.w
        tables, records = self.snapshots.read()
        assert tables in self.stages, f"half done: {difference(tables, self.stages[0])}"
        if self.is_recorded:
            same(tables, self.stages[records - self.records])
        if w.status in (0, 3):
            same((w.status, tables), (self.status, self.complete))
        elif is_certain and self.complete != self.stages[0]:
            assert tables != self.complete, "it failed, and yet committed"
        return tables

    def check_files(self, output):
        w = self.w
        files = self.read_files()
        if w.status in (0, 3):
            same(files, self.files)
            assert output is None or MOMENTS.sub(b"", output.encode()) == MOMENTS.sub(
                b"", self.output.encode()
            ), "the output differs"
        for name, content in files.items():
            if name.startswith(".dimkit-partial-"):
                same(w.status, -9)
            elif name.endswith("errors.csv"):
                # A step that fails keeps the rows that it had rejected so far.
                assert self.files[name].startswith(content) and content.endswith(b"\n"), content
            else:
                same((name, content), (name, self.files[name]))

    def check_messages(self):
        w = self.w
        log = "".join(path.read_text(errors="replace") for path in w.folder.glob("logs/*"))
        same("error: " in w.stderr, w.status in (1, 2))
        if log and not re.search("cannot write .*logs/", w.stderr):
            endings = re.findall(r" end \w+ .*: status=(\w+)", log)
            same(" ERROR " in log, w.status in (1, 2))
            same(set(endings) <= {"done", "rejects"} and " ERROR " not in log, w.status in (0, 3))
            if "outcome is unknown" in w.stderr:
                has(log, "status=unknown")

    def check(self, output=None, is_heard=True):
        """Judge the run that has just ended, and then run the command again without a mishap."""
        w = self.w
        self.snapshots.await_others()
        is_killed = w.status == -9
        tables = self.check_tables(not is_killed and "outcome is unknown" not in w.stderr)
        self.check_files(output)
        if is_heard and not is_killed:
            self.check_messages()
        if w.status in (0, 3):
            return
        # Some commands are not meant to be repeated once they have done their work.
        is_done = tables == self.complete != self.stages[0]
        if "append" in self.words and is_done:
            return
        if {"init", "--export"} & set(self.words) and self.read_files() == self.files:
            return
        # Most mishaps leave the same behind, and one second run speaks for all of those.
        remains = (w.status, self.snapshots.leftovers, tables)
        remains += (sorted(self.read_files()), sorted(path.name for path in w.folder.iterdir()))
        if remains in self.rerun_after:
            return
        w.run(*self.words, exits=(0, 3))
        same(difference(self.snapshots.read()[0], self.complete), {})
        files = self.read_files()
        if not is_done:
            same({name: files.get(name) for name in self.files}, self.files)
        self.rerun_after.append(remains)
