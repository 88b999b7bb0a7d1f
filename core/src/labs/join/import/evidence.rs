//! Reads the files that describe a whole query: its event log or plan, and the definitions of its tables.

use super::{ddl, explain, spark};
use crate::base::{Message, Pace, Problem, encoding};
use crate::import::{Sample, Source};
use crate::labs::join::observed::{ObservedQuery, TableDefinition};

#[derive(Default)]
pub(super) struct Evidence {
    pub query: Option<ObservedQuery>,
    /// The name of the file that the query is from.
    pub query_file: String,
    pub tables: Vec<TableDefinition>,
}

pub(super) fn is_known(sample: &Sample) -> bool {
    spark::is_known(sample) || explain::is_known(&sample.text) || ddl::is_known(&sample.text)
}

impl Evidence {
    pub async fn read(
        mut sources: Vec<Source>,
        wanted: Option<u64>,
        pace: &Pace,
        notes: &mut Vec<Message>,
    ) -> Result<Self, Problem> {
        let mut evidence = Self::default();
        let logs: Vec<_> = sources.extract_if(.., |source| spark::is_known(&Sample::of(source))).collect();
        if let Some(first) = logs.first() {
            evidence.query_file = first.name.split('/').next().unwrap_or_default().into();
            evidence.query = Some(spark::read(logs, wanted, pace, notes).await?);
        }
        for source in sources {
            let (bytes, name) = (source.bytes()?, source.name);
            let blame = |problem: Problem| {
                Problem::new(say!("{name}: {problem}", "{name}：{problem}", name, problem = problem.sentence()))
            };
            let text = encoding::decode(&bytes).map_err(blame)?;
            if ddl::is_known(&text) {
                evidence.tables.extend(ddl::read(&text, notes).map_err(blame)?);
            }
            if explain::is_known(&text) {
                if evidence.query.replace(explain::read(&text, notes).map_err(blame)?).is_some() {
                    return Err(problem!("Import one plan or log at a time.", "请每次导入一份执行计划或日志。"));
                }
                evidence.query_file = name;
            }
        }
        Ok(evidence)
    }
}
