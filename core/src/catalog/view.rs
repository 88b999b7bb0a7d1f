//! The views of a run that a lesson can show.

use serde::{Deserialize, Serialize};

use super::{Overview, Scene};
use crate::labs::join::JoinView;
use crate::labs::recovery::RecoveryView;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum View {
    Findings,
    Chart(String),
    /// The replication lab's picture.
    Sites,
    /// What a failure of the primary site loses.
    SiteFailure,
    Join(JoinView),
    Recovery(RecoveryView),
}

impl View {
    /// Its name in a lesson file.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Findings => "findings",
            Self::Chart(id) | Self::Join(JoinView::Bars(id)) => id,
            Self::Sites | Self::Join(JoinView::Landing) | Self::Recovery(RecoveryView::Diagram) => "picture",
            Self::SiteFailure => "failure",
            Self::Join(JoinView::Stages) => "stages",
            Self::Recovery(RecoveryView::Worksheet) => "worksheet",
            Self::Join(JoinView::Flows) => "flows",
            Self::Join(JoinView::Rows) => "rows",
            Self::Join(JoinView::KeyPath) => "trace",
            Self::Join(JoinView::Plan) => "plan",
            Self::Recovery(RecoveryView::Timeline) => "timeline",
            Self::Recovery(RecoveryView::Ledger) => "ledger",
        }
    }

    pub fn follows_time(&self) -> bool {
        matches!(
            self,
            Self::Chart(_) | Self::Sites | Self::Join(JoinView::Landing) | Self::Recovery(RecoveryView::Diagram)
        )
    }
}

impl Overview {
    pub(super) fn views(&self) -> Vec<View> {
        let own: Vec<_> = match &self.scene {
            Scene::Replication(_) => vec![View::Sites, View::SiteFailure],
            Scene::Join(scene) => scene.views().map(View::Join).collect(),
            Scene::Recovery(_) => {
                [RecoveryView::Diagram, RecoveryView::Timeline, RecoveryView::Ledger, RecoveryView::Worksheet]
                    .map(View::Recovery)
                    .into()
            }
        };
        let charts = self.timeline.charts.iter().map(|chart| View::Chart(chart.id.clone()));
        charts.chain(own).chain([View::Findings]).collect()
    }
}
