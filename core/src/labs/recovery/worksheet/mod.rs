//! The failure mode worksheet: each fault that applies, in each component and zone, as a run of its own.
//!
//! It is filled in two rounds, each of which a front end can share among its cores: `Worksheet::test` for the failures,
//! and then `Mitigation::find` for the worst rows.

mod column;
mod export;
mod headroom;
mod mitigation;
mod remedies;
mod row;
mod single_point;
mod strain;
mod tested;

pub use column::WorksheetColumn;
pub use mitigation::{Mitigation, RowToMitigate};
pub use row::WorksheetRow;
use serde::{Deserialize, Serialize};

use self::headroom::Headroom;
use self::mitigation::Unaided;
use self::tested::TestedFailure;
use super::scenario::Likelihood;
use super::trials::{FailureMode, Portion, Trials};
use crate::base::{Few, Message, Path, Script, Stress, list, sort_by_rank};
use crate::scenario::{Choice, Document, Node};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Worksheet {
    title: Option<String>,
    /// Why the rows, or some of them, are no proof.
    pub doubt: Option<Message>,
    /// How the rows were made.
    pub method: Message,
    /// Worst first, by the likelihoods when the worksheet was filled. Rating a row later does not reorder the rows.
    pub rows: Vec<WorksheetRow>,
}

fn method(trials: &Trials) -> Message {
    let of_bursts = (!trials.peaks.is_empty()).then(|| {
        say!(
            "Each failure is also started later, in the middle of a burst, and the worst of each figure counts.",
            "每种故障还会推迟到突发流量的中途另行注入，各项指标取最差值。"
        )
    });
    let method = say!(
        "Each failure is injected alone, from {from} to {until}, in place of the scenario's own faults and events. Harm is the share of each client's requests that fail or are answered too late, averaged by business weight. 100% is a full outage for as long as the fault lasts. A longer outage gives more, and so does a lost write, which counts as ten failed requests. Counts show what the fault adds to a run with no fault, in which {failed} requests fail. A row with several failures shows the worst of each figure.",
        "每种故障单独注入，从 {from}持续到 {until}，取代场景原有的故障和事件。影响程度是各客户端失败或应答过慢的请求所占的比例，按业务权重取平均。100% 相当于故障期间全部中断；中断时间更长或丢失写入时会超过 100%，丢失一次写入按十个失败请求计。表中数量均已扣除无故障时的水平（无故障时有 {failed} 个请求失败）。一行包含多种故障时，各项指标均取最差值。",
        from = trials.window.start,
        until = trials.window.end,
        failed = trials.healthy.failed(),
    );
    of_bursts.into_iter().fold(method, Message::then)
}

impl Worksheet {
    pub const LIKELIHOODS: &[Choice] = Likelihood::CHOICES;
    /// So many of the worst rows get a mitigation, and as many further single points of failure.
    pub const WORST: usize = 10;

    /// Runs a portion of the failures.
    pub fn test(document: &Document, portion: Portion) -> Script<Self> {
        Trials::script(document, async move |trials| {
            let (modes, mut rows) = (portion.of(FailureMode::all(trials.design())), Vec::new());
            trials.expect(modes.len());
            for mode in modes {
                rows.push(WorksheetRow { failures: vec![TestedFailure::new(trials, &mode).await], mitigation: None });
            }
            let mut worksheet = Self { title: None, doubt: trials.doubt(), method: method(trials), rows };
            worksheet.follow(&trials.root);
            Ok(worksheet)
        })
    }

    /// Ranks and merges the rows of all the portions.
    pub fn joined(mut portions: Vec<Self>) -> Self {
        let rows = portions.iter_mut().flat_map(|portion| std::mem::take(&mut portion.rows));
        let rows = WorksheetRow::merged(rows.flat_map(|row| row.failures).collect());
        let mut all = Self { rows, ..portions.pop().unwrap_or_default() };
        all.doubt = all.doubt.take().into_iter().chain(all.undecided()).reduce(Message::then);
        all
    }

