//! Figures by project, by table and by stream: the worst for a front end, and all of them for the JSON report.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::failure::JsonFailure;
use super::figures::{Scope, scope_figures};
use super::model::Outcome;
use crate::base::{Message, Path, SimTime, sort_by_rank};
use crate::report::{Breakdown, Flat};

const MOST_ROWS: usize = 300;
const MAIN_COLUMNS: [&str; 6] = ["rpo_max_s", "rpo_mean_s", "sent_bytes", "superseded_bytes", "bottleneck", "copies"];

pub(super) fn breakdowns(outcome: &Outcome) -> Vec<Breakdown> {
    let projects = outcome.design.projects();
    let protected = (0..projects.len()).filter(|index| projects[*index].is_protected());
    let mut breakdowns = vec![
        worst_first(
            [say!("By project", "按项目"), say!("Project", "项目")],
            Path::of("project"),
            protected.collect(),
            &|index| Scope::system(outcome, index),
            &|index| projects[index].name.0.clone(),
        ),
        worst_first(
            [say!("By table", "按表"), say!("Table", "表")],
            Path::of("project.table"),
            (0..outcome.workload.tables.len()).collect(),
            &|index| Scope::table(outcome, index),
            &|index| outcome.workload.table_name(&outcome.design, index),
        ),
    ];
    let streams = projects.len()..outcome.design.systems().len();
    if !streams.is_empty() {
        breakdowns.push(worst_first(
            [say!("By log stream", "按日志流"), say!("Log stream", "日志流")],
            Path::of("stream"),
            streams.collect(),
            &|index| Scope::system(outcome, index),
            &|index| outcome.design.system(index).name.clone(),
        ));
    }
    breakdowns
}

fn worst_first<'a>(
    [title, heading]: [Message; 2],
    list: Path,
    mut indices: Vec<usize>,
    part: &dyn Fn(usize) -> Scope<'a>,
    name: &dyn Fn(usize) -> String,
) -> Breakdown {
    sort_by_rank(&mut indices, |index| u64::MAX - part(*index).stats.sent.try_into().unwrap_or(u64::MAX));
    sort_by_rank(&mut indices, |index| u64::MAX - part(*index).stats.rpo.max.0);
    let (main, rest) =
        scope_figures().map(|figure| figure.name.to_owned()).partition(|name| MAIN_COLUMNS.contains(&name.as_str()));
    let rows = indices.iter().take(MOST_ROWS).map(|index| (Message::of(&name(*index)), part(*index).summary()));
    Breakdown { title, list, part: heading, columns: [main, rest], rows: rows.collect(), total: indices.len() }
}

impl Outcome {
    pub fn write_json<M: SerializeMap>(&self, report: &mut M) -> Result<(), M::Error> {
        let projects = self.design.projects().iter().enumerate().map(|(index, project)| {
            let table = |table: usize| JsonTable {
                name: &self.workload.tables[table].name,
                summary: Scope::table(self, table),
            };
            JsonProject {
                name: &project.name.0,
                unprotected: project.unprotected().map(|reason| reason.choice().word),
                rpo_goal_s: self.design.rpo_goal(index).map(SimTime::seconds),
                summary: project.is_protected().then(|| Scope::system(self, index)),
                tables: self.workload.projects[index].tables.clone().map(table).collect(),
            }
        });
        report.serialize_entry("projects", &projects.collect::<Vec<_>>())?;
        let streams = (self.design.projects().len()..self.design.systems().len()).map(|index| JsonStream {
            name: self.design.system(index).name,
            rpo_goal_s: self.design.rpo_goal(index).map(SimTime::seconds),
            summary: Scope::system(self, index),
        });
        report.serialize_entry("streams", &streams.collect::<Vec<_>>())?;
        report.serialize_entry("failures", &self.failures().iter().map(JsonFailure::new).collect::<Vec<_>>())?;
        let exports = super::import::queries().into_iter().filter(|query| query.sql.starts_with("SET"));
        let exports: serde_json::Map<_, _> = exports.map(|query| (query.id, query.sql.into())).collect();
        report.serialize_entry("export_queries", &exports)
    }
}

#[derive(Serialize)]
struct JsonProject<'a> {
    name: &'a str,
    unprotected: Option<&'static str>,
    rpo_goal_s: Option<f64>,
    summary: Option<Scope<'a>>,
    tables: Vec<JsonTable<'a>>,
}

#[derive(Serialize)]
struct JsonStream<'a> {
    name: &'a str,
    rpo_goal_s: Option<f64>,
    summary: Scope<'a>,
}

#[derive(Serialize)]
struct JsonTable<'a> {
    name: &'a str,
    summary: Scope<'a>,
}

impl Serialize for Scope<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Flat(&self.summary()).serialize(serializer)
    }
}
