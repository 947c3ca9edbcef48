"""A throwaway Trino cluster on loopback: a coordinator, a separate worker and an Iceberg catalog."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from warehouses import Rows, call, free_port

DEFAULT_HOME = Path(__file__).resolve().parents[2] / "build/trino"
STARTING_SECONDS = 600


def shown(value: Any) -> str | None:
    if isinstance(value, bool):
        return "t" if value else "f"
    return None if value is None else str(value)


class Trino:
    kind = "trino"

    def __init__(self, port: int, schema: str) -> None:
        self.port, self.schema = port, schema
        self.url = f"trino://test@127.0.0.1:{port}/iceberg/{schema}"

    def query(self, sql: str) -> Rows:
        headers = {
            "X-Trino-User": "test",
            "X-Trino-Catalog": "iceberg",
            "X-Trino-Schema": self.schema,
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url, body = f"http://127.0.0.1:{self.port}/v1/statement", sql.encode() or None
        rows: Rows = []
        while url:
            with opener.open(urllib.request.Request(url, body, headers)) as reply:
                page = json.load(reply)
            if "error" in page:
                raise RuntimeError(page["error"]["message"])
            rows += [tuple(map(shown, row)) for row in page.get("data", [])]
            url, body = page.get("nextUri"), None
        return rows

    def execute(self, script: str) -> None:
        for statement in filter(str.strip, script.split(";")):
            self.query(statement)


def install() -> Path:
    """The folder that has conda-forge's trino-server, which is fetched on first use."""
    home = Path(os.environ.get("DIMKIT_TRINO_HOME", DEFAULT_HOME))
    if not (home / "opt/trino-server").exists():
        print(f"installing trino-server (1.4 GB) in {home}", flush=True)
        call(["micromamba", "create", "-y", "-p", home, "-c", "conda-forge", "trino-server=434"])
    return home


@contextlib.contextmanager
def node(
    home: Path, folder: Path, port: int, coordinator: int, heap: str
) -> Iterator[Callable[[], None]]:
    """Run one server; yield a function that fails once it has stopped."""
    name = "coordinator" if port == coordinator else "worker"
    settings = {
        "coordinator": str(port == coordinator).lower(),
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": f"http://127.0.0.1:{coordinator}",
        "node.environment": "test",
        "node.id": name,
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "node.external-address": "127.0.0.1",
        "plugin.dir": folder / "plugins",
        "catalog.config-dir": folder / "catalogs",
    }
    if port == coordinator:
        settings["node-scheduler.include-coordinator"] = "false"
    else:
        settings["query.max-memory-per-node"] = "4GB"
    configuration, log = folder / f"{name}.properties", folder / f"{name}.log"
    configuration.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    command = [
        str(home / "bin/java"),
        f"-Xmx{heap}",
        # Optimising the server's code would take longer than most runs last.
        "-XX:TieredStopAtLevel=1",
        "-XX:ReservedCodeCacheSize=256M",
        "-Djdk.attach.allowAttachSelf=true",
        f"-Dconfig={configuration}",
        "-cp",
        f"{home}/opt/trino-server/lib/*",
        "io.trino.server.TrinoServer",
    ]
    with log.open("w") as stream:
        server = subprocess.Popen(command, cwd=folder, stdout=stream, stderr=stream)

    def check() -> None:
        if server.poll() is not None:
            raise RuntimeError(f"the {name} stopped: {log.read_text()[-2000:]}")

    try:
        yield check
    finally:
        server.kill()
        server.wait()


def is_ready(port: int) -> bool:
    try:
        nodes = Trino(port, "none").query("select state from system.runtime.nodes")
    except (OSError, RuntimeError):
        return False
    return nodes == [("active",), ("active",)]


@contextlib.contextmanager
def trino_cluster() -> Iterator[Callable[[str], Trino]]:
    """Yield a function that creates an empty schema, whose name starts with the one given."""
    home, port = install(), free_port()
    with tempfile.TemporaryDirectory(prefix="dimkit-") as name, contextlib.ExitStack() as nodes:
        folder = Path(name)
        for part in ("plugins", "catalogs", "warehouse"):
            (folder / part).mkdir()
        (folder / "plugins/iceberg").symlink_to(home / "opt/trino-server/plugin/iceberg")
        (folder / "catalogs/iceberg.properties").write_text(
            "connector.name=iceberg\n"
            "iceberg.catalog.type=TESTING_FILE_METASTORE\n"
            f"hive.metastore.catalog.dir=file://{folder}/warehouse\n"
        )
        checks = [
            nodes.enter_context(node(home, folder, port, port, "2g")),
            nodes.enter_context(node(home, folder, free_port(), port, "6g")),
        ]
        deadline = time.monotonic() + STARTING_SECONDS
        while not is_ready(port):
            for check in checks:
                check()
            if time.monotonic() > deadline:
                raise RuntimeError("the cluster did not start")
            time.sleep(1)

        def create(prefix: str) -> Trino:
            db = Trino(port, f"{prefix}_{time.monotonic_ns()}")
            db.execute(f"create schema {db.schema}")
            return db

        yield create
