//! What a run has to say about a design.

use serde::{Deserialize, Serialize};

use crate::document::{Patch, Path};
use crate::lang::{Message, Text};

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
    /// The field behind it.
    pub path: Path,
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// What it does, as it would follow "Apply:".
    pub label: Message,
    pub changes: Vec<Patch>,
    /// Worked out by estimate, so the run must see it cure the finding, and break no goal, before offering it.
    pub(crate) needs_trial: bool,
}

impl Finding {
    pub(crate) fn new(code: &str, severity: Severity, path: Path, message: Message) -> Self {
        Self { code: code.into(), severity, message, path, fix: None }
    }

    /// Offers the changes, if there are any.
    pub(crate) fn fix(self, label: Message, changes: impl IntoIterator<Item = Patch>) -> Self {
        let changes: Vec<_> = changes.into_iter().collect();
        Self { fix: (!changes.is_empty()).then_some(Fix { label, changes, needs_trial: false }), ..self }
    }

    pub(crate) fn on_trial(self) -> Self {
        Self { fix: self.fix.map(|fix| Fix { needs_trial: true, ..fix }), ..self }
    }
}
