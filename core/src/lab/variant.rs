//! A design that is shown beside the present one: a saved option, a plan's advice or a named recovery.

use serde::{Deserialize, Serialize};

use crate::base::{Message, Problem};
use crate::report::Assessment;
use crate::scenario::{DesignChange, Patch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant<T = Assessment> {
    pub label: Message,
    pub source: VariantSource,
    /// The present design is this one or, for a recovery, includes it.
    pub is_on: bool,
    /// The changes that make it the present design. For a recovery that is on, they switch it off.
    pub switch: Vec<Patch>,
    /// How it differs from the present design. A recovery lists nothing here.
    pub differences: Vec<DesignChange>,
    /// Its run, or the reason why it cannot be run.
    pub result: Result<T, Problem>,
}

/// A variant that is still to be run, with the changes to run it under.
pub(crate) type Candidate = Variant<Vec<Patch>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VariantSource {
    Present,
    Option {
        name: String,
        is_complete: bool,
    },
    /// The plan's exhibit with this id.
    Advice(String),
    /// The system with every named recovery off.
    Unprotected,
    /// A named recovery, with the figure that it is meant to improve.
    Recovery(String),
}

impl Candidate {
    /// A whole design, given by how it differs from the present one.
    pub(crate) fn design(label: Message, source: VariantSource, changes: Result<Vec<DesignChange>, Problem>) -> Self {
        let differences = changes.clone().unwrap_or_default();
        let switch: Vec<_> = differences.iter().map(|change| change.patch.clone()).collect();
        let is_on = changes.is_ok() && switch.is_empty();
        Self { label, source, is_on, result: changes.map(|_| switch.clone()), switch, differences }
    }

    pub(crate) fn with_result(self, result: Result<Assessment, Problem>) -> Variant {
        let Self { label, source, is_on, switch, differences, .. } = self;
        Variant { label, source, is_on, switch, differences, result }
    }
}

impl Variant {
    pub fn improves(&self) -> Option<&str> {
        if let VariantSource::Recovery(figure) = &self.source { Some(figure) } else { None }
    }

    /// Its first few differences from the present design, in one line.
    pub fn description(&self) -> Message {
        const SHOWN: usize = 2;
        let is_relative = matches!(self.source, VariantSource::Option { is_complete: false, .. });
        let shown = self.differences.iter().take(SHOWN).map(DesignChange::brief);
        let shown = shown.reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next));
        let words = match (shown, self.differences.len().saturating_sub(SHOWN)) {
            (None, _) if self.is_on => return say!("The present design", "即当前方案"),
            (None, _) => return Message::default(),
            (Some(shown), 0) => shown,
            (Some(shown), more) => say!("{shown}; {more} more", "{shown}；另有 {more} 项", shown, more),
        };
        if is_relative {
            say!("The present design, with {words}", "当前方案，改动：{words}", words)
        } else {
            words
        }
    }

    /// Why it misses its goal, or why that is not proven.
    pub fn shortfall(&self) -> Option<&Message> {
        let run = self.result.as_ref().ok().filter(|run| !run.status.holds())?;
        let missed = run.findings.iter().find(|finding| finding.is_missed_goal());
        Some(&missed.or(run.findings.iter().find(|finding| finding.voids_proof))?.message)
    }
}
