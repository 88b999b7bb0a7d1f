//! The SQL that exports each of MaxCompute's views, and the shape of the other files.

use super::kind::FileKind;
use crate::base::Message;
use crate::import::Query;

pub fn queries() -> Vec<Query> {
    let view = |kind: FileKind, about: Message, columns: &str, filter: &str| {
        let name = kind.label().0;
        let sql = format!(
            "SET odps.namespace.schema=true;\nSELECT {columns}\nFROM SYSTEM_CATALOG.INFORMATION_SCHEMA.{name}{filter};"
        );
        let id = name.to_lowercase();
        let limits = say!(
            "A result on screen stops at 10,000 rows. For more, put “{create}” before SELECT, and then run: {download}",
            "屏显结果最多 10,000 行。行数更多时，请在 SELECT 前加上“{create}”，再执行：{download}",
            create = format!("CREATE TABLE export_{id} LIFECYCLE 1 AS"),
            download = format!("tunnel download export_{id} {id}.csv -h true;")
        );
        Query { id, title: Message::of(name), about: about.then(limits), sql }
    };
    let sample = |id: &str, title, about, text: &str| Query { id: id.into(), title, about, sql: text.into() };
    let last_week = "\nWHERE ds >= TO_CHAR(DATEADD(GETDATE(), -7, 'dd'), 'yyyymmdd')";
    vec![
        view(
            FileKind::Tables,
            say!("Every table, and the size of those with no partitions.", "所有的表，以及非分区表的大小。"),
            "table_catalog, table_schema, table_name,\n  table_type, is_partitioned, last_modified_time, data_length",
            "",
        ),
        view(
            FileKind::Partitions,
            say!("Every partition, with its size and its last change.", "所有分区的大小和最后修改时间。"),
            "table_catalog, table_schema, table_name,\n  partition_name, last_modified_time, data_length",
            "",
        ),
        view(
            FileKind::Tasks,
            say!("What jobs wrote, and when.", "作业在何时写入了多少数据。"),
            "task_catalog, status, end_time,\n  output_tables, output_bytes",
            &format!("{last_week}\n  AND output_tables <> '[]'"),
        ),
        view(
            FileKind::Tunnels,
            say!("What was uploaded, and when.", "何时上传了多少数据。"),
            "tunnel_catalog, tunnel_schema, session_id, operate_type,\n  object_name, partition_spec, data_size, end_time",
            &format!("{last_week}\n  AND operate_type IN ('UPLOADLOG', 'STORAGEAPIWRITE')"),
        ),
        sample(
            "settings",
            say!("Project settings", "项目配置"),
            say!(
                "No query returns these settings. Copy them from the MaxCompute console, as JSON or as in this example. Fill in “Cluster names” before you import them.",
                "这些配置无法用 SQL 查询。请从 MaxCompute 控制台复制，JSON 或示例中的格式均可。导入前请先填写“集群名称”。"
            ),
            "[sales]\nEnableEvent=false\nScanMetaInterval=21600\nInstanceCount=20\nSyncObject={\"sourceLocation\": \"HZ_A\"}",
        ),
        sample(
            "rates",
            say!("A log stream's rate (PostgreSQL)", "日志流速率（PostgreSQL）"),
            say!(
                "Run this in psql on the primary for at least a day, and import wal.csv. For another database, export a CSV file from your monitoring with the columns time and bytes_per_second.",
                "在主库的 psql 中运行至少一天，再导入 wal.csv。其他数据库请从监控系统导出含 time 和 bytes_per_second 两列的 CSV 文件。"
            ),
            "\\pset format csv\n\\pset tuples_only on\n\\o wal.csv\n\\qecho time,lsn\nSELECT now(), pg_current_wal_lsn() \\watch 60",
        ),
        sample(
            "lag",
            say!("Observed lag", "实测延迟"),
            say!(
                "Export the replication lag from your monitoring, as in this example. It is drawn on the RPO chart.",
                "按示例的格式从监控系统导出复制延迟，导入后会叠加在 RPO 图上。"
            ),
            "time,seconds\n2026-03-01 03:00:00,5400",
        ),
        sample(
            "log",
            say!("A write log", "写入日志"),
            say!(
                "Use this in place of MaxCompute's views, with one row per write. The column bytes is the size of the table or partition after the write.",
                "可代替 MaxCompute 视图，每次写入一行。bytes 列是写入后该表或分区的大小。"
            ),
            "time,project,table,partition,bytes\n2026-03-01 03:10:00,sales,orders,ds=20260301,1200000000",
        ),
    ]
}
