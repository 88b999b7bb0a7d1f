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

    /// Why it misses its goal, or why that is not proven.
    pub fn shortfall(&self) -> Option<&Message> {
        let run = self.result.as_ref().ok().filter(|run| !run.status.holds())?;
        let missed = run.findings.iter().find(|finding| finding.is_missed_goal());
        Some(&missed.or(run.findings.iter().find(|finding| finding.voids_proof))?.message)
    }
}
