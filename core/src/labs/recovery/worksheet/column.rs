//! The worksheet's columns, and what a row shows in each.

use super::WorksheetRow;
use super::tested::{self, TestedFailure};
use crate::base::{Lower, Message, SimTime, Text, list};
use crate::labs::recovery::trials::{self, Impact};
use crate::report::{Unit, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum WorksheetColumn {
    Verdict,
    Component,
    Failure,
    Likelihood,
    Detection,
    TimeToDetect,
    Recovery,
    TimeToRecover,
    Failed,
    Lost,
    Duplicated,
    DeadLetters,
    Diagnostics,
    HalfDone,
    Harm,
    Clients,
    SinglePoint,
    Mitigation,
}

use WorksheetColumn::*;

impl WorksheetColumn {
    /// In the order of the exports. Programs read those by position, so a new column goes last.
    #[rustfmt::skip]
    pub(super) const ALL: [Self; 18] = [
        Verdict, Component, Failure, Likelihood, Detection, TimeToDetect, Recovery, TimeToRecover, Failed, Lost, Duplicated,
        DeadLetters, Diagnostics, HalfDone, Harm, Clients, SinglePoint, Mitigation,
    ];

    pub fn heading(self) -> Text {
        match self {
            Verdict => Text("Verdict", "结论"),
            Component => Text("Component", "组件"),
            Failure => Text("Failure", "故障"),
            Likelihood => Text("Likelihood", "可能性"),
            Detection => Text("Detection", "故障检测"),
            TimeToDetect => Text("Time to detect", "检测耗时"),
            Recovery => Text("Recovery", "故障恢复"),
            TimeToRecover => Text("Time to recover", "恢复耗时"),
            Failed => Text("Failed", "失败"),
            Lost => Text("Lost", "丢失"),
            Duplicated => Text("Duplicated", "重复"),
            DeadLetters => Text("Dead letters", "死信"),
            Diagnostics => Text("Diagnostics", "故障定位"),
            HalfDone => Text("Partial writes", "部分写入"),
            Harm => Text("Harm", "影响程度"),
            Clients => Text("Affected clients", "受影响的客户端"),
            SinglePoint => Text("Single point of failure", "单点故障"),
            Mitigation => Text("Tested mitigation", "经模拟验证的缓解措施"),
        }
    }

    /// The heading over cells that hold bare numbers.
    pub(super) fn bare_heading(self) -> Message {
        match self {
            TimeToDetect | TimeToRecover => say!("{heading} (s)", "{heading}（秒）", heading = self.heading()),
            _ => Message::of(&self.heading()),
        }
    }
}

enum CellValue {
    Words(Message),
    Time(Option<SimTime>),
    Count(u64),
    Share(Option<f64>),
}

impl WorksheetRow {
    pub fn cell(&self, column: WorksheetColumn) -> Message {
        match self.content(column) {
            CellValue::Words(words) => words,
            CellValue::Time(time) => Unit::Seconds.show(&Value::from(time)),
            CellValue::Count(count) => Message::of(&count),
            CellValue::Share(share) => share.map_or(Message::of("–"), trials::Harm::show),
        }
    }

    /// Times are in seconds and counts have no separators, so that a spreadsheet can sort them.
    pub(super) fn bare_cell(&self, column: WorksheetColumn) -> Message {
        match self.content(column) {
            CellValue::Words(words) => words,
            CellValue::Time(time) => Message::of(&time.map(|time| time.seconds().to_string()).unwrap_or_default()),
            CellValue::Count(count) => Message::of(&count.to_string()),
            CellValue::Share(share) => Message::of(&share.map(|share| format!("{share:.4}")).unwrap_or_default()),
        }
    }

    /// The counts that are not zero, in one phrase.
    pub fn counts(&self) -> Message {
        let phrase = |column: WorksheetColumn| match self.content(column) {
            CellValue::Count(count @ 1..) => {
                Some(say!("{heading}: {count}", "{heading} {count}", heading = column.heading(), count))
            }
            _ => None,
        };
        list([Failed, Lost, Duplicated, HalfDone, DeadLetters].into_iter().filter_map(phrase))
    }

    fn detection(&self) -> Message {
        let (seen, unseen): (Vec<_>, Vec<_>) = self.by_kind().into_iter().partition(|it| it.detect.is_some());
        let source = seen.iter().max_by_key(|it| it.detect).map_or(&self.worst().detection, |it| &it.detection);
        match seen.is_empty() || unseen.is_empty() {
            true => source.clone(),
            false => {
                let labels = list(unseen.iter().map(|it| Lower(it.mode.label())));
                say!("{source}; no alarm for: {labels}", "{source}；以下故障无告警：{labels}", source, labels)
            }
        }
    }

    fn content(&self, column: WorksheetColumn) -> CellValue {
        let (label, worst) = (|label: Text| CellValue::Words(Message::of(&label)), self.worst());
        let most = |read: fn(&Impact) -> u64| {
            CellValue::Count(self.failures.iter().map(|it| read(&it.counts)).max().unwrap_or(0))
        };
        let longest =
            |read: fn(&TestedFailure) -> Option<SimTime>| CellValue::Time(self.failures.iter().filter_map(read).max());
        match column {
            Verdict if !self.is_proven() && self.verdict() != tested::Verdict::NotProven => CellValue::Words(say!(
                "{verdict} (not proven)",
                "{verdict}（未经证实）",
                verdict = self.verdict().choice().label
            )),
            Verdict => label(self.verdict().choice().label),
            Component => CellValue::Words(Message::of(&worst.mode.target)),
            Failure => {
                let labels = self.by_kind().into_iter().map(|failure| failure.mode.label());
                let labels = labels
                    .enumerate()
                    .map(|(place, it)| if place == 0 { Message::of(&it) } else { Message::of(&Lower(it)) });
                CellValue::Words(list(labels))
            }
            Likelihood => label(worst.likelihood.map_or(Text("–", "–"), |likelihood| likelihood.choice().label)),
            Detection => CellValue::Words(self.detection()),
            TimeToDetect => longest(|it| it.detect),
            Recovery => CellValue::Words(worst.recovery.clone()),
            TimeToRecover if self.failures.iter().any(|it| it.recover.is_none()) => CellValue::Time(None),
            TimeToRecover => longest(|it| it.recover),
            Failed => most(|it| it.failed),
            Lost => most(|it| it.lost),
            Duplicated => most(|it| it.duplicated),
            DeadLetters => most(|it| it.dead_lettered),
            Diagnostics => CellValue::Words(worst.diagnostics.clone()),
            HalfDone => most(|it| it.half_done),
            Harm => CellValue::Share(worst.harm.as_ref().map(|harm| harm.weighted)),
            Clients => CellValue::Words(list(worst.clients().iter().map(|(name, share)| {
                say!("{name} ({share})", "{name}（{share}）", name, share = trials::Harm::show(*share))
            }))),
            SinglePoint => label(if self.is_single_point() { Text("yes", "是") } else { Text("", "") }),
            Mitigation => CellValue::Words(self.mitigation.as_ref().map(|it| it.sentence.clone()).unwrap_or_default()),
        }
    }
}
