//! How a run stands to its goal. It is all that a plan, a sweep or the trial of a fix needs of a run.

use serde::{Deserialize, Serialize};

use super::{Bound, Figure, Finding, Severity, Summary};
use crate::base::{Message, Text, sort_by_rank};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub status: Status,
    pub verdict: Message,
    /// The verdict's sentences, where it answers more than one question.
    pub answers: Vec<Answer>,
    pub summary: Summary,
    /// The figures that a longer run would only make worse.
    pub growing: Vec<String>,
    pub findings: Vec<Finding>,
}

impl Assessment {
    /// For a lab whose verdict is a few answers, and whose goal is only bounds.
    pub(crate) fn answering(
        answers: Vec<Answer>,
        summary: Summary,
        bounds: &[Bound],
        mut findings: Vec<Finding>,
    ) -> Self {
        findings.extend(bounds.iter().filter_map(|bound| bound.missed(&summary, &[])));
        let status = Status::of(!bounds.is_empty(), &findings);
        sort_by_rank(&mut findings, |finding| finding.severity as u64);
        let verdict = answers.iter().map(|answer| answer.sentence.clone()).reduce(Message::then).unwrap_or_default();
        Self { status, verdict, answers, summary, growing: Vec::new(), findings }
    }

    /// A figure's value, which says so if a longer run would make it worse.
    pub(crate) fn reading(&self, figure: &Figure) -> Message {
        let value = figure.unit.show(self.summary.of(figure));
        match self.growing.iter().any(|name| name == figure.name) {
            true => say!("{value} so far, and growing", "{value}，且仍在增长", value),
            false => value,
        }
    }

    /// Why the run misses its goal: the verdict, and the first errors or doubts that say more.
    pub(crate) fn obstacle(&self) -> Message {
        let errors = self.findings.iter().filter(|finding| {
            (finding.severity == Severity::Error && !finding.is_missed_goal())
                || (self.status == Status::NotProven && finding.voids_proof)
        });
        errors.take(2).fold(self.verdict.clone(), |words, finding| words.then(&finding.message))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The answer in a word or two.
    pub label: Message,
    /// How much the answer matters, if it is bad news.
    pub severity: Option<Severity>,
    pub sentence: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    NoGoal,
    Met,
    /// No goal is missed, but a finding says why the run is no proof.
    NotProven,
    Missed,
}

impl Status {
    pub(crate) fn of(has_goal: bool, findings: &[Finding]) -> Self {
        if !has_goal {
            Self::NoGoal
        } else if findings.iter().any(Finding::is_missed_goal) {
            Self::Missed
        } else if findings.iter().any(|finding| finding.voids_proof) {
            Self::NotProven
        } else {
            Self::Met
        }
    }

    /// Whether the run shows that every stated goal is met.
    pub fn holds(self) -> bool {
        matches!(self, Self::NoGoal | Self::Met)
    }

    /// Its name in JSON.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::NoGoal => "no-goal",
            Self::Met => "met",
            Self::NotProven => "not-proven",
            Self::Missed => "missed",
        }
    }

    pub fn label(self) -> Text {
        match self {
            Self::NoGoal => Text("No goal set", "未设目标"),
            Self::Met => Text("Goal met", "已达标"),
            Self::NotProven => Text("Not proven", "未经证实"),
            Self::Missed => Text("Goal missed", "未达标"),
        }
    }
}
