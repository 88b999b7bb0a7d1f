//! Imports a system from its traces, and fills in from Kubernetes manifests what traces do not show.
//!
//! ```text
//! files ─┬→ spans ─→ traces ─→ draft ─→ merge ─┬→ scenario
//!        └→ manifests ─────────────────────────┘
//! ```

mod draft;
mod files;
mod kept;
mod manifests;
mod merge;
mod spans;
mod traces;

use serde::{Deserialize, Serialize};

use self::files::Files;
use super::design::Design;
use crate::base::{Problem, Script, Share, Text, excerpt};
use crate::import::{Claim, ImportJob, Imported, Sample, Source, read_target};
use crate::scenario::Document;

/// What only the user knows about traces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraceOptions {
    /// The share of requests that were traced, as the user typed it. It overrides what the spans state.
    pub sampling: Option<String>,
}

impl TraceOptions {
    fn share(&self) -> Result<Option<f64>, Problem> {
        let Some(text) = self.sampling.as_deref().map(str::trim).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        Share::parse(text).ok().filter(|share| share.0 > 0.0).map(|share| Some(share.0)).ok_or_else(|| {
            problem!("“{text}” is not a sampling rate.", "“{text}”不是有效的采样率。", text = excerpt(text)).hint(say!(
                "Give the share of requests that were traced, above 0% and at most 100%. For example: 10%.",
                "请填写被采样的请求所占的比例，须大于 0% 且不超过 100%，例如 10%。"
            ))
        })
    }
}

pub(crate) const FORMATS: Text = Text(
    "traces as OTLP JSON, Jaeger JSON or Zipkin v2 JSON; Kubernetes manifests as YAML or JSON",
    "OTLP JSON、Jaeger JSON 或 Zipkin v2 JSON 格式的链路数据；YAML 或 JSON 格式的 Kubernetes 清单",
);

pub(crate) fn claim(sample: &Sample) -> Claim {
    if files::is_known(sample.source) { Claim::Sure } else { Claim::No }
}

/// Traces of another system than that of `into` go into `blank`.
pub(crate) fn start(
    sources: Vec<Source>,
    mut into: Document,
    blank: Document,
    options: &TraceOptions,
) -> Result<ImportJob, Problem> {
    let (sampling, files) = (options.share()?, Files::sort(&sources)?);
    read_target(&into, |_| Ok(()))?;
    Ok(Script::new(move |pace| async move {
        let mut imported = Imported { has_traces: !files.traces.is_empty(), ..Imported::default() };
        // Manifests are small, so a fault in one shows before the long read of the traces.
        let cluster = manifests::read(files.manifests)?;
        if imported.has_traces {
            let draft = traces::infer(files.traces, sampling, &pace, &mut imported).await?;
            into = merge::apply(draft, into, blank, &mut imported)?;
        }
        if let Some(cluster) = cluster {
            into = cluster.fill(&into, &mut imported)?;
        }
        imported.notes.extend(files.note);
        if let Err(problem) = into.parse().and_then(|root| Design::read(&root)) {
            let cause = problem!("The imported scenario could not be run.", "导入后的场景无法运行。");
            return Err(cause.hint(Problem { line: None, ..into.place(problem) }.sentence()));
        }
        Ok((into, imported))
    }))
}
