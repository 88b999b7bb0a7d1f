//! Recognises each kind of file by its columns.

use super::{lag, rates, settings, writes};
use crate::base::{Problem, Text};
use crate::import::Claim;
use crate::import::table::{Column, Sheet};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    Log,
    Tables,
    Partitions,
    Tasks,
    Tunnels,
    Settings,
    Lag,
    Rates,
}

impl FileKind {
    /// A file that lacks one column is still recognised, so that the error can name that column.
    pub fn of(sheet: &Sheet) -> Option<Self> {
        let has = |name: &str| sheet.has(&[Column::required(&[name])]);
        let is_inventory = || ["data_length", "table_type", "is_partitioned"].into_iter().any(has);
        Some(match () {
            () if sheet.has(&writes::COLUMNS) => Self::Log,
            () if has("output_tables") || has("output_bytes") => Self::Tasks,
            () if has("operate_type") || has("partition_spec") => Self::Tunnels,
            () if has("partition_name") && (is_inventory() || has("last_modified_time")) => Self::Partitions,
            () if is_inventory() => Self::Tables,
            () if sheet.has(&writes::COLUMNS[..2]) || sheet.has(&writes::COLUMNS[1..3]) => Self::Log,
            () if settings::are_in(&sheet.text) => Self::Settings,
            () if sheet.has(&lag::COLUMNS) => Self::Lag,
            () if lacks_only_table(sheet) => Self::Log,
            () if rates::may_be_in(sheet) => Self::Rates,
            () => return None,
        })
    }

    pub fn claim(sheet: &Sheet) -> Claim {
        let has_log_column = || writes::COLUMNS[..3].chunks(1).any(|column| sheet.has(column));
        match Self::of(sheet) {
            // Many tables have a time and a number, such as the raw rows of a join.
            Some(Self::Rates) if !rates::are_in(sheet) => Claim::IfChosen,
            Some(Self::Log) if !sheet.has(&writes::COLUMNS[1..2]) => Claim::IfChosen,
            Some(_) => Claim::Sure,
            None if sheet.text.trim().is_empty() || is_view_without_header(sheet) || has_log_column() => {
                Claim::IfChosen
            }
            None => Claim::No,
        }
    }

    /// An unrecognised file is read as a write log, whose reader names the missing column. An empty file, or a view
    /// with no header, is refused here.
    pub fn of_unknown(sheet: &Sheet) -> Result<Self, Problem> {
        if sheet.text.trim().is_empty() {
            return Err(sheet.blame(problem!("The file is empty.", "文件是空的。")));
        }
        if !is_view_without_header(sheet) {
            return Ok(Self::Log);
        }
        let cause = say!("The first row is data, so the columns have no names.", "第一行就是数据，各列没有名称。");
        Err(sheet.blame(Problem::new(cause).hint(say!(
            "Add a header. Tunnel writes one only with -h true.",
            "请加上表头；用 Tunnel 下载时，须加 -h true 才会写出表头。"
        ))))
    }

    pub fn label(self) -> Text {
        match self {
            Self::Log => Text("a write log", "写入日志"),
            Self::Tables => Text("TABLES", "TABLES"),
            Self::Partitions => Text("PARTITIONS", "PARTITIONS"),
            Self::Tasks => Text("TASKS_HISTORY", "TASKS_HISTORY"),
            Self::Tunnels => Text("TUNNELS_HISTORY", "TUNNELS_HISTORY"),
            Self::Settings => Text("project settings", "项目配置"),
            Self::Lag => Text("observed lag", "实测延迟"),
            Self::Rates => Text("log stream rates", "日志流速率"),
        }
    }
}

/// Whether a file of times has a column that only a write log has.
fn lacks_only_table(sheet: &Sheet) -> bool {
    let [time, _, _, project, partition] = writes::COLUMNS;
    let is_of_log = |heading: &String| {
        [project, partition, Column::required(&["size", "大小"])].iter().any(|column| column.is_headed(heading))
    };
    sheet.has(&[time]) && sheet.headings(&[time]).iter().any(is_of_log)
}

fn is_view_without_header(sheet: &Sheet) -> bool {
    let signs = ["_TABLE", "VIRTUAL_VIEW", "Terminated", "UPLOADLOG", "DOWNLOADLOG", "odps,", "ds=", "dt=", "pt="];
    sheet.text.lines().next().is_some_and(|line| signs.iter().any(|sign| line.contains(sign)))
}
