//! A row of the worksheet: the failures of one component or zone that have the same outcome.

use serde::{Deserialize, Serialize};

use super::mitigation::Mitigation;
use super::tested::{TestedFailure, Verdict};
use crate::base::{Path, sort_by_rank};
use crate::report::Severity;
use crate::scenario::{Node, Patch};

/// Harms that differ by less than this share count as the same outcome.
const SAME_HARM: f64 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorksheetRow {
    /// Worst first. The row shows the worst of each of their figures.
    pub failures: Vec<TestedFailure>,
    pub mitigation: Option<Mitigation>,
}

impl WorksheetRow {
    /// Merges failures into rows, worst first.
    pub(super) fn merged(mut failures: Vec<TestedFailure>) -> Vec<Self> {
        failures.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let mut rows: Vec<Self> = Vec::new();
        for failure in failures {
            match rows.iter_mut().find(|row| row.has_outcome_of(&failure)) {
                Some(row) => row.failures.push(failure),
                None => rows.push(Self { failures: vec![failure], mitigation: None }),
            }
        }
        rows
    }

    fn has_outcome_of(&self, other: &TestedFailure) -> bool {
        let worst = self.worst();
        // Requests fail until the fault ends, whether or not an alarm sounds or a write is left behind.
        let course = |verdict| match verdict {
            Verdict::HalfDone | Verdict::Undetected => Verdict::Recovers,
            other => other,
        };
        let traits = |it: &TestedFailure| (course(it.verdict), it.likelihood, it.clients().len());
        worst.mode.target == other.mode.target
            && traits(worst) == traits(other)
            && worst.clients().iter().all(|(name, _)| other.clients().iter().any(|client| client.0 == *name))
            && other.weighted_harm() >= (1.0 - SAME_HARM) * worst.weighted_harm() - 0.01
    }

    pub(super) fn worst(&self) -> &TestedFailure {
        &self.failures[0]
    }

    pub(super) fn verdict(&self) -> Verdict {
        self.failures.iter().map(|failure| failure.verdict).fold(Verdict::Tolerated, Verdict::min)
    }

    pub(super) fn is_proven(&self) -> bool {
        self.failures.iter().all(|failure| failure.is_proven)
    }

    /// The failures in the order of their kinds, in which a crash comes first.
    pub fn by_kind(&self) -> Vec<&TestedFailure> {
        let mut failures: Vec<_> = self.failures.iter().collect();
        sort_by_rank(&mut failures, |failure| 2 * failure.mode.kind as u64 + u64::from(!failure.mode.is_one_instance));
        failures
    }

    pub fn is_single_point(&self) -> bool {
        self.failures.iter().any(|failure| failure.is_single_point == Some(true))
    }

    pub(super) fn is_harmful(&self) -> bool {
        self.worst().weighted_harm() > 0.0 || self.is_single_point()
    }

    pub fn severity(&self) -> Option<Severity> {
        match self.verdict() {
            Verdict::Tolerated => None,
            Verdict::Slowed | Verdict::Recovers if self.is_proven() => Some(Severity::Info),
            Verdict::Runaway | Verdict::LosesData | Verdict::StaysDown | Verdict::Duplicates => Some(Severity::Error),
            _ => Some(Severity::Warning),
        }
    }

    pub fn likelihood(&self) -> &'static str {
        self.worst().likelihood.map_or("", |likelihood| likelihood.choice().word)
    }

    /// The changes that give the row's failures a likelihood, or with an empty word take it away.
    pub fn rated(&self, root: &Node, word: &str) -> Vec<Patch> {
        let list = Path::of("worksheet.rating");
        let modes = self.failures.iter().map(|failure| &failure.mode);
        let mut old: Vec<_> = modes.clone().filter_map(|mode| Some(mode.rating(root)?.0)).collect();
        sort_by_rank(&mut old, |index| u64::MAX - *index as u64);
        let kept = root.find(&list).and_then(Node::items).map_or(0, <[_]>::len) - old.len();
        let new = (kept..).zip(modes).filter(|_| !word.is_empty()).map(|(index, mode)| {
            let (target, kind) = (toml_edit::Value::from(&mode.target), mode.kind.choice().word);
            let extent = if mode.is_one_instance { ", one_instance = true" } else { "" };
            let rating = format!("{{ target = {target}, kind = \"{kind}\"{extent}, likelihood = \"{word}\" }}");
            Patch::set(list.join(index), rating)
        });
        old.into_iter().map(|index| Patch::remove(list.join(index))).chain(new).collect()
    }
}
