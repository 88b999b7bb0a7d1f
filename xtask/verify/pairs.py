"""Predicts each strategy from the log of a slow query, and then runs them all on Spark."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from check import Check
from events import RealRun, last_run
from product import Drillboard, Report
from slow_queries import QUERIES, SlowQuery, tables
from spark import Spark

SEED = 11
MEMORY = {"spark.driver.memory": "4g"}


@dataclass
class Trial:
    # An item of the report's strategies, and the figures with its changes made.
    strategy: Report
    summary: Report
    real: RealRun

    def name(self) -> str:
        return str(self.strategy["fix"] or self.strategy["strategy"])

    def is_in_range(self) -> bool:
        low, high = self.strategy["time_low_s"], self.strategy["time_high_s"]
        return bool(low <= self.real.join_s <= high <= 2 * low)

    def has_right_tasks(self) -> bool:
        rows = self.summary["busiest_thread_rows"] / self.real.largest_task_rows
        splits = self.summary["split_partitions"]
        return bool(abs(rows - 1) <= 0.15 and splits == self.real.split_partitions)


@dataclass
class Pair:
    name: str
    before: RealRun
    # The recommended strategy is first.
    trials: list[Trial]

    def fastest(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.real.query_s)

    def is_well_advised(self) -> bool:
        return self.trials[0].real.query_s <= 1.2 * self.fastest().real.query_s

    def __str__(self) -> str:
        """A row of the manual's table, with a miss in bold."""
        best, fastest = self.trials[0], self.fastest()
        low, high = best.strategy["time_low_s"], best.strategy["time_high_s"]
        join = f"{best.real.join_s:.1f}"
        rival = f"{fastest.real.query_s:.1f} ({fastest.name()})"
        cells = [
            self.name,
            f"{self.before.median_task_s:.1f}, {self.before.longest_task_s:.1f}",
            f"{self.before.join_s:.1f}",
            best.name(),
            f"{low:.1f} to {high:.1f}",
            join if best.is_in_range() else f"**{join}**",
            f"{self.before.query_s:.1f}, {best.real.query_s:.1f}",
            rival if self.is_well_advised() else f"**{rival}**",
        ]
        return f"| {' | '.join(cells)} |"


def before_and_after(product: Drillboard) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder))
        pairs = []
        for query in QUERIES:
            pairs.append(record(product, Path(folder), query))
            print(pairs[-1], flush=True)
    changed = [t for pair in pairs for t in pair.trials if not t.strategy["chosen"]]
    # A salt is drawn at random, and a broadcast or a union has tasks that read no shuffle.
    planned = {"adaptive", "lower-thresholds", "force-split", "more-partitions"}
    shuffled = [trial for trial in changed if trial.name() in planned]
    for what, results, share in [
        ("advice within 20% of the fastest", [p.is_well_advised() for p in pairs], 0.9),
        ("its join time in range", [p.trials[0].is_in_range() for p in pairs], 0.8),
        ("any strategy's join time in range", [t.is_in_range() for t in changed], 0.8),
        ("splits and largest task", [t.has_right_tasks() for t in shuffled], 1.0),
    ]:
        print(f"{what}: {sum(results)} of {len(results)}", flush=True)
        yield Check(
            f"{what}, in {share:.0%}", sum(results) >= share * len(results), True
        )


def write_tables(folder: Path) -> None:
    with Spark(folder, MEMORY) as spark:
        for name, rows in tables(SEED).items():
            spark.sql(rows).write.parquet(str(folder / name))
        # The first timed query would otherwise pay for compiling Spark itself.
        _register(spark)
        spark.run(QUERIES[0].statements(), _sql(QUERIES[0]))


def record(product: Drillboard, folder: Path, query: SlowQuery) -> Pair:
    logs = Path(tempfile.mkdtemp(prefix="log", dir=folder))
    logging = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": logs.as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    with Spark(folder, MEMORY | logging | query.at_start) as spark:
        _register(spark)
        spark.run(query.statements(), _sql(query))
        log = next(file for file in logs.iterdir() if file.suffix != ".crc")
        before = last_run(log)
        scenario = _named(product, spark, product.import_log(log, before.query_id))
        trials = []
        for strategy in product.run(scenario)["strategies"]:
            if not strategy["fits_memory"]:
                continue
            changes = [f"{c['path']}={c['value'] or ''}" for c in strategy["changes"]]
            summary = product.run(scenario, changes)["summary"]
            if not strategy["chosen"]:
                join = strategy["query"].removesuffix(";")
                spark.run(strategy["setting"], query.around.format(join))
            real = before if strategy["chosen"] else last_run(log)
            trials.append(Trial(strategy, summary, real))
    return Pair(query.name, before, trials)


def _sql(query: SlowQuery) -> str:
    return query.around.format(f"SELECT * FROM {query.join}")


def _register(spark: Spark) -> None:
    for name in tables(SEED):
        spark.sql(f"CREATE TABLE {name} USING parquet LOCATION '{spark.folder / name}'")


def _named(product: Drillboard, spark: Spark, scenario: str) -> str:
    """Runs the printed query that names the hot keys, and imports its result."""
    report = product.run(scenario)
    if not report["keys_query"]:
        return scenario
    counts = Path(tempfile.mkdtemp(dir=spark.folder)) / "counts"
    spark.sql(report["keys_query"]).coalesce(1).write.csv(str(counts), header=True)
    is_left = report["keys_query"] == report["export_queries"]["left"]["top"]
    side = "left" if is_left else "right"
    return product.import_keys(scenario, next(counts.glob("*.csv")), side)
