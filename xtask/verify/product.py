"""The built command, used as a user would use it."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Report = dict[str, Any]


@dataclass
class Drillboard:
    command: str

    def run(self, scenario: str, changes: Iterable[str] = ()) -> Report:
        flags = [word for change in changes for word in ("--set", change)]
        report: Report = json.loads(self._call(scenario, "run", "-", "--json", *flags))
        return report

    def catch_up_s(self, scenario: str, since_s: float, end_s: float) -> float:
        """How long after `since_s` a failure first loses nothing, by bisection."""
        behind_s, in_sync_s = since_s, end_s
        while in_sync_s - behind_s > 0.005:
            middle_s = (behind_s + in_sync_s) / 2
            flags = ["--json", "--fail-at", f"{middle_s:.3f}s"]
            if json.loads(self._call(scenario, "run", "-", *flags))["failure"]["rpo_s"]:
                behind_s = middle_s
            else:
                in_sync_s = middle_s
        return in_sync_s - since_s

    def import_log(self, log: Path, query: int) -> str:
        return self._call("", "import", str(log), "--query", str(query))

    def import_keys(self, scenario: str, export: Path, side: str) -> str:
        return self._call(
            scenario, "import", str(export), "--into", "-", "--side", side
        )

    def _call(self, scenario: str, *words: str) -> str:
        result = subprocess.run(
            [self.command, *words],
            input=scenario,
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode:
            raise RuntimeError(f"drillboard {' '.join(words)}: {result.stderr}")
        return result.stdout
