"""What Spark's event log says of its last query, read without Drillboard."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

Event = dict[str, Any]


@dataclass
class RealRun:
    query_id: int
    query_s: float
    join_s: float
    median_task_s: float
    longest_task_s: float
    largest_task_rows: int
    split_partitions: int


def last_run(log: Path) -> RealRun:
    events: list[Event] = [json.loads(line) for line in log.read_text().splitlines()]
    first = max(
        index
        for index, event in enumerate(events)
        if event["Event"].endswith("SQLExecutionStart")
    )
    events = events[first:]
    plan = [event["sparkPlanInfo"] for event in events if "sparkPlanInfo" in event][-1]
    of_join = set(_metrics(plan, "Join", "number of output rows"))
    stage = next(
        event["Stage Info"]
        for event in _named(events, "StageCompleted")
        if of_join & {item["ID"] for item in event["Stage Info"]["Accumulables"]}
    )
    tasks = [
        event["Task Metrics"]
        for event in _named(events, "TaskEnd")
        if event["Stage ID"] == stage["Stage ID"]
    ]
    seconds = [task["Executor Run Time"] / 1e3 for task in tasks]
    of_splits = set(_metrics(plan, "AQEShuffleRead", "number of skewed partitions"))
    return RealRun(
        query_id=events[0]["executionId"],
        query_s=(_named(events, "SQLExecutionEnd")[0]["time"] - events[0]["time"])
        / 1e3,
        join_s=(stage["Completion Time"] - stage["Submission Time"]) / 1e3,
        median_task_s=median(seconds),
        longest_task_s=max(seconds),
        largest_task_rows=max(
            task["Shuffle Read Metrics"]["Total Records Read"] for task in tasks
        ),
        split_partitions=sum(
            value
            for event in _named(events, "DriverAccumUpdates")
            for metric, value in event["accumUpdates"]
            if metric in of_splits
        ),
    )


def _named(events: list[Event], ending: str) -> list[Event]:
    return [event for event in events if event["Event"].endswith(ending)]


def _metrics(plan: Event, operator: str, name: str) -> Iterator[int]:
    if operator in plan["nodeName"]:
        yield from (m["accumulatorId"] for m in plan["metrics"] if m["name"] == name)
    for child in plan["children"]:
        yield from _metrics(child, operator, name)
