//! The commands and their flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use drillboard_core::Lang;
use drillboard_core::catalog::ImportOptions;
use drillboard_core::import::table::{DateOrder, TimeOptions};
use drillboard_core::labs::join::{KeyOptions, Shape, Side};
use drillboard_core::labs::recovery::{SheetFormat as Format, TraceOptions};

const LANGUAGES: &[(&str, Lang)] = &[("en", Lang::En), ("zh", Lang::Zh)];
const FORMATS: &[(&str, Format)] =
    &[("markdown", Format::Markdown), ("md", Format::Markdown), ("csv", Format::Csv), ("json", Format::Json)];
const DATE_ORDERS: &[(&str, DateOrder)] = &[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];
const SIDES: &[(&str, Side)] = &[("left", Side::Left), ("right", Side::Right)];
const SHAPES: &[(&str, Shape)] =
    &[("statistics", Shape::Statistics), ("counts", Shape::Counts), ("rows", Shape::Rows), ("nodes", Shape::Nodes)];

#[derive(Parser)]
#[command(version, about, after_help = "Exit status: 0 every stated goal holds, 1 a goal is missed, 2 bad input.")]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// The language of verdicts, findings and errors
    #[arg(long, global = true, value_parser = one_of(LANGUAGES), default_value = "en")]
    pub lang: Lang,
    /// For the commands that take many runs; the result is the same for any number [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a scenario, and print its verdict, figures and findings
    Run {
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// Print the whole report as JSON
        #[arg(long)]
        json: bool,
        /// Replication: add what a site failure at this time would lose, as in 03:10
        #[arg(long, value_name = "TIME")]
        fail_at: Option<String>,
        /// Join: add the path of this key, or of NULL
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true, conflicts_with = "fail_at")]
        key: Option<String>,
        /// Recovery: add the story of the request with this number
        #[arg(long, value_name = "N", conflicts_with_all = ["fail_at", "key"])]
        request: Option<u64>,
        /// Add the spread over this many seeds, from the scenario's own, and how many meet the goal
        #[arg(long, value_name = "N", conflicts_with_all = ["fail_at", "key", "request"])]
        seeds: Option<NonZeroUsize>,
        /// Add the result with each assumption changed in turn
        #[arg(long, conflicts_with_all = ["fail_at", "key", "request", "seeds"])]
        assumptions: bool,
    },
    /// Solve for the goal: what to order, set or change
    ///
    /// The status is 1 if there is no least bandwidth under the present policies, no strategy, or no change of settings.
    Plan {
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// Print the whole report as JSON, with the plan's figures and recommendations
        #[arg(long)]
        json: bool,
    },
    /// Write one self-contained HTML page for a design review, which also opens as its scenario
    ///
    /// A join's report leaves out the imported keys that it does not show, and then cannot be reopened.
    Report {
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// The file to write [default: standard output]
        #[arg(short, long, value_name = "OUT.html")]
        output: Option<PathBuf>,
        /// Embed every imported key of a join, so that the report can be reopened
        #[arg(long)]
        reopenable: bool,
    },
    /// Run every combination of some values, and print a row of CSV for each
    Sweep {
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// A field and its values, as in link.bandwidth=1Gbps,2Gbps; may repeat
        #[arg(long, value_name = "PATH=A,B,C", required = true)]
        vary: Vec<String>,
    },
    /// Print the inputs and the figures that differ between two scenarios
    Compare {
        first: PathBuf,
        /// It may be the same file, with --set
        second: PathBuf,
        /// Change one field of the second; may repeat
        #[arg(long, value_name = "PATH=VALUE")]
        set: Vec<String>,
        #[arg(long)]
        json: bool,
    },
    /// Inject each failure into each component and zone of a recovery scenario, and print the worksheet, worst first
    Fma {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        sheet: SheetArgs,
    },
    /// Plan a timeout and a retry setting for every call of a recovery scenario, tested against all of those failures
    Timeouts {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        sheet: SheetArgs,
        /// Print the scenario with the planned settings, in place of the table
        #[arg(long, conflicts_with_all = ["format", "json"])]
        apply: bool,
    },
    /// List the built-in scenarios, or print one
    Examples { name: Option<String> },
    /// List the built-in lessons, or print one's file
    Lessons { name: Option<String> },
    /// Check lessons by running every step, and print the facilitator's guide as HTML
    Guide {
        /// Lesson files, or - for standard input [default: the built-in lessons]
        files: Vec<PathBuf>,
        /// Print the participant's sheet, which has no answers
        #[arg(long)]
        sheet: bool,
    },
    /// Print a scenario that holds your exports
    ///
    /// For replication: MaxCompute's TABLES, PARTITIONS, TASKS_HISTORY and TUNNELS_HISTORY, project settings, observed
    /// lag (time, seconds), or a write log (time, table, bytes). For a join: pg_stats, key counts or raw rows, with or
    /// without the rows on each node. `run --json` gives the SQL that exports each.
    Import {
        /// CSV, TSV, xlsx or a console's output, a Spark event log, a folder of these, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// The scenario to put the rows in, or - for standard input
        #[arg(long, value_name = "SCENARIO")]
        into: Option<PathBuf>,
        /// Change one field of the result; may repeat
        #[arg(long, value_name = "PATH=VALUE")]
        set: Vec<String>,
        #[command(flatten)]
        reading: ImportArgs,
    },
    /// Print the address that opens a scenario in the site
    Link {
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// Where the site is served
        #[arg(long, value_name = "URL")]
        base: String,
    },
}

#[derive(clap::Args)]
pub struct ScenarioArgs {
    /// A scenario file, or - for standard input
    pub file: PathBuf,
    /// Change one field first, as in project.sales.enable_event=false; may repeat
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
}

#[derive(clap::Args)]
pub struct SheetArgs {
    #[arg(long, value_parser = one_of(FORMATS), default_value = "markdown")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl SheetArgs {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// The zone that the times are in, as in Europe/Berlin or +08:00; its midnight is time 0
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, help_heading = "Times")]
    time_zone: Option<String>,
    /// How to read dates such as 01/02/2026
    #[arg(long, value_parser = one_of(DATE_ORDERS), help_heading = "Times")]
    date_order: Option<DateOrder>,
    /// The table whose keys are replaced [default: left, or the one that an imported run needs]
    #[arg(long, value_parser = one_of(SIDES), help_heading = "Keys")]
    side: Option<Side>,
    /// The join key's column, if the file has several
    #[arg(long, value_name = "NAME", help_heading = "Keys")]
    column: Option<String>,
    /// The table's rows in all, for pg_stats or a top-N list
    #[arg(long, value_name = "N", help_heading = "Keys")]
    rows: Option<String>,
    /// The key's SQL type, if it is not the scenario's
    #[arg(long, value_name = "TYPE", help_heading = "Keys")]
    key_type: Option<String>,
    /// What the file holds, if its header does not show it
    #[arg(long = "as", value_parser = one_of(SHAPES), value_name = "KIND", help_heading = "Keys")]
    shape: Option<Shape>,
    /// The id of the query in an event log [default: the slowest with a join]
    #[arg(long, value_name = "ID", help_heading = "Plans and logs")]
    query: Option<u64>,
    /// The number of the join to open [default: the worst]
    #[arg(long, value_name = "NUMBER", help_heading = "Plans and logs")]
    join: Option<u32>,
    /// The share of requests that were traced, as in 10% [default: what the spans state]
    #[arg(long, value_name = "SHARE", help_heading = "Traces")]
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
