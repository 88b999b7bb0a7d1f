//! The commands and their flags, each with its help in both languages.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use drillboard_core::Lang;
use drillboard_core::catalog::ImportOptions;
use drillboard_core::import::table::{DateOrder, TimeOptions};
use drillboard_core::labs::join::{KeyOptions, Shape, Side};
use drillboard_core::labs::recovery::{SheetFormat as Format, TraceOptions};

use crate::help::tr;

const LANGUAGES: &[(&str, Lang)] = &[("en", Lang::En), ("zh", Lang::Zh)];
const FORMATS: &[(&str, Format)] =
    &[("markdown", Format::Markdown), ("md", Format::Markdown), ("csv", Format::Csv), ("json", Format::Json)];
const DATE_ORDERS: &[(&str, DateOrder)] = &[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];
const SIDES: &[(&str, Side)] = &[("left", Side::Left), ("right", Side::Right)];
const SHAPES: &[(&str, Shape)] =
    &[("statistics", Shape::Statistics), ("counts", Shape::Counts), ("rows", Shape::Rows), ("nodes", Shape::Nodes)];

#[derive(Parser)]
#[command(
    version,
    about = tr(
        "Plan replication, skewed joins and recovery from the command line",
        "在命令行中分析跨机房复制、关联倾斜和故障恢复"
    ),
    after_help = tr(
        "Exit status: 0 if every stated goal is met, 1 if a goal is missed or not proven, 2 for bad input.",
        "退出码：0 表示所设目标全部达标，1 表示有目标未达标或未经证实，2 表示输入有误。"
    )
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[arg(
        long,
        global = true,
        value_parser = one_of(LANGUAGES),
        default_value = "en",
        help = tr("The language of results, errors and this help", "结果、错误信息和本帮助使用的语言")
    )]
    pub lang: Lang,
    #[arg(
        long,
        global = true,
        value_name = "N",
        value_parser = clap::value_parser!(u16).range(1..=1024),
        help = tr(
            "Threads for commands that make many runs; the result does not depend on it [default: one per core]",
            "批量模拟使用的线程数，不影响结果 [默认值：CPU 核数]"
        )
    )]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(
        about = tr(
            "Simulate a scenario, and print its verdict, figures and findings",
            "模拟一个场景，输出结论、指标和诊断"
        )
    )]
    Run {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[arg(long, help = tr("Print the whole result as JSON", "以 JSON 输出完整结果"))]
        json: bool,
        #[arg(
            long,
            value_name = "TIME",
            help = tr(
                "Replication: also show what a site failure at this time would lose, as in 03:10",
                "跨机房复制：同时给出机房在该时刻故障会丢失什么，例如 03:10"
            )
        )]
        fail_at: Option<String>,
        #[arg(
            long,
            value_name = "VALUE",
            allow_hyphen_values = true,
            conflicts_with = "fail_at",
            help = tr(
                "Join: also show how rows with this key value (or NULL) reach their node",
                "关联倾斜：同时给出该键值（或 NULL）的行如何分发到节点"
            )
        )]
        key: Option<String>,
        #[arg(
            long,
            value_name = "N",
            conflicts_with_all = ["fail_at", "key"],
            help = tr(
                "Recovery: also show each step of the request with this number",
                "故障恢复：同时给出该编号请求的每一步经过"
            )
        )]
        request: Option<u64>,
        #[arg(
            long,
            value_name = "N",
            conflicts_with_all = ["fail_at", "key", "request"],
            help = tr(
                "Also run with N random seeds, and show how the figures vary and how many runs meet the goal",
                "再用 N 个随机种子模拟，给出指标的波动范围和达标次数"
            )
        )]
        seeds: Option<NonZeroUsize>,
        #[arg(
            long,
            conflicts_with_all = ["fail_at", "key", "request", "seeds"],
            help = tr(
                "Also change each assumption in turn, and show which ones change the result",
                "再逐项改动假设，找出哪些假设会影响结果"
            )
        )]
        assumptions: bool,
    },
    #[command(
        about = tr(
            "Plan for the goal: find the bandwidth, strategy or settings that meet it",
            "按目标求解：找出能够达标的带宽、策略或配置"
        ),
        long_about = tr(
            "The exit status is 1 if the search finds no answer: no bandwidth under the present replication policies, no join strategy, or no change of recovery settings.",
            "无解时退出码为 1：即现有复制策略下任何带宽都不够、没有可用的关联策略，或找不到有效的故障恢复配置。"
        )
    )]
    Plan {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[arg(
            long,
            help = tr(
                "Print the whole result as JSON, with the plan's figures and recommendations",
                "以 JSON 输出完整结果，包括求解得到的指标和建议"
            )
        )]
        json: bool,
    },
    #[command(
        about = tr(
            "Write the report for a design review, as one self-contained HTML file",
            "生成用于设计评审的报告（单个独立的 HTML 文件）"
        ),
        long_about = tr(
            "The report holds its scenario, so other commands accept it as their FILE. A join's imported keys can be personal data, so a report about them leaves the scenario out unless you pass --reopenable.",
            "报告内含场景，可以作为其他命令的 FILE。关联的导入键值可能涉及个人数据，因此这类报告默认不含场景，除非指定 --reopenable。"
        )
    )]
    Report {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[arg(
            short,
            long,
            value_name = "OUT.html",
            help = tr("The file to write [default: standard output]", "输出文件 [默认值：标准输出]")
        )]
        output: Option<PathBuf>,
        #[arg(
            long,
            help = tr(
                "Include every imported key of a join, so that the report can be reopened",
                "附带关联的全部导入键值，使报告可以重新打开"
            )
        )]
        reopenable: bool,
        #[arg(
            long,
            help = tr(
                "Include the plan even if the study has over 100,000 writes, which can take minutes",
                "即使写入超过 100,000 次也附带求解结果，可能需要几分钟"
            )
        )]
        plan: bool,
    },
    #[command(
        about = tr(
            "Run every combination of the given values, and print one CSV row per run",
            "扫描参数：模拟给定取值的所有组合，每次模拟输出一行 CSV"
        )
    )]
    Sweep {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[arg(
            long,
            value_name = "PATH=A,B,C",
            required = true,
            help = tr(
                "A field and the values to try, as in link.bandwidth=1Gbps,2Gbps; may be repeated",
                "要扫描的字段及其取值，例如 link.bandwidth=1Gbps,2Gbps；可多次指定"
            )
        )]
        vary: Vec<String>,
    },
    #[command(
        about = tr(
            "Print the inputs and the figures that differ between two scenarios",
            "对比两个场景，输出不同的输入和指标"
        )
    )]
    Compare {
        #[arg(help = tr("The first scenario file", "第一个场景文件"))]
        first: PathBuf,
        #[arg(
            help = tr(
                "The second scenario file; it may be the first one again, changed with --set",
                "第二个场景文件；也可以是同一个文件，再用 --set 修改"
            )
        )]
        second: PathBuf,
        #[arg(
            long,
            value_name = "PATH=VALUE",
            help = tr(
                "Change one field of the second scenario; may be repeated",
                "修改第二个场景的一个字段；可多次指定"
            )
        )]
        set: Vec<String>,
        #[arg(long, help = tr("Print the differences as JSON", "以 JSON 输出差异"))]
        json: bool,
    },
    #[command(
        about = tr(
            "Failure mode analysis: fail each component and zone in turn, and print the worksheet, worst first",
            "故障模式分析：对每个组件和可用区逐一注入故障，按影响程度从高到低输出分析表"
        )
    )]
    Fma {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        sheet: SheetArgs,
    },
    #[command(
        about = tr(
            "Plan the timeout and retries of every call in a recovery scenario, and test them against each failure",
            "为故障恢复场景的每个调用求解超时和重试配置，并用各种故障逐一验证"
        )
    )]
    Timeouts {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        sheet: SheetArgs,
        #[arg(
            long,
            conflicts_with_all = ["format", "json"],
            help = tr(
                "Print the scenario with the planned settings, instead of the table",
                "不输出表格，改为输出应用了这些配置的场景"
            )
        )]
        apply: bool,
    },
    #[command(about = tr("List the built-in example scenarios, or print one", "列出内置的示例场景，或输出其中一个"))]
    Examples {
        #[arg(help = tr("The example to print [default: list them all]", "要输出的示例 [默认值：列出全部]"))]
        name: Option<String>,
    },
    #[command(about = tr("List the built-in lessons, or print the file of one", "列出内置课程，或输出某个课程的文件"))]
    Lessons {
        #[arg(help = tr("The lesson to print [default: list them all]", "要输出的课程 [默认值：列出全部]"))]
        name: Option<String>,
    },
    #[command(
        about = tr(
            "Check lessons by running every step, and print the facilitator's guide as HTML",
            "运行每个步骤以检查课程，并以 HTML 输出讲师手册"
        )
    )]
    Guide {
        #[arg(
            help = tr(
                "Lesson files, or - for standard input [default: the built-in lessons]",
                "课程文件，- 表示标准输入 [默认值：内置课程]"
            )
        )]
        files: Vec<PathBuf>,
        #[arg(
            long,
            help = tr("Print the participant's sheet instead, which has no answers", "改为输出不含答案的学员练习单")
        )]
        sheet: bool,
    },
    #[command(
        about = tr(
            "Turn your exports, query plans, event logs or traces into a scenario, and print it",
            "把导出数据、执行计划、事件日志或链路数据转换为场景并输出"
        ),
        long_about = tr(
            "Replication: MaxCompute's TABLES, PARTITIONS, TASKS_HISTORY and TUNNELS_HISTORY, project settings, observed lag (time, seconds), a write log (time, table, bytes), or a database's log rates.\nJoin: a query plan, a Spark event log, pg_stats, key counts, raw rows, or the rows per node.\nRecovery: traces, and Kubernetes manifests.\nA table may be CSV, TSV, xlsx or a console's output. `run --json` gives the SQL for the exports.",
            "跨机房复制：MaxCompute 的 TABLES、PARTITIONS、TASKS_HISTORY 和 TUNNELS_HISTORY，项目配置，实测延迟（time, seconds），写入日志（time, table, bytes），或数据库的日志速率。\n关联倾斜：执行计划、Spark 事件日志、pg_stats、键值计数、原始数据行或各节点行数。\n故障恢复：链路数据和 Kubernetes 清单。\n表格可以是 CSV、TSV、xlsx 或控制台输出。`run --json` 会给出导出所用的 SQL。"
        )
    )]
    Import {
        #[arg(
            required = true,
            help = tr(
                "The files to import, a folder of them, or - for standard input",
                "要导入的文件或文件夹，- 表示标准输入"
            )
        )]
        files: Vec<PathBuf>,
        #[arg(
            long,
            value_name = "SCENARIO",
            help = tr(
                "The scenario to add the data to, or - for standard input [default: a new scenario]",
                "把数据加入这个场景，- 表示标准输入 [默认值：新建场景]"
            )
        )]
        into: Option<PathBuf>,
        #[arg(
            long,
            value_name = "PATH=VALUE",
            help = tr(
                "Change one field of the imported scenario; may be repeated",
                "修改导入所得场景的一个字段；可多次指定"
            )
        )]
        set: Vec<String>,
        #[command(flatten)]
        reading: ImportArgs,
    },
    #[command(
        about = tr(
            "Print a URL that opens the scenario on a Drillboard site",
            "输出可在 Drillboard 站点中打开该场景的链接"
        )
    )]
    Link {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[arg(long, value_name = "URL", help = tr("The address of the site", "站点的地址"))]
        base: String,
    },
}

