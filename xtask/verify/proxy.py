"""Sends a steady load through a real proxy while its backends fail, and simulates the same."""

import http.client
import math
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import http_server
import loopback
from backend import Backend, FaultKind, backend
from clock import Clock
from measurement import Measurement
from product import Drillboard

RATE = 12
# Half a gap after a whole second, so that no request races with a fault.
LOAD_FROM_S = 1 + 0.5 / RATE
LOAD_UNTIL_S = 41
TIMEOUT_S = 1
# HAProxy checks its first server at even seconds, so no check races with a fault.
FAULT_FROM_S = 5


@dataclass
class Case:
    name: str
    fault: FaultKind
    # What differs from the defaults: in the proxy's words, and as changes to the scenario.
    directives: list[str] = field(default_factory=list)
    server_options: str = ""
    changes: list[str] = field(default_factory=list)
    method: str = "GET"
    backends: int = 3
    breaks_all: bool = False
    fault_until_s: int = 29


@dataclass
class Site:
    """Where one proxy runs."""

    folder: Path
    port: int
    backend_ports: list[int]


@dataclass
class Proxy:
    # Writes the configuration, and gives a command that logs each request to its output.
    configure: Callable[[Case, Site], list[str]]
    retries_in: Callable[[str], int]
    presets: list[str]


@dataclass
class Counts:
    failed: int
    retries: int


def program(name: str) -> str:
    found = shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin")
    if not found:
        raise SystemExit(
            f"This part needs {name}. On Debian: sudo apt-get install {name}"
        )
    return found


def compare(
    product: Drillboard, proxy: Proxy, cases: list[Case]
) -> Iterator[Measurement]:
    """The cases mostly wait, so they run side by side."""
    with ExitStack() as stack:
        backends = [
            [stack.enter_context(backend()) for _ in range(case.backends)]
            for case in cases
        ]
        with ThreadPoolExecutor(len(cases)) as pool:
            measured = list(pool.map(_measure, [proxy] * len(cases), cases, backends))
    for case, real in zip(cases, measured):
        ours = _predict(product, proxy, case)
        yield Measurement(case.name, "Failed", "requests", real.failed, ours.failed)
        yield Measurement(case.name, "Retries", "requests", real.retries, ours.retries)


def _predict(product: Drillboard, proxy: Proxy, case: Case) -> Counts:
    scenario = f"""
        format = 1
        kind = "recovery"
        duration = "{LOAD_UNTIL_S + 10}s"
        [[client]]
        name = "users"
        rate = "{RATE}/s"
        arrivals = "even"
        from = "{LOAD_FROM_S:.3f}s"
        until = "{LOAD_UNTIL_S}s"
        [[client.call]]
        to = "app"
        op = "{"read" if case.method == "GET" else "write"}"
        timeout = "{TIMEOUT_S}s"
        [[service]]
        name = "app"
        instances = {case.backends}
        workers = 1000
        work.fixed = "{http_server.WORK_S}s"
        [[fault]]
        target = "app"
        kind = "{case.fault}"
        from = "{FAULT_FROM_S}s"
        until = "{case.fault_until_s}s"
        {"" if case.breaks_all else "instance = 0"}
    """
    summary = product.run(scenario, [*proxy.presets, *case.changes])["summary"]
    return Counts(summary["failed"], summary["attempts"] - summary["requests"])


def _measure(proxy: Proxy, case: Case, backends: list[Backend]) -> Counts:
    with tempfile.TemporaryDirectory() as name, loopback.reserve() as port:
        site = Site(Path(name), port, [each.port for each in backends])
        log = site.folder / "output.log"
        # nginx counts whole seconds of the wall clock, which then match the scenario's.
        time.sleep(-time.time() % 1)
        with _running(proxy.configure(case, site), port, log):
            failed = _send_load(case, port, backends)
        return Counts(failed, sum(map(proxy.retries_in, log.read_text().splitlines())))


@contextmanager
def _running(words: list[str], port: int, log: Path) -> Iterator[None]:
    with (
        log.open("a") as output,
        subprocess.Popen(words, stdout=output, stderr=output) as process,
    ):
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{words[0]} did not start: {log.read_text()}")
                time.sleep(0.01)
            yield
        finally:
            process.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _send_load(case: Case, port: int, backends: list[Backend]) -> int:
    """Counts the requests that fail. None waits for an earlier one."""
    clock, answers = Clock(), []

    def break_and_repair() -> None:
        broken = backends if case.breaks_all else backends[:1]
        clock.sleep_until(FAULT_FROM_S)
        for each in broken:
            each.start_fault(case.fault)
        clock.sleep_until(case.fault_until_s)
        for each in broken:
            each.end_fault(case.fault)

    with ThreadPoolExecutor(10 * RATE) as pool:
        fault = pool.submit(break_and_repair)
        for index in range(math.ceil((LOAD_UNTIL_S - LOAD_FROM_S) * RATE)):
            clock.sleep_until(LOAD_FROM_S + index / RATE)
            answers.append(pool.submit(_status, port, case.method))
        fault.result()
    return sum(answer.result() != 200 for answer in answers)


def _status(port: int, method: str) -> int:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request(method, "/")
        return connection.getresponse().status
    finally:
        connection.close()
