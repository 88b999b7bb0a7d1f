"""The model of a log stream, against a PostgreSQL replica behind a slow link."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import postgres
import wal
from clock import Clock
from measurement import Measurement
from product import Drillboard
from relay import Link

LINK_BYTES_PER_S = 2_000_000
BASE_BYTES_PER_S = 800_000
TICKS_PER_S = 20
# Rows of this size are stored as they are, with no compression.
ROW_BYTES = 1000
SCHEMA = "CREATE TABLE log (line text)"
# The burst or outage. It does not end on one of a replica's retries, which are 5 s apart.
FROM_S, UNTIL_S = 5, 18
FAILURE_S = 16


@dataclass
class Case:
    name: str
    duration_s: int
    # These two hold from FROM_S until UNTIL_S.
    row_bytes_per_s: int = BASE_BYTES_PER_S
    link: Link = Link.UP
    known_misses: tuple[str, ...] = ()


CASES = [
    Case("Burst", 45, row_bytes_per_s=3_200_000),
    Case("Outage", 36, link=Link.PAUSED),
    Case(
        "Disconnection",
        48,
        link=Link.CUT,
        known_misses=("Peak lag", "Catch-up", "Sent"),
    ),
]


def replica(product: Drillboard) -> Iterator[Measurement]:
    print(postgres.version())
    for case in CASES:
        with postgres.pair(LINK_BYTES_PER_S, SCHEMA) as servers:
            before = servers.relay.sent_bytes
            trace = _drive(case, servers)
            sent_bytes = servers.relay.sent_bytes - before
        for measurement in _compare(product, case, trace, sent_bytes):
            measurement.is_known_miss = measurement.figure in case.known_misses
            yield measurement


def _drive(case: Case, servers: postgres.Pair) -> wal.Trace:
    """Each tick commits one transaction, and samples both servers half a tick later."""
    clock = Clock()
    samples = [wal.sample(servers, 0)]
    for tick in range(case.duration_s * TICKS_PER_S):
        clock.sleep_until(tick / TICKS_PER_S)
        is_disturbed = FROM_S <= tick / TICKS_PER_S < UNTIL_S
        servers.relay.link = case.link if is_disturbed else Link.UP
        rate = case.row_bytes_per_s if is_disturbed else BASE_BYTES_PER_S
        rows = rate // TICKS_PER_S // ROW_BYTES
        servers.primary.value(
            f"INSERT INTO log SELECT repeat('x', {ROW_BYTES}) FROM generate_series(1, {rows}); SELECT 1"
        )
        clock.sleep_until((tick + 0.5) / TICKS_PER_S)
        samples.append(wal.sample(servers, clock.now()))
    return wal.Trace(samples)


def _compare(
    product: Drillboard, case: Case, trace: wal.Trace, sent_bytes: int
) -> Iterator[Measurement]:
    scenario = _scenario(case, trace.rate_per_second(case.duration_s))
    summary = product.run(scenario)["summary"]
    if case.link is Link.UP:
        catch_up_s = product.catch_up_s(scenario, UNTIL_S, case.duration_s)
    else:
        catch_up_s = summary["outage_catch_up_s"]
    failure = trace.at(FAILURE_S)
    lost_bytes = failure.written_bytes - failure.received_bytes
    row = partial(Measurement, case.name)
    yield row("Peak lag", "s", trace.peak_lag_s(), summary["rpo_max_s"])
    yield row("Catch-up", "s", trace.catch_up_s(UNTIL_S), catch_up_s)
    yield row("Sent", "bytes", sent_bytes, summary["sent_bytes"])
    yield row("Lag at failure", "s", trace.lag_s(failure), summary["failure_rpo_s"])
    yield row("Lost at failure", "bytes", lost_bytes, summary["failure_lost_bytes"])


def _scenario(case: Case, rates: list[int]) -> str:
    steps = "; ".join(
        f"00:{second // 60:02}:{second % 60:02} {rate} B/s"
        for second, rate in enumerate(rates)
    )
    outage = f"""event = [
            {{ at = "{FROM_S}s", action = "link-down" }},
            {{ at = "{UNTIL_S}s", action = "link-up" }},
        ]"""
    return f"""
        format = 1
        kind = "replication"
        duration = "{case.duration_s}s"
        link = {{ bandwidth = "{LINK_BYTES_PER_S} B/s", latency = "0s" }}
        failure = [{{ at = "{FAILURE_S}s" }}]
        {"" if case.link is Link.UP else outage}

        [[stream]]
        name = "wal"
        rate = "{steps}"
    """
