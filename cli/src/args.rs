//! The commands and their flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use drillboard_core::Lang;
use drillboard_core::internal::DateOrder;

#[derive(Parser)]
#[command(version, about, after_help = "Exit status: 0 every stated goal holds, 1 a goal is missed, 2 bad input.")]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// The language of verdicts, findings and errors
    #[arg(long, global = true, value_enum, default_value = "en")]
    pub lang: Language,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a scenario, and print its verdict, figures and findings
    Run {
        #[command(flatten)]
        scenario: Scenario,
        /// Print the whole report as JSON
        #[arg(long)]
        json: bool,
        /// Add what a site failure at this time would lose, as in 03:10
        #[arg(long, value_name = "TIME")]
        fail_at: Option<String>,
    },
    /// List the built-in scenarios, or print one
    Examples { name: Option<String> },
    /// Print a scenario that holds your write logs (columns: time, table, bytes, and optionally project, partition)
    Import {
        /// CSV or TSV files, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// The scenario to put the rows in, or - for standard input
        #[arg(long, value_name = "SCENARIO")]
        into: Option<PathBuf>,
        /// Change one field of the result; may repeat
        #[arg(long, value_name = "PATH=VALUE")]
        set: Vec<String>,
        /// The zone whose midnight is time 0, as in +08:00
        #[arg(long, value_name = "OFFSET", allow_hyphen_values = true)]
        time_zone: Option<String>,
        /// How to read dates such as 01/02/2026
        #[arg(long, value_enum)]
        date_order: Option<Order>,
    },
    /// Print the address that opens a scenario in the site
    Link {
        #[command(flatten)]
        scenario: Scenario,
        /// Where the site is served
        #[arg(long, value_name = "URL")]
        base: String,
    },
}

#[derive(clap::Args)]
pub struct Scenario {
    /// A scenario file, or - for standard input
    pub file: PathBuf,
    /// Change one field first, as in project.sales.enable_event=false; may repeat
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    En,
    Zh,
}

impl From<Language> for Lang {
    fn from(language: Language) -> Self {
        match language {
            Language::En => Self::En,
            Language::Zh => Self::Zh,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

impl From<Order> for DateOrder {
    fn from(order: Order) -> Self {
        match order {
            Order::DayFirst => Self::DayFirst,
            Order::MonthFirst => Self::MonthFirst,
        }
    }
}
