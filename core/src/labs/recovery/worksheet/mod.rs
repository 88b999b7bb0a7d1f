//! The failure mode worksheet: each fault that applies, in each component and zone, as a run of its own.
//!
//! It is filled in two rounds, each of which a front end can share among its cores: `Worksheet::test` for the failures,
//! and then `Mitigation::find` for the worst rows.

mod column;
mod export;
mod mitigation;
mod remedies;
mod row;
mod tested;

pub use column::WorksheetColumn;
pub use mitigation::Mitigation;
pub use row::WorksheetRow;
use serde::{Deserialize, Serialize};

use self::tested::TestedFailure;
use super::scenario::Likelihood;
use super::trials::{FailureMode, Portion, Trials};
use crate::base::{Few, Message, Path, Script, Stress, list};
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

fn doubt(trials: &Trials) -> Option<Message> {
    let design = trials.design();
    let unconfirmed = design.lack_of_confirmation().map(|lack| {
        lack.then(say!(
            "Rows that depend on these settings are marked as not proven.",
            "依赖这些设置的行已标为未经证实。"
        ))
    });
    let unplaced: Vec<_> = design.unplaced().map(|component| &component.name).collect();
    let zones = match (design.scenario.zone.is_empty(), unplaced.is_empty()) {
        (true, _) => design.components.iter().any(|component| component.is_imported).then(|| {
            say!("No zones are given, so the loss of a zone is not tested.", "没有填写可用区，因此没有检验可用区故障。")
        }),
        (false, false) => Some(say!(
            "These components have no zone, so the rows for zone failures are not proven: {names}.",
            "以下组件没有指定可用区，因此可用区故障的各行未经证实：{names}。",
            names = Few(unplaced)
        )),
        (false, true) => None,
    };
    [trials.lack_of_baseline(), unconfirmed, zones].into_iter().flatten().reduce(Message::then)
}

fn method(trials: &Trials) -> Message {
    say!(
        "Each failure is injected alone, from {from} to {until}, in place of the scenario's own faults and events. Harm is the share of each client's requests that fail or are answered too late, averaged by business weight. 100% is a full outage for as long as the fault lasts. A longer outage gives more, and so does a lost write, which counts as ten failed requests. Counts show what the fault adds to a run with no fault, in which {failed} requests fail. A row with several failures shows the worst of each figure.",
        "每种故障单独注入，从 {from}持续到 {until}，取代场景原有的故障和事件。影响程度是各客户端失败或应答过慢的请求所占的比例，按业务权重取平均。100% 相当于故障期间全部中断；中断时间更长或丢失写入时会超过 100%，丢失一次写入按十个失败请求计。表中数量均已扣除无故障时的水平（无故障时有 {failed} 个请求失败）。一行包含多种故障时，各项指标均取最差值。",
        from = trials.window.start,
        until = trials.window.end,
        failed = trials.healthy.failed(),
    )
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
                let trial = trials.run(&mode, &[]).await;
                rows.push(WorksheetRow { failures: vec![TestedFailure::new(trials, mode, trial)], mitigation: None });
            }
            let mut worksheet = Self { title: None, doubt: doubt(trials), method: method(trials), rows };
            worksheet.follow(&trials.root);
            Ok(worksheet)
        })
    }

    /// Ranks and merges the rows of all the portions.
    pub fn joined(mut portions: Vec<Self>) -> Self {
        let rows = portions.iter_mut().flat_map(|portion| std::mem::take(&mut portion.rows));
        let rows = WorksheetRow::merged(rows.flat_map(|row| row.failures).collect());
        Self { rows, ..portions.pop().unwrap_or_default() }
    }

    /// The places of the rows that get a mitigation.
    fn to_mitigate(&self) -> Vec<usize> {
        let places = (0..self.rows.len()).filter(|place| self.rows[*place].is_harmful());
        let single_points = places.clone().skip(Self::WORST).filter(|place| self.rows[*place].is_single_point());
        places.take(Self::WORST).chain(single_points.take(Self::WORST)).collect()
    }

    /// The failures of each row that gets a mitigation, with their harm.
    pub fn worst_failures(&self) -> Vec<Vec<(FailureMode, f64)>> {
        let with_harm = |failure: &&TestedFailure| (failure.mode.clone(), failure.weighted_harm());
        let modes = |place: usize| self.rows[place].by_kind().iter().map(with_harm).collect();
        self.to_mitigate().into_iter().map(modes).collect()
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
        match names.len() {
            0 if self.doubt.is_some() => say!(
                "No single point of failure was found, but that is not proven.",
                "没有发现单点故障，但这一结论未经证实。"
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
