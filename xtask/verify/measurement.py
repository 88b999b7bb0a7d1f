"""A figure that was measured on a real system, beside its prediction."""

from dataclasses import dataclass
from typing import Literal

TOLERANCE = 0.1
# Which backend gets the request that is in flight at a fault is a matter of chance.
SPARE_REQUESTS = 3


@dataclass
class Measurement:
    case: str
    figure: str
    unit: Literal["s", "bytes", "requests"]
    measured: float
    predicted: float
    # The manual says what the model leaves out here, so the miss fails no run.
    is_known_miss: bool = False

    def error(self) -> float:
        return self.predicted / self.measured - 1

    def is_close(self) -> bool:
        spare = SPARE_REQUESTS if self.unit == "requests" else 0
        allowed = max(spare, TOLERANCE * self.measured)
        return abs(self.predicted - self.measured) <= allowed

    def holds(self) -> bool:
        return self.is_known_miss or self.is_close()

    def __str__(self) -> str:
        """A row of the manual's table, with a miss in bold."""
        if self.unit == "requests":
            error = f"{self.predicted - self.measured:+.0f}"
        else:
            error = f"{self.error():+z.1%}"
        cells = [
            self.case,
            self.figure,
            self._quantity(self.measured),
            self._quantity(self.predicted),
            error if self.is_close() else f"**{error}**",
        ]
        return f"| {' | '.join(cells)} |"

    def _quantity(self, value: float) -> str:
        if self.unit == "requests":
            return f"{value:.0f}"
        return f"{value:.2f} s" if self.unit == "s" else f"{value / 1e6:.2f} MB"
