"""A figure that was measured on a real system, beside its prediction."""

from dataclasses import dataclass
from typing import Literal

TOLERANCE = 0.1


@dataclass
class Measurement:
    case: str
    figure: str
    unit: Literal["s", "bytes"]
    measured: float
    predicted: float
    # The manual says what the model leaves out here, so the miss fails no run.
    is_known_miss: bool = False

    def error(self) -> float:
        return self.predicted / self.measured - 1

    def holds(self) -> bool:
        return self.is_known_miss or abs(self.error()) <= TOLERANCE

    def __str__(self) -> str:
        """A row of the manual's table, with a miss in bold."""
        error = f"{self.error():+z.1%}"
        cells = [
            self.case,
            self.figure,
            self._quantity(self.measured),
            self._quantity(self.predicted),
            error if abs(self.error()) <= TOLERANCE else f"**{error}**",
        ]
        return f"| {' | '.join(cells)} |"

    def _quantity(self, value: float) -> str:
        return f"{value:.2f} s" if self.unit == "s" else f"{value / 1e6:.2f} MB"
