//! The list of labs. A new lab is added here, and to the importers if it has one.

use serde::{Deserialize, Serialize};

use crate::base::{Path, Problem, Text, excerpt};
use crate::lab::{Example, Metadata, Topic};
use crate::labs::{join, recovery, replication};
use crate::report::Figure;
use crate::scenario::{Field, Node, Schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lab {
    Replication,
    Join,
    Recovery,
}

/// Evaluates `$body` with `$model` as the lab's type. Only what the body uses is linked, which a table of functions
/// would not allow.
macro_rules! with_model {
    ($lab:expr, $model:ident => $body:expr) => {
        match $lab {
            $crate::catalog::Lab::Replication => {
                use $crate::labs::replication::ReplicationLab as $model;
                $body
            }
            $crate::catalog::Lab::Join => {
                use $crate::labs::join::JoinLab as $model;
                $body
            }
            $crate::catalog::Lab::Recovery => {
                use $crate::labs::recovery::RecoveryLab as $model;
                $body
            }
        }
    };
}

pub(crate) use with_model;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scene {
    Replication(replication::Sites),
    Join(Box<join::JoinScene>),
    Recovery(Box<recovery::RecoveryScene>),
}

impl From<replication::Sites> for Scene {
    fn from(scene: replication::Sites) -> Self {
        Self::Replication(scene)
    }
}

impl From<join::JoinScene> for Scene {
    fn from(scene: join::JoinScene) -> Self {
        Self::Join(Box::new(scene))
    }
}

impl From<recovery::RecoveryScene> for Scene {
    fn from(scene: recovery::RecoveryScene) -> Self {
        Self::Recovery(Box::new(scene))
    }
}

impl Lab {
    pub const ALL: [Self; 3] = [Self::Replication, Self::Join, Self::Recovery];

    pub fn kind(self) -> &'static str {
        with_model!(self, M => M::KIND)
    }

    pub fn name(self) -> Text {
        with_model!(self, M => M::NAME)
    }

    pub fn fields(self) -> &'static [Field] {
        with_model!(self, M => M::FIELDS)
    }

    pub(super) fn schema(self) -> Schema {
        with_model!(self, M => M::SCHEMA)
    }

    pub fn blank(self) -> &'static str {
        with_model!(self, M => M::BLANK)
    }

    pub fn examples(self) -> &'static [Example] {
        with_model!(self, M => M::EXAMPLES)
    }

    pub fn topics(self) -> &'static [Topic] {
        with_model!(self, M => M::TOPICS)
    }

    pub fn figures(self) -> &'static [Figure] {
        with_model!(self, M => M::FIGURES)
    }

    pub fn planned_figures(self) -> &'static [Figure] {
        with_model!(self, M => M::PLANNED_FIGURES)
    }

    pub(super) fn compared_figures(self) -> &'static [&'static str] {
        with_model!(self, M => M::COMPARED_FIGURES)
    }

    pub fn usual_goal(self) -> Path {
        Path::of(with_model!(self, M => M::USUAL_GOAL))
    }

    /// The field that limits a figure, if there is one besides the goal's bounds.
    pub(crate) fn own_goal(self, figure: &Figure) -> Option<Path> {
        (with_model!(self, M => M::USUAL_GOAL_FIGURE) == Some(figure.name)).then(|| self.usual_goal())
    }

    pub fn is_random(self, root: &Node) -> bool {
        with_model!(self, M => M::is_random(root))
    }

    pub(crate) fn named(kind: Option<&str>) -> Result<Self, Problem> {
        Self::ALL.into_iter().find(|lab| Some(lab.kind()) == kind).ok_or_else(|| {
            if kind == Some("lesson") {
                let hint = say!(
                    "Open it with Import on the page, or give it to: drillboard guide",
                    "请在页面上用“导入”打开，或交给命令：drillboard guide"
                );
                return problem!("This is a lesson, not a scenario.", "这是课程文件，不是场景。")
                    .hint(hint)
                    .within("kind");
            }
            let cause = match kind {
                Some(kind) => say!("There is no lab “{kind}”.", "没有“{kind}”这个实验室。", kind = excerpt(kind)),
                None => say!("The file does not state its kind.", "文件没有注明类型（kind）。"),
            };
            Problem::new(cause).suggest(kind.unwrap_or_default(), Self::ALL.map(Self::kind)).within("kind")
        })
    }
}
