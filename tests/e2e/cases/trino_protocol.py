"""Trino's client protocol, against a mock on loopback. tests/trino/run has the real server."""

import base64
import contextlib
import http.server
import json
import signal
import ssl
import threading
import time

from harness import DONE, FAILED, case, has, lacks, same, wait_until
from servers import certificate

ONE = {"columns": [{"name": "n", "type": "bigint"}], "data": [[1]]}


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        mock = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if "information_schema.schemata" in body and not mock.refuses:
            reply = ONE
        else:
            mock.requests.append((self.command, self.path, body, self.headers, time.monotonic()))
            reply = mock.replies.pop(0) if len(mock.replies) > 1 else mock.replies[0]
        if reply == "hang up":
            return
        page = {"id": "q", **reply}
        if "next" in page:
            page["nextUri"] = f"{mock.base}/{page.pop('next')}"
        self.send_response(page.pop("status", 200))
        for header in page.pop("headers", ()):
            self.send_header(*header)
        content = page.get("raw", json.dumps(page)).encode()
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def trino(*replies, keys=None, refuses=False):
    """Answer with each reply in turn, and then always with the last."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*keys)
            mock.socket = context.wrap_socket(mock.socket, server_side=True)
        mock.place = f"127.0.0.1:{mock.server_port}"
        mock.base = f"http{'s' * bool(keys)}://{mock.place}"
        mock.url = f"trino://me@{mock.place}/lake/dw"
        mock.replies, mock.requests, mock.refuses = list(replies), [], refuses
        mock.handle_error = lambda *_: None  # a client may hang up
        thread = threading.Thread(target=mock.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield mock
        finally:
            mock.shutdown()
            thread.join()


def sql(w, url, query="select 1", *words, exits=DONE):
    return w.run("sql", "--target", url, "--query", query, "--output=-", *words, exits=exits)


def asked(mock):
    return [f"{method} {path}" for method, path, *_ in mock.requests]


@case("sqlite")
def pages_are_followed_and_values_kept_exactly(w):
    types = ("bigint", "double", "decimal(38,2)", "varbinary", "timestamp(6) with time zone")
    types += ("boolean", "map(varchar, array(varchar))", "varchar")
    columns = [
        {"name": f"c{n}", "type": t, "typeSignature": {"name": "x"}} for n, t in enumerate(types)
    ]
    row = [2**63 - 1, 1e300, "9" * 36 + ".10", "AP8=", "2026-07-01 12:00:00.000001 Europe/Berlin"]
    row += [True, {"k": ["a", None], "": []}, "ü😀"]
    with trino(
        {"next": "1"},
        {"next": "2", "columns": columns},
        {"next": "3", "data": [row], "columns": columns},
        {"columns": columns, "data": [[None] * len(types)]},
    ) as mock:
        lines = sql(w, mock.url).splitlines()
    same(asked(mock), ["POST /v1/statement", "GET /1", "GET /2", "GET /3"])
    has(lines[1], f"{2**63 - 1},1e+300,{'9' * 36}.10,\\x00ff,2026-07-01 10:00:00.000001,true,")
    has(lines[1], '"{""k"":[""a"",null],"""":[]}",ü😀')
    same(lines[2:], [",,,,,,,"])
    headers = mock.requests[0][3]
    same(
        [headers[f"X-Trino-{name}"] for name in ("User", "Catalog", "Schema")], ["me", "lake", "dw"]
    )
    has(headers["X-Trino-Client-Capabilities"], "PARAMETRIC_DATETIME")
    same(headers["Authorization"], None)


@case("sqlite")
def busy_servers_are_tried_again(w):
    slow_down = {"status": 429, "headers": [("Retry-After", "1")]}
    replies = (
        {"status": 503},
        {"next": "1"},
        {"status": 502},
        "hang up",
        {"status": 504},
        slow_down,
    )
    with trino(*replies, ONE) as mock:
        same(sql(w, mock.url), "n\n1\n")
    same(asked(mock), ["POST /v1/statement"] * 2 + ["GET /1"] * 5)
    assert mock.requests[-1][4] - mock.requests[-2][4] >= 1
    with trino({"status": 503}) as mock:
        sql(w, mock.url + "?retry-seconds=0", exits=FAILED)
        has(w.stderr, "503")


