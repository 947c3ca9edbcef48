"""HTTP and LDAP sources."""

import base64
import gzip
import json
import os
import signal
import threading

from harness import FAILED, KEY, REJECTS, TABLE, USAGE, case, counts, has, lacks, same, wait_until
from servers import SUFFIX, certificate, directory, web_server
from workbooks import workbook

os.environ["no_proxy"] = "127.0.0.1"
ROWS = [{"id": i, "v": f"v{i}"} for i in range(1, 6)]
SECRET = "s3cr3t-w0rd"


def load(w, source, *words, mode="sync", **options):
    return w.tool("load", "--source", source, "--table", "t", "--mode", mode, *words, **options)


def connect(w, url, retries=0, password=None, **options):
    """Names a connection `far` in the configuration."""
    entry = {"url": url, "retries": retries, "options": options, "password": password}
    entry = {key: value for key, value in entry.items() if value or key == "retries"}
    w.file(json.dumps({"log": "dimkit.log", "connections": {"far": entry}}), "config.yml")


def leaks_nothing(w):
    logs = "".join(path.read_text() for path in w.folder.glob("*.log"))
    lacks(w.stderr + logs + (w.folder / "dw.db").read_bytes().decode("latin-1"), SECRET)


@case("sqlite")
def a_download_has_any_format(w):
    bodies = {
        "/a": ("id;v\n1;a\n", 200),
        "/b": (gzip.compress(b"id,v\n1,a\n"), 200, {"Content-Encoding": "gzip"}),
        "/c.gz": (gzip.compress(b'[{"id":1,"v":"a"}]'), 200),
        "/d%20e": (workbook([["id", "v"], [1, "a"]]), 200),
        "/moved": ("", 302, {"Location": "a"}),
    }
    w.load("id,v\n1,a\n", "full", *KEY)
    with web_server(lambda r: r.reply(*bodies[r.path])) as server:
        for path in bodies:
            counts(load(w, server.url + path.replace("%20", " "), *KEY), unchanged=1)
        sides = ("--old", server.url + "/a", "--new", server.url + "/b")
        same(w.run("delta", *sides, *KEY), "change_type,id,v\n")
        lookup = ("--source", "-", "--in", server.url + "/a", "--on", "id", "--return", "v")
        same(w.run("lookup", *lookup, stdin="id\n1\n"), "id,v\n1,a\n")
        w.run("sql", "--target", server.url, "--query", "select 1", exits=USAGE)


def paged(request):
    style = request.path[1:].split("?")[0]
    at = int(request.query.get("at", 0))
    at = (at - 1) * 2 if style in ("number", "csv") else at
    rows, more = ROWS[at : at + 2], at + 2 < len(ROWS)
    link = f"/{style}?at={at + 2}" if more else None
    if style == "header":
        request.reply(
            rows, 200, {"Link": f'</x>; rel="last", <{link}>; rel="next"'} if more else {}
        )
    elif style == "csv":
        request.reply("id,v\n" + "".join(f"{row['id']},{row['v']}\n" for row in rows))
    else:
        extra = {
            "link": {"links": {"next": link}},
            "odata": {"@odata.nextLink": link and request.server.url + link},
            "cursor": {"meta": {"next_cursor": str(at + 2) if more else ""}},
        }
        request.reply({"data": rows, **extra.get(style, {"total": len(ROWS)})})


