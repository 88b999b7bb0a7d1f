"""A local Spark, and what its tasks really read and produce."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

# An object in Spark's JVM.
Java = Any


def literal(value: str | None) -> str:
    """In hexadecimal, so that it does not rest on the quoting that is under test."""
    return (
        f"CAST({'NULL' if value is None else f'X{value.encode().hex()!r}'} AS string)"
    )


@dataclass
class Join:
    """A join that has been planned, with its shuffles written."""

    operator: Java

    def name(self) -> str:
        return str(self.operator.getClass().getSimpleName()).removesuffix("Exec")

    def result_rows(self) -> list[int]:
        return _rows_per_task(self.operator)

    def input_rows(self, side: int) -> list[int]:
        """What each task of the join reads."""
        return _rows_per_task(self._input(side))

    def partition_rows(self, side: int) -> list[int]:
        """Before any split."""
        shuffle = self._find(side, "ShuffleExchangeExec")
        return _rows_per_task(shuffle or self._input(side))

    def is_shuffled(self, side: int) -> bool:
        return self._find(side, "ShuffleExchangeExec") is not None

    def is_broadcast(self, side: int) -> bool:
        return self._find(side, "BroadcastExchangeExec") is not None

    def shuffle_bytes(self, side: int) -> int:
        """The Spark UI's "shuffle bytes written"."""
        metrics = self._find(side, "ShuffleExchangeExec").metrics()
        return int(metrics.apply("shuffleBytesWritten").value())

    def split_tasks(self) -> dict[int, int]:
        """For each partition that is split, the tasks that it became."""
        read = self._find(0, "AQEShuffleReadExec")
        tasks: dict[int, int] = {}
        for spec in _items(read.partitionSpecs()) if read else []:
            is_piece = spec.getClass().getSimpleName() == "PartialReducerPartitionSpec"
            index = spec.reducerIndex() if is_piece else spec.startReducerIndex()
            tasks[index] = tasks.get(index, 0) + 1
        return {index: count for index, count in tasks.items() if count > 1}

    def _input(self, side: int) -> Java:
        return self.operator.children().apply(side)

    def _find(self, side: int, name: str) -> Java:
        operators = _walk(self._input(side))
        return next((found for kind, found in operators if kind == name), None)


class Spark:
    def __init__(self, folder: Path, more: dict[str, str] | None = None) -> None:
        # Imported here, so that the other parts run without it.
        from pyspark.sql import SparkSession

        self.folder = folder
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.session.timeZone": "UTC",
            # Each file is then one map task.
            "spark.sql.files.openCostInBytes": "128MB",
        }
        builder = SparkSession.builder.master("local[2]").config(
            map=settings | (more or {})
        )
        self._session = builder.getOrCreate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.stop()

    def sql(self, statement: str) -> Any:
        return self._session.sql(statement)

    def run(self, settings: str | None, query: str) -> None:
        """Runs a query to its end with these settings only, and discards its rows."""
        session = self._session.newSession()
        for statement in (settings or "").splitlines():
            session.sql(statement)
        session.sql(query).write.format("noop").mode("overwrite").save()
        self._session.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()

    def join(self, settings: str | None, query: str) -> Join:
        """Runs the statements in a session that has only Spark's defaults."""
        session = self._session.newSession()
        for statement in (settings or "").splitlines():
            session.sql(statement)
        plan = session.sql(query)._jdf.queryExecution().executedPlan()
        plan.execute()
        joins = [found for kind, found in _walk(plan) if kind.endswith("JoinExec")]
        if len(joins) != 1:
            raise RuntimeError(f"Expected one join in\n{query}\n{plan.toString()}")
        return Join(joins[0])


def _items(sequence: Java) -> list[Java]:
    return [sequence.apply(index) for index in range(sequence.size())]


def _walk(operator: Java) -> Iterator[tuple[str, Java]]:
    """Each operator with its class, through the stages of an adaptive plan."""
    kind = operator.getClass().getSimpleName()
    yield kind, operator
    if kind == "AdaptiveSparkPlanExec":
        inputs = [operator.executedPlan()]
    elif kind.endswith("QueryStageExec"):
        inputs = [operator.plan()]
    else:
        inputs = _items(operator.children())
    for each in inputs:
        yield from _walk(each)


def _rows_per_task(operator: Java) -> list[int]:
    tasks = operator.execute().toJavaRDD().glom().collect()
    return [len(rows) for rows in tasks]
