"""An rsync daemon on loopback, and a client that pulls its files over one standby file."""

import filecmp
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import loopback


@dataclass
class Transfer:
    duration_s: float
    sent_bytes: int


@dataclass
class Rsync:
    served: Path
    standby: Path
    port: int

    def publish(self, name: str, content: bytes | bytearray) -> None:
        (self.served / name).write_bytes(content)

    def pull(self, name: str, *flags: str) -> Transfer:
        """It copies even a file that has the standby's size and time."""
        source = f"rsync://127.0.0.1:{self.port}/files/{name}"
        words = ["--ignore-times", "--stats", "--no-human-readable", *flags]
        start = time.monotonic()
        stats = _run(*words, source, str(self.standby))
        duration_s = time.monotonic() - start
        received = re.search(r"Total bytes received: (\d+)", stats)
        if not received:
            raise RuntimeError(f"rsync gave no total: {stats}")
        return Transfer(duration_s, int(received[1]))

    def standby_equals(self, name: str) -> bool:
        return filecmp.cmp(self.served / name, self.standby, shallow=False)


def version() -> str:
    return " ".join(_run("--version").splitlines()[0].split())


@contextmanager
def daemon() -> Iterator[Rsync]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        served, config = folder / "served", folder / "rsyncd.conf"
        served.mkdir()
        lines = [
            f"log file = {folder / 'log'}",
            "use chroot = false",
            "reverse lookup = false",
            "[files]",
            f"path = {served}",
            "read only = true",
        ]
        if os.geteuid() == 0:
            # Root's daemon would become `nobody`, who cannot read the folder.
            lines.append("uid = 0")
        config.write_text("\n".join(lines) + "\n")

        def answer(connection: socket.socket) -> None:
            # As under inetd: given a socket, the daemon serves it and ends.
            words = [_program(), "--daemon", f"--config={config}"]
            subprocess.run(words, stdin=connection.fileno())

        with loopback.serve(answer) as port:
            yield Rsync(served, folder / "standby", port)


def _run(*words: str) -> str:
    # An empty environment, so that no RSYNC_PROXY or locale applies.
    with subprocess.Popen(
        [_program(), *words], stdout=subprocess.PIPE, encoding="utf-8", env={}
    ) as client:
        try:
            output = client.communicate()[0]
        finally:
            # Unlike a kill, this lets rsync end the process that it forked.
            client.terminate()
    if client.returncode:
        raise RuntimeError(f"rsync {' '.join(words)}: status {client.returncode}")
    return output


def _program() -> str:
    program = shutil.which("rsync")
    if not program:
        raise SystemExit("This part needs rsync. On Debian: sudo apt-get install rsync")
    return program
