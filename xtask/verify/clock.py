"""Real time, counted as a scenario counts it: in seconds since the start."""

import time


class Clock:
    def __init__(self) -> None:
        self._start = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._start

    def sleep_until(self, time_s: float) -> None:
        time.sleep(max(0, time_s - self.now()))