@case("sqlite")
def failures_end_the_statement(w):
    error = {"message": "it broke", "errorName": "X", "failureInfo": {"message": "inner"}}
    for reply, words in (
        ({"error": error}, "it broke"),
        ({"status": 500}, "500"),
        ({"raw": "<html>"}, "not one of Trino's"),
        ({"columns": ONE["columns"], "data": [[1, 2]]}, "not one of Trino's"),
        ({"columns": ONE["columns"], "data": {"segments": []}}, "not one of Trino's"),
    ):
        with trino({**ONE, "next": "1"}, reply) as mock:
            sql(w, mock.url, exits=FAILED)
        has(w.stderr, words)
        same(asked(mock)[1:], ["GET /1"] + ["DELETE /1"] * ("error" not in reply))


@case("sqlite")
def session_follows_the_replies(w):
    settings = [("X-Trino-Set-Session", "a=1"), ("X-Trino-Set-Session", "b=x%2Cy")]
    with trino(
        {"headers": [*settings, ("X-Trino-Set-Schema", "other")]},
        {"headers": [("X-Trino-Clear-Session", "a")]},
        ONE,
    ) as mock:
        sql(w, mock.url, "set session; reset session; select 1")
    sent = [sorted(request[3].get_all("X-Trino-Session", [])) for request in mock.requests]
    same(sent, [[], ["a=1", "b=x%2Cy"], ["b=x%2Cy"]])
    same(mock.requests[-1][3]["X-Trino-Schema"], "other")


@case("sqlite")
def signal_cancels_the_statement(w):
    with trino({"next": "1"}) as mock:
        run = w.start("sql", "--target", mock.url, "--query", "select 1")
        wait_until(lambda: len(mock.requests) > 2, "polling")
        run.terminate()
        w.finish(run, (*FAILED, 128 + signal.SIGTERM, -signal.SIGTERM))
    same(asked(mock)[-1], "DELETE /1")


@case("sqlite")
def secrets_go_only_over_verified_tls(w):
    keys = certificate(w.folder)
    w.file("t0ken-text\n", "token.txt")
    with trino(ONE, keys=keys) as mock:
        with_password = mock.url.replace("me@", "me:pa%40ssword@")
        sql(w, with_password + "?ca-file=cert.pem")
        sql(w, mock.url + "?ca-file=cert.pem&token-file=token.txt")
        basic = base64.b64encode(b"me:pa@ssword").decode()
        same(
            [r[3]["Authorization"] for r in mock.requests], [f"Basic {basic}", "Bearer t0ken-text"]
        )
        sql(w, with_password, exits=FAILED)
        has(w.stderr, "certificate")
        same(len(mock.requests), 2)
    refusal = {"status": 401, "raw": "Unknown t0ken-text"}
    with trino(refusal, keys=keys, refuses=True) as mock:
        sql(w, mock.url + "?ca-file=cert.pem&token=t0ken-text", exits=FAILED)
        has(w.stderr, "refused the login")
        lacks(w.stderr, "t0ken-text")
        same(len(mock.requests), 1)
    with trino(ONE) as mock:
        sql(w, mock.url.replace("me@", "me:password@"), exits=FAILED)
        same(mock.requests, [])


@case("sqlite")
def mistakes_in_the_url_are_named(w):
    with trino(ONE) as mock:
        for url, words in (
            (mock.url.removesuffix("/dw"), "CATALOG/SCHEMA"),
            (mock.url.replace("me@", ""), "needs a user"),
            (mock.url + "?SSL=true", "only the options tls"),
            (mock.url + "?tls=maybe", "true or false"),
        ):
            sql(w, url, exits=FAILED)
            has(w.stderr, words)
