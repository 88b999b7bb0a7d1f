//! The queries whose output an import reads.

use super::Sql;
use super::quote::Dialect;
use crate::import::Query;
use crate::labs::join::name::{self, Identifier};
use crate::labs::join::{Design, Side};

/// What the queries over one table's keys are made of.
struct KeyExport {
    dialect: Dialect,
    table: String,
    columns: String,
    key: String,
}

impl KeyExport {
    fn new(design: &Design, side: Side) -> Self {
        let (input, dialect) = (&design.inputs[side], Sql::new(design).dialect);
        let columns = input.columns.iter().map(|column| dialect.name(column)).collect::<Vec<_>>().join(", ");
        let key = match (dialect, input.columns.len()) {
            (Dialect::Postgres, 1) => format!("format('%L', {columns})"),
            (Dialect::Postgres, _) => format!("format('%L', ROW({columns}))"),
            (Dialect::Spark, _) => spark_literal(&input.columns),
        };
        Self { dialect, table: dialect.table(&input.name), columns, key }
    }

    fn counts(&self, more: &str) -> String {
        format!("SELECT {} AS key, count(*) AS count{more}\nFROM {} GROUP BY {}", self.key, self.table, self.columns)
    }
}

/// The query for a table's most common keys, with its totals.
pub(crate) fn top_keys(design: &Design, side: Side) -> String {
    let totals = ",\n  sum(count(*)) OVER () AS total_rows, count(*) OVER () AS total_keys";
    KeyExport::new(design, side).counts(totals) + "\nORDER BY 2 DESC LIMIT 1000;"
}

pub(crate) fn exports(design: &Design, side: Side) -> Vec<Query> {
    let parts @ KeyExport { dialect, table, key, .. } = &KeyExport::new(design, side);
    let (input, dialect) = (&design.inputs[side], *dialect);
    let mut exports = Vec::new();
    let mut export = |id: &str, title, about, sql| exports.push(Query { id: id.into(), title, about, sql });

    if dialect == Dialect::Postgres && input.columns.len() == 1 {
        let parts = name::parts(&input.name).into_iter().rev();
        let names = [Identifier::parse(&input.columns[0])].into_iter().chain(parts);
        let tests = ["attname", "tablename", "schemaname"].into_iter().zip(names);
        let tests: Vec<_> = tests.map(|(field, name)| format!("{field} = {}", dialect.text(&name.stored))).collect();
        let statistics = format!(
            "SELECT schemaname, tablename, attname, inherited,\n  null_frac, n_distinct, most_common_vals, most_common_freqs,\n  (SELECT reltuples::bigint FROM pg_class WHERE oid = {}::regclass) AS reltuples\nFROM pg_stats\nWHERE {};",
            dialect.text(table),
            tests.into_iter().rev().collect::<Vec<_>>().join(" AND "),
        );
        let about = say!(
            "An estimate from the last ANALYZE. The query does not scan the table.",
            "来自上一次 ANALYZE 的估算，不读取表数据。"
        );
        export("statistics", say!("Statistics (pg_stats)", "统计信息（pg_stats）"), about, statistics);
    }

    let about = say!(
        "Exact. The query scans the table, and returns one row per key.",
        "结果精确。需要扫描全表，每个键输出一行。"
    );
    export("counts", say!("Key counts", "键计数"), about, parts.counts("") + ";");

    let about =
        say!("Exact for the hot keys, and short enough to paste.", "倾斜值的行数是精确的，且篇幅短，便于粘贴。");
    export("top", say!("Top 1,000 keys", "前 1,000 个键"), about, top_keys(design, side));

    let about = say!(
        "For a small table. Any file with the key in a named column will do.",
        "适用于小表。任何带有关联列的文件都可以，指明列名即可。"
    );
    export("rows", say!("Raw rows", "原始数据行"), about, format!("SELECT {key} AS key FROM {table};"));

    if dialect == Dialect::Postgres {
        let about = say!(
            "Shows the storage skew, and is drawn on the chart of rows per node. A plain list of numbers works too.",
            "用于计算存储倾斜，并画在各节点行数的图上。也可以只给一列数字。"
        );
        let sql = format!("SELECT table_skewness({});", dialect.text(table));
        export("nodes", say!("Rows per node", "各节点行数"), about, sql);
    }
    exports
}

/// The key as PostgreSQL's `format('%L')` writes it. Without quotes, Spark's CSV would drop a key's outer blanks, and
/// a file of one column would lose its NULL rows.
fn spark_literal(columns: &[String]) -> String {
    let text = |column: &String| format!("CAST({} AS string)", Dialect::Spark.name(column));
    let part =
        |column| format!(r#"coalesce('"' || replace(replace({}, '\\', '\\\\'), '"', '""') || '"', '')"#, text(column));
    let value = match columns {
        [only] => text(only),
        _ => format!("'(' || concat_ws(',',\n  {}) || ')'", columns.iter().map(part).collect::<Vec<_>>().join(",\n  ")),
    };
    format!(r"coalesce('\'' || replace({value}, '\'', '\'\'') || '\'', 'NULL')")
}