@case("sqlite")
def every_kind_of_paging(w):
    with web_server(paged) as server:
        for path, *options in [
            ("header",),
            ("link",),
            ("odata",),
            ("cursor", "--next-page", "meta.next_cursor", "--page-parameter", "at"),
            ("number?at=1", "--page-parameter", "at"),
            ("csv?at=1", "--page-parameter", "at"),
            ("offset", "--offset-parameter", "at"),
        ]:
            same((path, load(w, f"{server.url}/{path}", *KEY, *options)["read"]), (path, 5))
        for path, words, *options in [
            ("cursor", "--next-page"),
            ("offset", "total"),
            ("offset", "repeats", "--offset-parameter", "skip"),
            ("number", "at=1", "--page-parameter", "at"),
        ]:
            load(w, f"{server.url}/{path}", *KEY, *options, exits=FAILED)
            has(w.stderr, words)
        counts(load(w, server.url + "/offset", *KEY, "--max-pages", "1", mode="upsert"), read=2)
    same(len(w.rows(TABLE)), 5)


@case("sqlite")
def a_rejected_row_names_its_page(w):
    w.sql("create table t (id integer check (id <> 3), v text)")
    with web_server(paged) as server:
        load(w, server.url + "/link", mode="append", exits=REJECTS)
        same(w.errors("source, line"), [f"{server.url}/link page 2|1"])


@case("sqlite")
def a_cut_or_failed_reply_changes_nothing(w):
    first = {"data": ROWS[:1], "next": "/second"}
    w.load("id,v\n1,a\n2,b\n", "full", *KEY)
    for second, words in [
        (("id,v\n1,a\n", 200, {"Content-Length": 99}), "remaining"),
        (('{"data": [{"id": 2}', 200), "not valid JSON"),
        (({"error": "gone"}, 200), "nothing at data"),
        (("<!DOCTYPE html><p>Log in", 200), "web page"),
        (("[]", 206), "206"),
        (("later", 503), "503: later"),
        (("", 404), "404"),
        ((first, 200), "circle"),
        (("", 302, {"Location": "/second"}), "redirects"),
    ]:
        with web_server(lambda r: r.reply(*(second if r.path == "/second" else [first]))) as server:
            connect(w, server.url)
            load(w, "far", *KEY, exits=FAILED)
            has(w.stderr, words)
    same(w.rows(TABLE), ["1|a", "2|b"])


@case("sqlite")
def a_busy_server_is_asked_again(w):
    replies = [(ROWS, 200), (json.dumps(ROWS)[:30], 200, {"Content-Length": 99})]
    with web_server(lambda r: r.reply(*replies.pop())) as server:
        counts(load(w, server.url, *KEY), inserted=5)


@case("sqlite")
def credentials_go_only_to_their_server(w):
    with web_server(lambda r: r.reply(ROWS)) as other:
        with web_server(lambda r: r.reply("", 302, {"Location": other.url})) as server:
            options = {"header.X-Key": SECRET}
            connect(w, f"{server.url}/v1?key={SECRET}", password=SECRET, **options)
            load(
                w,
                "far",
                *KEY,
                "--resource",
                f"people?k={SECRET}",
                "--watermark",
                "id",
                mode="upsert",
            )
    (request,), (redirected,) = server.requests, other.requests
    same(request.path, f"/v1/people?key={SECRET}&k={SECRET}")
    same([request.headers["Authorization"], request.headers["X-Key"]], [f"Bearer {SECRET}", SECRET])
    lacks(str(redirected.headers), SECRET)
    leaks_nothing(w)
    with web_server(lambda r: r.reply(f"{r.path} {r.headers['Authorization']}", 401)) as server:
        url = server.url.replace("//", f"//ann:{SECRET}@") + f"/x?token={SECRET}"
        load(w, url, *KEY, exits=FAILED)
    pair = base64.b64encode(f"ann:{SECRET}".encode()).decode()
    same(server.requests[0].headers["Authorization"], f"Basic {pair}")
    has(w.stderr, "401")
    lacks(w.stderr, pair)
    leaks_nothing(w)


