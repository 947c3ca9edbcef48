"""An HTTP server and a directory for the cases to read from, on loopback only."""

import contextlib
import http.server
import json
import shutil
import socket
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from harness import Skip, wait_until
from warehouses import call, free_port

SUFFIX = "dc=example,dc=com"


def certificate(folder):
    """Writes cert.pem, which signs itself and is for 127.0.0.1, and key.pem."""
    call(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        cwd=folder,
    )
    return Path(folder) / "cert.pem", Path(folder) / "key.pem"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.requests.append(self)
        self.server.answer(self)

    def reply(self, body, status=200, headers=None):
        body = body if isinstance(body, (str, bytes)) else json.dumps(body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def web_server(answer, keys=None):
    """`answer` gets each request. The server has its `url`, and the `requests` so far."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"http{'s' if keys else ''}://127.0.0.1:{server.server_port}"
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*keys)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def directory(folder, entries):
    """Yields the ldap:// and ldaps:// URLs. Without paging it gives anyone only 3 entries, and
    even with it nobody who has not logged in gets more than 5."""
    slapd = shutil.which("slapd") or shutil.which("slapd", path="/usr/sbin")
    if not slapd:
        raise Skip("slapd is not installed")
    cert, key = certificate(folder)
    (folder / "ldap").mkdir()
    schemas = ["core", "cosine", "inetorgperson"]
    configuration = folder / "slapd.conf"
    configuration.write_text(
        "".join(f"include /etc/ldap/schema/{name}.schema\n" for name in schemas)
        + f"TLSCertificateFile {cert}\nTLSCertificateKeyFile {key}\n"
        f"modulepath /usr/lib/ldap\nmoduleload back_mdb\ndatabase mdb\nsuffix {SUFFIX}\n"
        f"directory {folder / 'ldap'}\ndbnosync\n"
        "limits anonymous size=3 size.prtotal=5\nlimits users size=3 size.prtotal=unlimited\n"
    )
    top = f"dn: {SUFFIX}\nobjectClass: domain\ndc: example\n\n"
    call([slapd, "-T", "add", "-q", "-f", configuration], input=top + entries)
    port = free_port()
    urls = [f"ldap://127.0.0.1:{port}", f"ldaps://127.0.0.1:{free_port()}"]
    command = [slapd, "-d", "0", "-f", configuration, "-h", " ".join(urls)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: server.poll() is not None or answers(port), "slapd")
            yield urls
        finally:
            server.kill()
