"""Slow joins to run on Spark, and the tables that they read."""

from dataclasses import dataclass, field

SALES = 7_000_000
CUSTOMERS = 100_000
# Work on each result row, as a real query has after its join.
HASHED = "SELECT sha2(sha2(concat_ws('', note, name), 512), 512) FROM ({})"
PLAIN = "SELECT * FROM ({})"


def _key(seed: int, hot: str) -> str:
    """`hot` has the branches for the hot keys, on a number from 0 to 99."""
    ordinary = f"pmod(hash(id, {seed}), {CUSTOMERS})"
    draw = f"pmod(hash(id, {seed + 100}), 100)"
    return f"CAST(CASE {hot.format(draw)} ELSE {ordinary} END AS int)"


def tables(seed: int) -> dict[str, str]:
    columns = {
        "hot": _key(seed, "WHEN {0} < 72 THEN 4242"),
        "hotter": _key(seed + 1, "WHEN {0} < 80 THEN 777"),
        "missing": _key(seed + 2, "WHEN {0} < 70 THEN NULL"),
        "two": _key(seed + 3, "WHEN {0} < 62 THEN 11 WHEN {0} < 74 THEN 12"),
        "even": _key(seed + 4, "WHEN false THEN 0"),
    }
    keys = ", ".join(f"{value} AS {name}_id" for name, value in columns.items())
    note = "concat(md5(CAST(id AS string)), 'shipped from the northern depot')"
    name = "md5(CAST(-id AS string)) AS name"
    return {
        "sales": f"SELECT {keys}, {note} AS note FROM range(0, {SALES}, 1, 10)",
        "ledger": f"SELECT CAST(if(id < {SALES * 0.7}, 99, id % {CUSTOMERS}) AS int) AS payer,"
        f" {note} AS note FROM range(0, {SALES}, 1, 10)",
        "customers": f"SELECT CAST(id AS int) AS id, {name} FROM range(0, {CUSTOMERS}, 1, 2)",
        "clicks": f"SELECT concat('u', {columns['hot']}) AS visitor, {note} AS note"
        f" FROM range(0, {SALES}, 1, 7)",
        "visitors": f"SELECT concat('u', id) AS login, {name} FROM range(0, 1500000, 1, 3)",
        "orders": f"SELECT CAST(if(id % 400 = 0, 5, id % 300000) AS int) AS shop, {note} AS note"
        " FROM range(0, 1200000, 1, 8)",
        "offers": f"SELECT CAST(if(id % 200 = 0, 5, id) AS int) AS seller, {name}"
        " FROM range(0, 300000, 1, 4)",
    }


@dataclass
class SlowQuery:
    name: str
    join: str
    partitions: int = 4
    # What the query does with the join's rows.
    around: str = HASHED
    # Spark's own defaults hold for the rest, but no table is broadcast unasked.
    settings: dict[str, str] = field(default_factory=dict)
    at_start: dict[str, str] = field(default_factory=dict)

    def statements(self) -> str:
        settings = self.settings | {
            "shuffle.partitions": str(self.partitions),
            "autoBroadcastJoinThreshold": "-1",
        }
        return "\n".join(f"SET spark.sql.{k} = {v}" for k, v in settings.items())


NO_AQE = {"adaptive.enabled": "false"}
NO_SPLIT = {"adaptive.skewJoin.enabled": "false"}
SMALL = {
    "adaptive.skewJoin.skewedPartitionThresholdInBytes": "32MB",
    "adaptive.advisoryPartitionSizeInBytes": "24MB",
}
LITTLE_MEMORY = {"spark.memory.fraction": "0.08"}
QUERIES = [
    SlowQuery(
        "One hot key, AQE off", "sales JOIN customers ON hot_id = id", settings=NO_AQE
    ),
    SlowQuery(
        "One hot key, split off",
        "sales JOIN customers ON hotter_id = id",
        3,
        settings=NO_SPLIT | SMALL,
    ),
    SlowQuery("Two hot keys", "sales JOIN customers ON two_id = id", 5),
    SlowQuery("NULLs in a left join", "sales LEFT JOIN customers ON missing_id = id"),
    SlowQuery("NULLs in a full join", "sales FULL JOIN customers ON missing_id = id"),
    SlowQuery("Hot key in a right join", "customers RIGHT JOIN sales ON id = hot_id"),
    SlowQuery(
        "Text key, large dimension",
        "clicks JOIN visitors ON visitor = login",
        at_start={"spark.memory.fraction": "0.1"},
    ),
    SlowQuery("Hot on both sides", "orders JOIN offers ON shop = seller", 3),
    SlowQuery(
        "Hot task spills",
        "sales JOIN customers ON hotter_id = id",
        3,
        at_start=LITTLE_MEMORY,
    ),
    SlowQuery(
        "GROUP BY on the key",
        "sales JOIN customers ON hot_id = id",
        around="SELECT hot_id, max(xxhash64(sha2(sha2(concat(note, name), 512), 512)))"
        " FROM ({}) GROUP BY hot_id",
        settings=SMALL,
    ),
    SlowQuery(
        "No work after the join", "sales JOIN customers ON hot_id = id", 3, PLAIN
    ),
    SlowQuery("Hot key in 7 files of 10", "ledger JOIN customers ON payer = id"),
    SlowQuery("One partition, no skew", "sales JOIN customers ON even_id = id", 1),
]
