//! What a run has to say about a design.

use serde::{Deserialize, Serialize};

use super::{Assessment, Status};
use crate::base::{Message, Path, Text};
use crate::scenario::Patch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    pub fn label(self) -> Text {
        match self {
            Self::Error => Text("Error", "错误"),
            Self::Warning => Text("Warning", "警告"),
            Self::Info => Text("Note", "提示"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    pub severity: Severity,
    pub message: Message,
    /// The field that causes the finding.
    pub path: Path,
    pub fix: Option<Fix>,
    /// The run rests on a guess, or lacks what it needs to show that a goal is met.
    pub(crate) voids_proof: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// What it does, as it would follow "Apply:".
    pub label: Message,
    pub changes: Vec<Patch>,
}

impl Finding {
    pub(crate) fn new(code: &str, severity: Severity, path: Path, message: Message) -> Self {
        Self { code: code.into(), severity, message, path, fix: None, voids_proof: false }
    }

    /// Proposes the changes, if there are any. `Run` offers them only if their trial passes.
    pub(crate) fn fix(self, label: Message, changes: impl IntoIterator<Item = Patch>) -> Self {
        let changes: Vec<_> = changes.into_iter().collect();
        Self { fix: (!changes.is_empty()).then_some(Fix { label, changes }), ..self }
    }

    /// Marks a finding that leaves a stated goal not proven.
    pub(crate) fn unproven(self) -> Self {
        Self { voids_proof: true, ..self }
    }

    pub(crate) fn is_missed_goal(&self) -> bool {
        self.code.ends_with("-missed")
    }
}

impl Fix {
    /// The fix as it is offered, if its trial cured the finding and broke no goal. Its label says what it leaves.
    pub(crate) fn after_trial(self, finding: &Finding, now: &Assessment, tried: &Assessment) -> Option<Self> {
        let alike = |run: &Assessment| run.findings.iter().filter(|other| other.code == finding.code).count();
        let is_cured = alike(tried) < alike(now)
            && !tried.findings.iter().any(|other| other.code == finding.code && other.path == finding.path);
        if !is_cured || (now.status.holds() && !tried.status.holds()) {
            return None;
        }
        let is_new_error = |other: &Finding| {
            other.severity == Severity::Error && now.findings.iter().all(|known| known.code != other.code)
        };
        let label = self.label;
        let label = match tried.status {
            Status::Missed => say!("{label} (the goal is still missed)", "{label}（仍未达标）", label),
            _ if tried.findings.iter().any(is_new_error) => {
                say!("{label} (this leads to another error)", "{label}（会出现另一个错误）", label)
            }
            Status::NotProven => {
                say!("{label} (the goal is still not proven)", "{label}（是否达标仍未经证实）", label)
            }
            Status::Met | Status::NoGoal => label,
        };
        Some(Self { label, ..self })
    }
}
