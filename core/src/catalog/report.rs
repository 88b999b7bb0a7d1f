//! The result of a run in any lab.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};

use super::{Lab, Scene, Variants};
use crate::base::Lang;
use crate::lab::{Model, Question};
use crate::labs::join::JoinLab;
use crate::labs::recovery::RecoveryLab;
use crate::labs::replication::ReplicationLab;
use crate::report::chart::Timeline;
use crate::report::{Appendix, Assessment, Breakdown, Flat, JsonFinding, Status};

/// The version of the JSON report, which is apart from that of scenario files.
const FORMAT: u32 = 1;

/// The result of a run.
pub struct Report {
    pub(crate) overview: Overview,
    pub(crate) title: Option<String>,
    pub(crate) seed: u64,
    /// None if the run left them out.
    pub(super) variants: Option<Arc<Variants>>,
    /// The lab's [`Model::Outcome`], kept to answer further questions.
    pub(super) outcome: Box<dyn Any + Send + Sync>,
}

/// The part of a report that a front end shows. Its size is bounded, whatever the size of the scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub lab: Lab,
    pub assessment: Assessment,
    pub timeline: Timeline,
    pub breakdowns: Vec<Breakdown>,
    pub scene: Scene,
}

impl Deref for Overview {
    type Target = Assessment;

    fn deref(&self) -> &Assessment {
        &self.assessment
    }
}

impl Report {
    /// False if the scenario states a goal that the run misses or cannot prove.
    pub fn goals_hold(&self) -> bool {
        self.overview.status.holds()
    }

    /// The report as JSON, with its sentences in one language.
    pub fn to_json(&self, lang: Lang) -> String {
        JsonReport::<()> { report: self, lang, appendix: None }.pretty()
    }
}

#[doc(hidden)]
impl Report {
    pub fn overview(&self) -> &Overview {
        &self.overview
    }

    pub fn variants(&self) -> Option<&Variants> {
        self.variants.as_deref()
    }

    pub fn ask<Q: Question>(&self, question: &Q) -> Option<Q::Answer> {
        question.answer(&*self.outcome)
    }

    pub fn to_json_with<A: Appendix>(&self, lang: Lang, appendix: &A) -> String {
        JsonReport { report: self, lang, appendix: Some((A::KEY, appendix.json(lang))) }.pretty()
    }

    /// `M` must be the report's own lab.
    pub(crate) fn outcome<M: Model>(&self) -> &M::Outcome {
        self.outcome.downcast_ref().expect("a report holds the outcome of its lab")
    }
}

struct JsonReport<'a, T> {
    report: &'a Report,
    lang: Lang,
    appendix: Option<(&'a str, T)>,
}

impl<T: Serialize> JsonReport<'_, T> {
    fn pretty(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data")
    }
}

impl<T: Serialize> Serialize for JsonReport<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (report @ Report { overview, title, seed, .. }, lang) = (self.report, self.lang);
        let findings: Vec<_> = overview.findings.iter().map(|finding| JsonFinding::new(finding, lang)).collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", &FORMAT)?;
        map.serialize_entry("kind", overview.lab.kind())?;
        map.serialize_entry("engine_version", env!("CARGO_PKG_VERSION"))?;
        map.serialize_entry("title", title)?;
        map.serialize_entry("seed", seed)?;
        map.serialize_entry("goal_met", &(overview.status != Status::NoGoal).then(|| report.goals_hold()))?;
        map.serialize_entry("verdict", &overview.verdict.get(lang))?;
        map.serialize_entry("summary", &Flat(&overview.summary))?;
        map.serialize_entry("findings", &findings)?;
        match &overview.scene {
            Scene::Replication(scene) => {
                ReplicationLab::write_json(report.outcome::<ReplicationLab>(), scene, lang, &mut map)
            }
            Scene::Join(scene) => JoinLab::write_json(report.outcome::<JoinLab>(), scene, lang, &mut map),
            Scene::Recovery(scene) => RecoveryLab::write_json(report.outcome::<RecoveryLab>(), scene, lang, &mut map),
        }?;
        if let Some(variants) = report.variants() {
            if overview.lab == Lab::Recovery {
                map.serialize_entry("recoveries", &variants.recoveries.json(lang))?;
            }
            map.serialize_entry("options", &variants.options.json(lang))?;
        }
        if let Some((key, value)) = &self.appendix {
            map.serialize_entry(key, value)?;
        }
        map.end()
    }
}