#[derive(clap::Args)]
pub struct ScenarioArgs {
    #[arg(help = tr("A scenario file, or - for standard input", "场景文件，- 表示标准输入"))]
    pub file: PathBuf,
    #[arg(
        long,
        value_name = "PATH=VALUE",
        help = tr(
            "Change one field first, as in project.sales.enable_event=false; may be repeated",
            "先修改一个字段，例如 project.sales.enable_event=false；可多次指定"
        )
    )]
    pub set: Vec<String>,
}

#[derive(clap::Args)]
pub struct SheetArgs {
    #[arg(long, value_parser = one_of(FORMATS), default_value = "markdown", help = tr("The output format", "输出格式"))]
    format: Format,
    #[arg(long, conflicts_with = "format", help = tr("The same as --format json", "等同于 --format json"))]
    json: bool,
}

impl SheetArgs {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

#[derive(clap::Args)]
pub struct ImportArgs {
    #[arg(
        long,
        value_name = "ZONE",
        allow_hyphen_values = true,
        help = tr(
            "The time zone of the files, as in Europe/Berlin or +08:00; the run starts at its midnight",
            "文件中时间所在的时区，例如 Asia/Shanghai 或 +08:00；模拟从该时区的零点开始"
        ),
        help_heading = tr("Times", "时间")
    )]
    time_zone: Option<String>,
    #[arg(
        long,
        value_parser = one_of(DATE_ORDERS),
        help = tr(
            "Whether the day or the month comes first in a date such as 01/02/2026",
            "01/02/2026 这类日期是日在前还是月在前"
        ),
        help_heading = tr("Times", "时间")
    )]
    date_order: Option<DateOrder>,
    #[arg(
        long,
        value_parser = one_of(SIDES),
        help = tr(
            "The table whose keys are replaced [default: left, or the one that an imported run needs]",
            "替换哪张表的键值 [默认值：left，或已导入的查询所需的那张表]"
        ),
        help_heading = tr("Keys", "关联键")
    )]
    side: Option<Side>,
    #[arg(
        long,
        value_name = "NAME",
        help = tr("The column of the join key, if the file has several columns", "文件有多列时，指定关联键所在的列"),
        help_heading = tr("Keys", "关联键")
    )]
    column: Option<String>,
    #[arg(
        long,
        value_name = "N",
        help = tr(
            "The table's total number of rows, for pg_stats or a top-N list",
            "表的总行数，导入 pg_stats 或 Top N 列表时使用"
        ),
        help_heading = tr("Keys", "关联键")
    )]
    rows: Option<String>,
    #[arg(
        long,
        value_name = "TYPE",
        help = tr(
            "The SQL type of the key, if it differs from the type in the scenario",
            "关联键的 SQL 类型，与场景中的类型不同时指定"
        ),
        help_heading = tr("Keys", "关联键")
    )]
    key_type: Option<String>,
    #[arg(
        long = "as",
        value_parser = one_of(SHAPES),
        value_name = "KIND",
        help = tr("What the file holds, if its header does not show that", "无法从表头判断时，指定文件的内容"),
        help_heading = tr("Keys", "关联键")
    )]
    shape: Option<Shape>,
    #[arg(
        long,
        value_name = "ID",
        help = tr(
            "The id of the query in an event log [default: the slowest query with a join]",
            "事件日志中的查询 ID [默认值：含关联的查询中最慢的一个]"
        ),
        help_heading = tr("Plans and logs", "执行计划与日志")
    )]
    query: Option<u64>,
    #[arg(
        long,
        value_name = "NUMBER",
        help = tr(
            "The number of the join to study [default: the worst join]",
            "要分析的关联的编号 [默认值：问题最严重的关联]"
        ),
        help_heading = tr("Plans and logs", "执行计划与日志")
    )]
    join: Option<u32>,
    #[arg(
        long,
        value_name = "SHARE",
        help = tr(
            "The share of requests that were traced, as in 10% [default: what the spans state]",
            "链路采样率，例如 10% [默认值：span 中记录的采样率]"
        ),
        help_heading = tr("Traces", "链路数据")
    )]
    sampling: Option<String>,
}

impl From<ImportArgs> for ImportOptions {
    fn from(
        ImportArgs { time_zone, date_order, side, column, rows, key_type, shape, query, join, sampling }: ImportArgs,
    ) -> Self {
        Self {
            times: TimeOptions { zone: time_zone, date_order },
            keys: KeyOptions { side, column, rows, shape, key_type, query, join },
            traces: TraceOptions { sampling },
        }
    }
}

/// Reads one of these words as its value.
fn one_of<T: Copy + Send + Sync>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    let value = |word: String| choices.iter().find(|choice| choice.0 == word).expect("clap has checked the word").1;
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).map(value)
}
