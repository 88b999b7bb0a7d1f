"""One server behind a proxy, and the ways to break and repair it."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import http_server
import loopback

# These are the words of a scenario's faults.
FaultKind = Literal["crash", "stall", "error"]


@dataclass
class Backend:
    port: int
    process: subprocess.Popen[str]
    # It is loaded in advance, so that a restart takes no time even on a busy machine.
    successor: subprocess.Popen[str]

    def start_fault(self, kind: FaultKind) -> None:
        if kind == "error":
            _answer_with(self.process, 500)
        else:
            self.process.send_signal(
                signal.SIGKILL if kind == "crash" else signal.SIGSTOP
            )

    def end_fault(self, kind: FaultKind) -> None:
        if kind == "stall":
            self.process.send_signal(signal.SIGCONT)
        else:
            _answer_with(self.successor if kind == "crash" else self.process, 200)


@contextmanager
def backend() -> Iterator[Backend]:
    """It survives one crash."""
    with loopback.reserve() as port, _load(port) as first, _load(port) as second:
        _answer_with(first, 200)
        _await_line(first)
        yield Backend(port, first, second)


@contextmanager
def _load(port: int) -> Iterator[subprocess.Popen[str]]:
    words = [sys.executable, "-B", "-S", http_server.__file__, str(port)]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            _await_line(process)
            yield process
        finally:
            process.kill()


def _answer_with(process: subprocess.Popen[str], status: int) -> None:
    print(status, file=process.stdin, flush=True)


def _await_line(process: subprocess.Popen[str]) -> None:
    if not (process.stdout and process.stdout.readline()):
        raise RuntimeError("a backend did not start")
