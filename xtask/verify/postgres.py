"""A PostgreSQL primary and its streaming replica, in a temporary folder, with a relay between them."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay import Relay

NOBODY = 65_534
START_LIMIT_S = 60
# It only names each server's socket file. Neither server listens on TCP.
PORT = 5432
SOCKET = f".s.PGSQL.{PORT}"
# The disk's speed is not what is measured.
SETTINGS = ["listen_addresses=", f"port={PORT}", "fsync=off", "autovacuum=off"]


class Session:
    """One psql that stays connected, so that a query takes under a millisecond."""

    def __init__(self, psql: subprocess.Popen[str]) -> None:
        self._psql = psql

    def value(self, query: str) -> str:
        """The query must give one row."""
        assert self._psql.stdin and self._psql.stdout
        print(f"{query};", file=self._psql.stdin, flush=True)
        row: str = self._psql.stdout.readline()
        if not row:
            raise RuntimeError(f"psql ended at: {query}")
        return row.strip()

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + START_LIMIT_S
        while self.value(f"SELECT {condition}") != "t":
            if time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL never reached: {condition}")
            time.sleep(0.1)


@dataclass
class Pair:
    primary: Session
    replica: Session
    relay: Relay


def version() -> str:
    words = [str(_programs() / "postgres"), "--version"]
    return subprocess.check_output(words, encoding="utf-8").strip()


@contextmanager
def pair(bytes_per_s: int, schema: str) -> Iterator[Pair]:
    """The replica is streaming, and has all of the primary's WAL."""
    with ExitStack() as stack:
        host = _Host(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        host.create("primary")
        primary = stack.enter_context(host.server("primary"))
        host.run("psql", "-X", "-h", host.path("primary"), "-c", schema)
        host.copy("primary", "replica")
        relay = Relay(Path(host.path("primary"), SOCKET), bytes_per_s)
        port = stack.enter_context(relay.listen())
        source = f"primary_conninfo=host=127.0.0.1 port={port} sslmode=disable"
        replica = stack.enter_context(host.server("replica", source))
        primary.wait_for(
            "EXISTS (SELECT FROM pg_stat_replication WHERE flush_lsn = pg_current_wal_lsn())"
        )
        yield Pair(primary, replica, relay)


class _Host:
    """Runs PostgreSQL's programs in one folder, as `nobody` if this is root."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Any local user can reach the primary through the relay's port.
        self._password = secrets.token_hex()
        self._options: dict[str, Any] = {
            "cwd": folder,
            "encoding": "utf-8",
            "env": {
                "PGUSER": "verify",
                "PGPASSWORD": self._password,
                "PGDATABASE": "postgres",
                "PGPORT": str(PORT),
            },
        }
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            self._options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def path(self, name: str) -> str:
        """A server's data, and its socket."""
        return str(self._folder / name)

    def create(self, name: str) -> None:
        flags = "-U verify -A scram-sha-256 --pwfile password --no-locale --no-sync"
        password = self._folder / "password"
        password.write_text(self._password)
        password.chmod(0o644)
        self.run("initdb", "-D", name, *flags.split())

    def copy(self, primary: str, replica: str) -> None:
        flags = ["--checkpoint=fast", "--no-sync"]
        self.run("pg_basebackup", "-h", self.path(primary), "-D", replica, *flags)
        Path(self.path(replica), "standby.signal").touch()
        # The copy includes the lock on the primary's socket.
        Path(self.path(replica), f"{SOCKET}.lock").unlink()

    def run(self, program: str, *words: str) -> None:
        with self._start(program, *words, stderr=subprocess.STDOUT) as process:
            output = process.communicate()[0]
        if process.returncode:
            raise RuntimeError(f"{program}: {output}")

    @contextmanager
    def server(self, name: str, *settings: str) -> Iterator[Session]:
        path, log = self.path(name), self._folder / f"{name}.log"
        flags = [word for each in (*SETTINGS, *settings) for word in ("-c", each)]
        with ExitStack() as stack:
            file = stack.enter_context(log.open("w"))
            server = self._start(
                "postgres", "-D", path, "-k", path, *flags, stderr=file
            )
            stack.enter_context(server)
            # An immediate shutdown, which ends the server's own processes too.
            stack.callback(server.send_signal, signal.SIGQUIT)
            deadline = time.monotonic() + START_LIMIT_S
            while not self._is_ready(path):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The {name} did not start: {log.read_text()}")
                time.sleep(0.1)
            psql = self._start("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", path)
            yield Session(stack.enter_context(psql))

    def _is_ready(self, path: str) -> bool:
        with self._start("pg_isready", "-q", "-h", path) as probe:
            return probe.wait() == 0

    def _start(self, program: str, *words: str, **files: Any) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [str(_programs() / program), *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **files,
            **self._options,
        )


def _programs() -> Path:
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = debian[0] if debian else shutil.which("initdb")
    if not initdb:
        raise SystemExit(
            "This part needs PostgreSQL. On Debian: sudo apt-get install postgresql"
        )
    return Path(initdb).resolve().parent