@case("sqlite")
def https_is_verified_and_never_given_up(w):
    def answer(request):
        request.reply(ROWS, *([302, {"Location": plain.url}] if "down" in request.path else []))

    with web_server(answer) as plain, web_server(answer, certificate(w.folder)) as server:
        load(w, server.url, *KEY, exits=FAILED)
        has(w.stderr, "certificate")
        connect(w, server.url, ca_file="cert.pem")
        counts(load(w, "far", *KEY), inserted=5)
        load(w, "far", *KEY, "--resource", "down", exits=FAILED)
        has(w.stderr, "not encrypted")
    same(plain.requests, [])


@case("sqlite")
def a_signal_ends_a_download(w):
    released = threading.Event()
    with web_server(lambda request: released.wait()) as server:
        try:
            process = w.start("preview", server.url)
            wait_until(lambda: server.requests, "the request")
            process.send_signal(signal.SIGTERM)
            w.finish(process, FAILED)
        finally:
            released.set()
    has(w.stderr, "interrupted")


PEOPLE = "".join(
    f"dn: uid=u{i},{SUFFIX}\nobjectClass: inetOrgPerson\nuid: u{i}\ncn: Zoë {i}\nsn: Öz\n"
    f"userPassword: {SECRET}\n"
    + ("mail: z@example.com\nmail: a@example.com\njpegPhoto:: /9gA\n" if i == 1 else "")
    + "\n"
    for i in range(1, 12)
)


@case("sqlite")
def a_directory_is_read_whole_or_not_at_all(w):
    people = ("--key", "uid", "--ldap-filter", "(objectClass=person)")
    user = {"user": f"uid=u1,{SUFFIX}", "page_size": 2}
    with directory(w.folder, PEOPLE) as (plain, secure):
        connect(w, f"{plain}/{SUFFIX}", password=SECRET, **user)
        counts(load(w, "far", *people), inserted=11)
        same(
            w.rows("select dn, cn, mail, jpegphoto from t where uid = 'u1'"),
            [f"uid=u1,{SUFFIX}|Zoë 1|a@example.com; z@example.com|\\xffd800"],
        )
        leaks_nothing(w)
        out = w.run("preview", f"{plain}/{SUFFIX}?CN,createTimestamp,title??(uid=u2)")
        has(out + w.stderr, "1 row", "Zoë 2", " timestamp", "no entry has the attribute title")
        for url, options in [(secure, {}), (plain, {"starttls": "yes"})]:
            connect(w, f"{url}/{SUFFIX}", password=SECRET, ca_file="cert.pem", **user, **options)
            counts(load(w, "far", *people), unchanged=11)
            connect(w, f"{url}/{SUFFIX}", password=SECRET, **user, **options)
            load(w, "far", *people, exits=FAILED)
        for url, options, words in [
            (SUFFIX, {}, "size limit"),
            (SUFFIX, user, "password"),
            (SUFFIX, {**user, "password": "wrong"}, "invalid credentials"),
            (f"ou=x,{SUFFIX}", {}, "no such object"),
            (SUFFIX, {"pagesize": 1}, "page_size"),
        ]:
            connect(w, f"{plain}/{url}", **options)
            load(w, "far", *people, exits=FAILED)
            has(w.stderr, words)
    connect(w, f"{plain}/{SUFFIX}")
    load(w, "far", *people, exits=FAILED)
    same(w.rows("select count(*) from t"), ["11"])


@case("sqlite")
def a_reply_without_a_length_is_not_taken_in_half(w):
    def answer(request):
        request.send_response(200)
        request.end_headers()
        request.wfile.write(bodies.pop(0))

    whole = b"id,v\n1,ab\n2,cd\n"
    with web_server(answer) as server:
        connect(w, server.url)
        for bodies in ([whole], [whole[:8], whole], [whole[:-1], whole[:-1]]):
            load(w, "far", *KEY)
            same((bodies, w.rows(TABLE)), ([], ["1|ab", "2|cd"]))
        bodies = [whole[:8], whole[:-2]]
        load(w, "far", *KEY, exits=FAILED)
    has(w.stderr, "cut short")
    same(w.rows(TABLE), ["1|ab", "2|cd"])
