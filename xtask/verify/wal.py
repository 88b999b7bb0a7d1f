"""WAL positions sampled on a primary and its replica, and the figures that follow from them."""

from dataclasses import dataclass
from itertools import pairwise

from postgres import Pair


@dataclass
class Sample:
    time_s: float
    written_bytes: int
    received_bytes: int


def sample(servers: Pair, time_s: float) -> Sample:
    written = servers.primary.value("SELECT pg_current_wal_lsn() - '0/0'")
    received = servers.replica.value("SELECT pg_last_wal_receive_lsn() - '0/0'")
    return Sample(time_s, int(written), int(received))


@dataclass
class Trace:
    samples: list[Sample]

    def at(self, time_s: float) -> Sample:
        return min(self.samples, key=lambda each: abs(each.time_s - time_s))

    def lag_s(self, now: Sample) -> float:
        """The age of the oldest byte that the replica has not received."""
        if now.received_bytes >= now.written_bytes:
            return 0
        return now.time_s - next(
            each.time_s
            for each in self.samples
            if each.written_bytes > now.received_bytes
        )

    def peak_lag_s(self) -> float:
        return max(map(self.lag_s, self.samples))

    def catch_up_s(self, since_s: float) -> float:
        for each in self.samples:
            if each.time_s >= since_s and each.received_bytes >= each.written_bytes:
                return each.time_s - since_s
        raise RuntimeError("The replica had not caught up when the case ended")

    def rate_per_second(self, duration_s: int) -> list[int]:
        """What monitoring shows of the primary. The replica has no part in it."""
        marks = (self.at(second).written_bytes for second in range(duration_s + 1))
        return [after - before for before, after in pairwise(marks)]
