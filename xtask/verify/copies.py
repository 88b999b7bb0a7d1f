"""The model of whole and incremental copies, against `rsync --bwlimit`."""

import random
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import rsync
from clock import Clock
from measurement import Measurement
from product import Drillboard
from rsync import Rsync

# rsync's limit is in whole KiB per second.
LINK_KIB_PER_S = 2000
LIMIT = f"--bwlimit={LINK_KIB_PER_S}"
FAILURE_S = 18
DURATION_S = 90

Content = Callable[[random.Random, int], bytes]


def _noise(draw: random.Random, size: int) -> bytes:
    return draw.randbytes(size)


def _hex_text(draw: random.Random, size: int) -> bytes:
    return draw.randbytes(size // 2).hex().encode()


@dataclass
class Change:
    """Each write replaces pieces of the file that no other write touches."""

    pieces: int
    piece_bytes: int


@dataclass
class Case:
    name: str
    size_bytes: int
    writes_s: list[int]
    # With none, each write replaces the file, and copies are whole.
    change: Change | None = None
    content: Content = _noise
    compress: bool = False
    known_misses: tuple[str, ...] = ()

    def flags(self) -> list[str]:
        method = "--no-whole-file" if self.change else "--whole-file"
        return [method, "--compress"] if self.compress else [method]


STEADY_S = [1, 4, 7, 10, 13, 16]
# No write is near the end of a copy, where a small delay would decide what merges.
UNEVEN_S = [1, 3, 4, 9, 11, 14]
CASES = [
    Case("Whole", 10_000_000, STEADY_S),
    Case("Compressed", 20_000_000, STEADY_S, content=_hex_text, compress=True),
    Case("Incremental", 60_000_000, UNEVEN_S, Change(10, 1_000_000)),
    Case(
        "Scattered",
        60_000_000,
        [3, 10, 17, 24],
        Change(600, 8192),
        known_misses=("Peak lag", "Catch-up", "Sent"),
    ),
]


@dataclass
class Copy:
    oldest_write_s: float
    landed_s: float
    sent_bytes: int


@dataclass
class Calibration:
    overhead_s: float
    compression: float


def files(product: Drillboard) -> Iterator[Measurement]:
    print(rsync.version())
    for case in CASES:
        with rsync.daemon() as server:
            _publish_versions(case, server)
            calibration = _calibrate(case, server)
            copies = _drive(case, server)
        for measurement in _compare(product, case, calibration, copies):
            measurement.is_known_miss = measurement.figure in case.known_misses
            yield measurement


def _publish_versions(case: Case, server: Rsync) -> None:
    """Version n is the file after n writes. All are made before the clock starts."""
    draw = random.Random(case.name)
    change = case.change or Change(1, case.size_bytes)
    content = bytearray(case.content(draw, case.size_bytes))
    server.publish("0", content)
    places = range(0, case.size_bytes - change.piece_bytes + 1, change.piece_bytes)
    untouched = draw.sample(places, len(places))
    for version in range(1, len(case.writes_s) + 1):
        for _ in range(change.pieces):
            start = untouched.pop() if case.change else 0
            piece = case.content(draw, change.piece_bytes)
            content[start : start + change.piece_bytes] = piece
        server.publish(str(version), content)


def _calibrate(case: Case, server: Rsync) -> Calibration:
    """From copies that are no part of the case. It leaves version 0 on the standby."""
    seeding = server.pull("0", *case.flags())
    compression = case.size_bytes / seeding.sent_bytes if case.compress else 1
    # A whole copy has nothing to send only if the file is empty.
    server.publish("empty", b"")
    unchanged = "0" if case.change else "empty"
    times = [server.pull(unchanged, LIMIT, *case.flags()).duration_s for _ in range(5)]
    server.pull("0", *case.flags())
    return Calibration(statistics.median(times), compression)


def _drive(case: Case, server: Rsync) -> list[Copy]:
    """One copy at a time: of every version if whole, or else of the newest."""
    clock, copies, version = Clock(), [], 0
    while version < len(case.writes_s):
        oldest_write_s = case.writes_s[version]
        clock.sleep_until(oldest_write_s)
        newest = sum(write_s <= clock.now() for write_s in case.writes_s)
        version = newest if case.change else version + 1
        transfer = server.pull(str(version), LIMIT, *case.flags())
        copies.append(Copy(oldest_write_s, clock.now(), transfer.sent_bytes))
    if not server.standby_equals(str(version)):
        raise RuntimeError(f"{case.name}: the standby does not have the last version")
    return copies


def _compare(
    product: Drillboard, case: Case, calibration: Calibration, copies: list[Copy]
) -> Iterator[Measurement]:
    scenario = _scenario(case, calibration)
    summary = product.run(scenario)["summary"]
    last_write_s = case.writes_s[-1]
    catch_up_s = product.catch_up_s(scenario, last_write_s, DURATION_S)
    peak_lag_s = max(copy.landed_s - copy.oldest_write_s for copy in copies)
    sent_bytes = sum(copy.sent_bytes for copy in copies)
    lost = next(copy for copy in copies if copy.landed_s > FAILURE_S)
    failure_lag_s = FAILURE_S - lost.oldest_write_s
    row = partial(Measurement, case.name)
    yield row("Peak lag", "s", peak_lag_s, summary["rpo_max_s"])
    yield row("Catch-up", "s", copies[-1].landed_s - last_write_s, catch_up_s)
    yield row("Sent", "bytes", sent_bytes, summary["sent_bytes"])
    yield row("Lag at failure", "s", failure_lag_s, summary["failure_rpo_s"])


def _scenario(case: Case, calibration: Calibration) -> str:
    change = case.change
    return f"""
        format = 1
        kind = "replication"
        duration = "{DURATION_S}s"
        link = {{ bandwidth = "{LINK_KIB_PER_S} KiB/s", latency = "0s" }}
        failure = [{{ at = "{FAILURE_S}s" }}]

        [[project]]
        name = "files"
        enable_event = true
        copy_overhead = "{calibration.overhead_s:.3f}s"
        compression = {calibration.compression:.3f}
        {'copy = "incremental"' if change else ""}

        [[project.table]]
        name = "file"
        size = {case.size_bytes}
        writes.at = {[f"{write_s}s" for write_s in case.writes_s]}
        {f"changed = {change.pieces * change.piece_bytes}" if change else ""}
    """
