"""Patterns, compressed files, and the ledger by which a file loads once."""

import bz2
import gzip
import io
import lzma
import os
import struct
import tarfile
import time

from harness import FAILED, KEY, REJECTS, TABLE, USAGE, case, counts, has, lacks, same
from workbooks import workbook, zipped

ONE = b"id,v\n1,a\n2,b\n"


def drop(w, name, content, age=3600):
    path = w.file(content, f"in/{name}")
    os.utime(path, (time.time() - age,) * 2)
    return path


def load(w, mode, *words, source="in", **options):
    return w.tool("load", "--source", source, "--table", "t", "--mode", mode, *words, **options)


def zstd(content):
    """One frame with one block that is stored as it is."""
    head = struct.pack("<IBB", 0xFD2FB528, 0x20, len(content))
    return head + (len(content) << 3 | 1).to_bytes(3, "little") + content


def tarred(name, content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


@case("sqlite")
def every_packing_is_the_same_data(w):
    w.load(ONE, "full", *KEY)
    for form, content in {
        "gzip": gzip.compress(ONE),
        "gzip twice, padded": gzip.compress(ONE[:7]) + gzip.compress(ONE[7:]) + bytes(9),
        "zstd": zstd(ONE),
        "bzip2": bz2.compress(ONE),
        "xz": lzma.compress(ONE),
        "zip from a Mac": zipped({"d/Köln.csv": ONE, "__MACOSX/d/._Köln.csv": "x"}),
        "zipped workbook": zipped({"a.xlsx": workbook([["id", "v"], [1, "a"], [2, "b"]])}),
        "tar": tarred("a.jsonl", b'{"id":1,"v":"a"}\n{"id":2,"v":"b"}'),
    }.items():
        same((form, w.load(content, "sync", *KEY)["unchanged"]), (form, 2))


@case("sqlite")
def a_damaged_file_loads_nothing(w):
    stored = gzip.compress(ONE, compresslevel=0)
    for content in [stored[:-9], stored[:-3], stored.replace(b"2,b", b"2,c"), zstd(ONE)[:-4]]:
        w.load(content, "full", exits=FAILED)
        has(w.stderr, "damaged or incomplete")


@case("sqlite")
def a_file_that_unpacks_without_end_is_refused(w):
    for content in [gzip.compress(bytes(1 << 22)), zipped({"a": bytes(1 << 22)})]:
        w.load(content, "full", "--max-size", "1M", exits=FAILED)
        has(w.stderr, "--max-size")


@case("sqlite")
def members_of_an_archive_are_chosen(w):
    archive = zipped({"ü10.csv": "v,id\nc,3\nd\n", "ü9.csv": ONE, "readme.txt": "Hello"})
    w.load(archive, "full", exits=FAILED)
    has(w.stderr, "ü9.csv", "--member")
    w.load(archive, "full", "--member", "ü*.csv", "--file-column", "file", exits=REJECTS)
    same(w.rows(TABLE), ["1|a|ü9.csv", "2|b|ü9.csv", "3|c|ü10.csv"])
    has(w.errors("source, line")[0], ".csv/ü10.csv|3")


@case()
def a_file_loads_once(w):
    drop(w, "day9.csv", ONE)
    drop(w, "day10.csv.gz", gzip.compress(b"v,id\nc,3\n"))
    for name in [".day11.csv", "day11.csv.part", "~$day11.xlsx"]:
        drop(w, name, "id,v\n9,x\n")
    counts(load(w, "append", "--dry-run"), read=3)
    counts(load(w, "append"), inserted=3)
    counts(load(w, "append"), read=0)
    has(w.stderr, "no new file")
    load(w, "append", "--expect-file", exits=FAILED)
    drop(w, "day9.csv", ONE, age=60)
    drop(w, "resent.zip", zipped({"x.csv": ONE}))
    drop(w, "día12.csv", "id,v\n4,d\n")
    counts(load(w, "append"), inserted=1)
    has(w.stderr, "resent.zip is left out")
    counts(load(w, "append"), read=0)
    lacks(w.stderr, "left out")
    same(w.rows(TABLE), ["1|a", "2|b", "3|c", "4|d"])
    w.run("state", "--target", w.db.url, "--table", "t", "--reset", "file")
    counts(load(w, "append"), inserted=4)


@case()
def files_apply_in_order_and_commit_together(w):
    drop(w, "9.csv", "id,v\n1,5\n2,5\n")
    drop(w, "10.csv", "id,v\n1,6.5\n")
    counts(load(w, "upsert", *KEY, source="in/*.CSV"), inserted=2, updated=1)
    drop(w, "11.csv", "id,v\n" + "".join(f"{i},7\n" for i in range(1, 99)))
    drop(w, "12.csv", "id,v\n1,wrong\n")
    load(w, "upsert", *KEY, exits=FAILED)
    has(w.stderr, "12.csv")
    same(w.rows("select id from t where v = 6.5 or v = 7"), ["1"])
    drop(w, "12.csv", "id,v\n1,8\n")
    counts(load(w, "upsert", *KEY), read=99)
    same(w.rows("select id from t where v = 8"), ["1"])


@case()
def a_change_log_comes_in_files(w):
    scd = ("scd", "--source", "in", "--table", "d", *KEY, "--effective", "at")
    drop(w, "a.csv", "id,v,at\n1,a,2026-01-01\n")
    drop(w, "b.csv", "id,v,at\n1,c,2026-03-01\n")
    w.tool(*scd)
    drop(w, "a2.csv", "id,v,at\n1,b,2026-02-01\n")
    counts(w.tool(*scd), read=1)
    same(w.history("v"), ["a", "b", "c"])


@case("sqlite")
def a_step_that_deletes_says_what_its_files_are(w):
    drop(w, "1.csv", ONE)
    last = drop(w, "2.csv", "id,v\n3,c\n")
    load(w, "sync", *KEY, exits=USAGE)
    has(w.stderr, "--files latest", "--files all")
    counts(load(w, "sync", *KEY, "--files", "all"), inserted=3)
    counts(load(w, "sync", *KEY, "--files", "latest"), deleted=2)
    counts(load(w, "full", "--files", "latest"), read=0, deleted=0)
    os.remove(last)
    counts(load(w, "sync", *KEY, "--files", "latest"), read=0)
    os.remove(w.folder / "in/1.csv")
    counts(load(w, "sync", *KEY, "--files", "latest"), deleted=0)
    load(w, "sync", *KEY, "--files", "all", exits=FAILED)
    same(w.rows(TABLE), ["3|c"])


@case("sqlite")
def content_may_go_back_to_what_it_was(w):
    for day, value in enumerate("aba"):
        content = f"id,v\n1,{value}\n"
        path = drop(w, "export.csv", content, age=900 - day)
        load(w, "upsert", *KEY, "--files", "new", source=path)
        same(w.rows(TABLE), [f"1|{value}"])


@case("sqlite")
def a_file_that_is_being_written_waits(w):
    drop(w, "1.csv", ONE)
    drop(w, "2.csv", "id,v\n3,c\n", age=0)
    drop(w, "3.csv", "id,v\n5,e\n")
    drop(w, "0.csv", "")
    counts(load(w, "append", "--settle", "10m"), inserted=2)
    has(w.stderr, "2.csv may still be being written")
    counts(load(w, "append", "--settle", "0"), inserted=2)
    drop(w, "2.csv", "id,v\n3,c\n4,d\n")
    load(w, "append", exits=FAILED)
    has(w.stderr, "2.csv has grown")


@case("sqlite")
def no_file_at_all_is_a_mistake(w):
    load(w, "append", source="in/*.csv", exits=FAILED)
    has(w.stderr, "folder")
    drop(w, "1.csv", ONE)
    load(w, "append", source="in/*.cvs", exits=FAILED)
    has(w.stderr, "no file")


@case("sqlite")
def patterns_in_delta_lookup_and_jobs(w):
    drop(w, "a/1.csv", ONE)
    drop(w, "b/1.csv", "v,id\nc,3\n")
    out = w.run("delta", "--old", "in/a", "--new", "in/*/?.csv", *KEY)
    same(out, "change_type,id,v\nI,3,c\n")
    lookup = "{in: 'in/*/*', on: [id], return: [v=again]}"
    step = f"{{source: in/b, table: t, mode: append, target: '{w.db.url}', lookups: [{lookup}]}}"
    job = w.file(f"steps:\n  - load: {step}\n", "job.yml")
    for command in ["check", "run", "run"]:
        w.run(command, job)
    same(w.rows(TABLE), ["c|3|c"])
    drop(w, "b/2.csv", "id\n4\n")
    w.run("preview", "in/b", exits=FAILED)
    has(w.stderr, "2.csv", '"v"', "--missing-columns")


@case()
def two_runs_take_each_file_once(w):
    for number in range(20):
        drop(w, f"{number}.csv", f"id,v\n{number},a\n")
    w.sql("create table t (id integer, v text)")
    words = ("load", "--source", "in", "--table", "t", "--mode", "append", "--target", w.db.url)
    for process in [w.start(*words), w.start(*words)]:
        w.finish(process)
    same(w.rows("select count(*) from t"), ["20"])


@case()
def a_failure_after_a_new_column_keeps_no_file(w):
    drop(w, "1.csv", ONE)
    drop(w, "2.csv", "id,v,more\n3,c,x\n")
    drop(w, "3.csv", '"id\n')
    load(w, "append", "--new-columns", "add", exits=FAILED)
    same(w.rows("select id from t") if "t" in w.tables() else [], [])
    os.remove(w.folder / "in/3.csv")
    load(w, "append", "--new-columns", "add")
    same(w.rows("select id from t order by id"), ["1", "2", "3"])


@case("sqlite", "mariadb")
def a_later_files_new_column_opens_no_version(w):
    w.scd("id,v\n1,a\n", "2026-01-01")
    drop(w, "1.csv", ONE)
    drop(w, "2.csv", "id,v,more\n1,a,x\n")
    result = w.tool("scd", "--source", "in", "--table", "d", *KEY, "--new-columns", "add")
    counts(result, read=3, inserted=1, updated=1, unchanged=1)
    same(w.history("id, more"), ["1|x", "2|~"])
    same(w.rows("select scope from dimkit_state where name = 'adding'"), [])