    /// Sentences on the components and zones that may be single points of failure.
    fn undecided(&self) -> impl Iterator<Item = Message> {
        let names = |headroom: Headroom| {
            let failures = self.rows.iter().flat_map(|row| &row.failures);
            let undecided = failures.filter(|it| it.is_single_point.is_none() && it.headroom == headroom);
            Some(Few(undecided.map(|it| &it.mode.target).collect())).filter(|names| !names.0.is_empty())
        };
        let untested = names(Headroom::Enough).map(|names| {
            say!(
                "The runs cannot show whether these are single points of failure: {names}. Each fault must meet requests, and last longer than a failover.",
                "模拟无法判断以下组件或可用区是不是单点：{names}。故障期间必须有请求到达，且故障要比主备切换持续得更久。",
                names
            )
        });
        let close = names(Headroom::Unknown).map(|names| {
            say!(
                "The runs cannot show whether the rest of the system carries the highest load after a lasting loss of: {names}. Add capacity. Or set each client to its peak rate, and lengthen the run.",
                "模拟无法判断长时间失去以下组件或可用区后，剩余部分能否承担最高负载：{names}。请增加容量，或把各客户端设为峰值速率并延长模拟时长。",
                names
            )
        });
        untested.into_iter().chain(close)
    }

    /// The places of the rows that get a mitigation.
    fn to_mitigate(&self) -> Vec<usize> {
        let places = (0..self.rows.len()).filter(|place| self.rows[*place].is_harmful());
        let single_points = places.clone().skip(Self::WORST).filter(|place| self.rows[*place].is_single_point());
        places.take(Self::WORST).chain(single_points.take(Self::WORST)).collect()
    }

    pub fn worst_failures(&self) -> Vec<RowToMitigate> {
        let of_row = |place: usize| {
            let mut failures = self.rows[place].by_kind();
            sort_by_rank(&mut failures, |failure| u64::from(failure.headroom != Headroom::Lacking));
            failures.into_iter().map(Unaided::of)
        };
        let row = |place: usize| RowToMitigate {
            failures: of_row(place).collect(),
            others: (0..self.rows.len()).filter(|other| *other != place).flat_map(of_row).collect(),
        };
        self.to_mitigate().into_iter().map(row).collect()
    }

    /// Takes the mitigations of `worst_failures`, in the same order.
    pub fn mitigated(mut self, mitigations: Vec<Mitigation>) -> Self {
        for (place, mitigation) in self.to_mitigate().into_iter().zip(mitigations) {
            self.rows[place].mitigation = Some(mitigation);
        }
        self
    }

    pub fn single_points(&self) -> impl Iterator<Item = &WorksheetRow> {
        self.rows.iter().filter(|row| row.is_single_point())
    }

    /// The sentence that names the single points of failure.
    pub fn headline(&self) -> Message {
        let names: Vec<_> = self.single_points().map(|row| Stress(&row.worst().mode.target)).collect();
        let failures = self.rows.iter().flat_map(|row| &row.failures);
        let hanging = failures.filter(|it| single_point::is_downed_by_silence(it)).map(|it| Stress(&it.mode.target));
        let hanging: Vec<_> = hanging.collect();
        match names.len() {
            0 if self.doubt.is_some() => say!(
                "No single point of failure was found, but that is not proven.",
                "没有发现单点故障，但这一结论未经证实。"
            ),
            0 if !hanging.is_empty() => say!(
                "No crash of one instance or loss of one zone keeps a client down. But a client goes down if one of these has a frozen instance or is cut off: {names}.",
                "任何一个实例崩溃或可用区宕机，都不会使客户端持续中断。但以下组件的单个实例卡死或可用区被隔离时，客户端会中断：{names}。",
                names = list(&hanging)
            ),
            0 => say!(
                "There is no single point of failure: no loss of one instance or one zone keeps a client down.",
                "没有单点故障：失去任何一个实例或可用区，都不会使客户端持续中断。"
            ),
            _ => say!("Single points of failure: {names}.", "单点故障：{names}。", names = list(&names)),
        }
    }

    /// Takes the title and the user's likelihoods from the scenario.
    pub fn follow(&mut self, root: &Node) {
        self.title = root.get("title").and_then(Node::scalar).map(Into::into);
        for failure in self.rows.iter_mut().flat_map(|row| &mut row.failures) {
            failure.likelihood = failure.mode.likelihood(root);
        }
    }

    /// Whether a worksheet of one scenario holds for the other.
    pub fn holds_for(made_from: &Node, root: &Node) -> bool {
        let setting = |root: &Node, key| root.find(&Path::of(key)).and_then(Node::scalar).map(str::to_owned);
        let keys = made_from.entries().into_iter().chain(root.entries()).flatten().map(|entry| entry.0.as_str());
        let mut keys = keys.filter(|key| !["worksheet", "fault", "goal", "title", "recovery"].contains(key));
        let is_same_setting = |key| setting(made_from, key) == setting(root, key);
        keys.all(|key| made_from.get(key).zip(root.get(key)).is_some_and(|(a, b)| a.says_the_same(b)))
            && ["worksheet.from", "worksheet.lasts"].into_iter().all(is_same_setting)
    }
}
