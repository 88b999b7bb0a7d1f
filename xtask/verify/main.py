"""Runs what Drillboard prints on the real engine, and compares it with the simulation.

Takes the command's path, and then the parts to run. With none, it runs them all.
"""

import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import copies
import exports
import haproxy
import hashes
import joins
import nginx
import pairs
import streams
from check import Check
from measurement import Measurement
from product import Drillboard
from spark import Spark

# These measure time, so each runs with nothing else to compete with it.
TIMED_PARTS: dict[str, Callable[[Drillboard], Iterator[Check | Measurement]]] = {
    "postgres": streams.replica,
    "rsync": copies.files,
    "haproxy": haproxy.failures,
    "nginx": nginx.failures,
    "pairs": pairs.before_and_after,
}
SPARK_PARTS: dict[str, Callable[[Drillboard, Spark], Iterator[Check]]] = {
    "hashes": hashes.table,
    "strategies": joins.strategies,
    "keys": joins.key_types,
    "splits": joins.splits,
    "exports": exports.round_trips,
}
PARTS = [*TIMED_PARTS, *SPARK_PARTS]


def main(command: str, names: list[str]) -> int:
    if not set(names) <= set(PARTS):
        print(f"The parts are: {', '.join(PARTS)}", file=sys.stderr)
        return 2
    product, names = Drillboard(command), names or PARTS
    failed = sum(
        _report(name, TIMED_PARTS[name](product))
        for name in names
        if name in TIMED_PARTS
    )
    if on_spark := [name for name in names if name in SPARK_PARTS]:
        with tempfile.TemporaryDirectory() as folder, Spark(Path(folder)) as spark:
            for name in on_spark:
                failed += _report(name, SPARK_PARTS[name](product, spark))
    return 1 if failed else 0


def _report(name: str, checks: Iterator[Check | Measurement]) -> int:
    """Prints every measurement and each failed check, and counts the failures."""
    start, count, failed = time.monotonic(), 0, 0
    for check in checks:
        count += 1
        failed += not check.holds()
        if isinstance(check, Measurement) or not check.holds():
            print(check, flush=True)
    seconds = time.monotonic() - start
    print(f"{name}: {count} checks, {failed} failed, {seconds:.0f} s", flush=True)
    return failed


if __name__ == "__main__":
    # As after Ctrl-C, the servers are then stopped and their folders removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
