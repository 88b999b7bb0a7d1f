//! How much bandwidth compression or incremental copies would save. Neither is a setting that every system has, so
//! the plan gives the saving and offers no change.

use super::bandwidth::{self, FLOOR};
use super::trials::Trials;
use crate::base::{BitRate, Message, Share, Stress, Text};
use crate::labs::replication::scenario::{CopyKind, Project, Scenario};
use crate::report::Exhibit;

/// What is assumed where the scenario does not say.
const COMPRESSION: f64 = 2.0;
const CHANGED: Share = Share(0.1);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Savings {
    compresses: bool,
    is_incremental: bool,
}

impl Savings {
    pub fn apply(self, scenario: &mut Scenario) {
        let ratios = scenario.project.iter_mut().map(|project| &mut project.compression);
        let ratios = ratios.chain(scenario.stream.iter_mut().map(|stream| &mut stream.compression));
        ratios.filter(|ratio| self.compresses && **ratio == 1.0).for_each(|ratio| *ratio = COMPRESSION);
        for project in scenario.project.iter_mut().filter(|project| self.is_incremental && project.is_maxcompute()) {
            project.changed_share = project.changed_share.or(lacks_changes(project).then_some(CHANGED));
            project.copy = CopyKind::Incremental;
        }
    }
}

fn lacks_changes(project: &Project) -> bool {
    let mut written = project.table.iter().filter(|table| table.writes.is_some());
    let is_unknown =
        project.imported_as.is_some() || written.any(|table| table.changed.is_none() && table.growth.is_none());
    project.changed_share.is_none() && is_unknown
}

pub(super) async fn advice(trials: &mut Trials<'_>, least: BitRate) -> Option<Exhibit> {
    let design = &trials.design;
    let whole = || design.projects().iter().filter(|project| project.is_protected() && project.is_maxcompute());
    let can_compress = design.systems().any(|system| system.is_protected && system.compression == 1.0);
    let (has_whole, is_assumed) = (whole().next().is_some(), whole().any(lacks_changes));
    let measures = [
        (can_compress, [true, false], say!("Compression", "压缩")),
        (has_whole, [false, true], say!("Incremental copies", "增量复制")),
        (can_compress && has_whole, [true, true], say!("Both together", "两者并用")),
    ];
    let own = trials.own_settings();
    let before = bandwidth::roughly(trials, &own, |result| result.holds).await.filter(|_| least > FLOOR)?;
    let mut sentence = None::<Message>;
    for (_, [compresses, is_incremental], measure) in measures.into_iter().filter(|measure| measure.0) {
        trials.variant.savings = Savings { compresses, is_incremental };
        let after = bandwidth::roughly(trials, &own, |result| result.holds).await;
        trials.variant.savings = Savings::default();
        let saved = Share((100.0 - 100.0 * after.unwrap_or(before).0 as f64 / before.0 as f64).round() / 100.0);
        let result = match after.filter(|_| saved.0 >= 0.02) {
            Some(after) => say!(
                "{measure} would lower the minimum bandwidth to about {after}, which saves {saved}.",
                "{measure}可把最低带宽降到约 {after}，节省 {saved}。",
                measure,
                after = Stress(after),
                saved = Share(saved.0.min(0.99))
            ),
            None => say!("{measure} would not lower the minimum bandwidth.", "{measure}不能降低最低带宽。", measure),
        };
        sentence = Some(sentence.map_or(result.clone(), |sentence| sentence.then(result)));
    }
    let notes = [
        can_compress.then(|| {
            say!(
                "This assumes a compression ratio of 2 for systems that are not compressed yet. Measure your own ratio.",
                "这里假定尚未压缩的系统压缩比为 2，请以实测为准。"
            )
        }),
        is_assumed.then(|| {
            say!(
                "A write is assumed to change {share} of its table or partition, unless the scenario says how much.",
                "场景未注明变化量时，假定每次写入改变表或分区的 {share}。",
                share = CHANGED
            )
        }),
        has_whole.then(|| {
            say!(
                "MaxCompute cannot copy incrementally, so that saving would need smaller partitions or another tool.",
                "MaxCompute 不支持增量复制，要达到同样效果，须改用更小的分区或其他工具。"
            )
        }),
    ];
    let sentence = notes.into_iter().flatten().fold(sentence?, Message::then);
    Some(Exhibit::new("savings", Text("Sending less", "减少传输量"), sentence))
}
