//! Shares the query's time among its stages.
//!
//! Streams cut a plan into fragments, which run at once in threads of their own. Within a fragment an operator's time
//! includes its inputs', so its own work is a difference. A stream's time is mostly waiting, for one of two reasons:
//!
//! ```text
//! hot DN    |wait|──────────── join ────────────|    the senders are not ready
//! other DN  |────────────── wait ──────────|join|    the senders are held up by the hot DN
//! ```
//!
//! Only the first delays the query, so a stream claims the wait of its fragment's busiest thread. That time goes to
//! the fragment under the stream, and the stream keeps the rest. Work that overlapped is scaled down to fit.

use std::collections::BTreeMap;

use super::plan::ThreadId;
use super::tree::Tree;
use crate::base::Message;

#[derive(Clone, Default)]
pub(super) struct Share {
    pub ms: f64,
    /// The slowest thread of each DN. The largest is `ms`.
    pub by_node: BTreeMap<Option<u32>, f64>,
    /// Before it was scaled to fit.
    claim_ms: f64,
}

/// One share for each operator. An operator that is not a stage has none of the time.
pub(super) fn share(tree: &Tree) -> Vec<Share> {
    let mut shares = vec![Share::default(); tree.places.len()];
    let fragments = fragments(tree);
    let mut claims = vec![0.0; shares.len()];
    for (&top, stages) in fragments.iter().rev() {
        if tree.operator(top).threads.is_empty() || tree.plan.nodes.is_empty() {
            claim_by_ranges(tree, stages, &claims, &mut shares);
        } else {
            claim_by_threads(tree, stages, &mut shares);
        }
        wait_for_the_rest(tree, stages, &mut shares);
        claims[top] = stages.iter().map(|stage| shares[*stage].claim_ms).sum();
    }
    let mut budgets = vec![tree.operator(0).longest_ms(); shares.len()];
    for (&top, stages) in &fragments {
        let scale = if claims[top] > budgets[top] { budgets[top] / claims[top] } else { 1.0 };
        for &stage in stages {
            let share = &mut shares[stage];
            share.ms = share.claim_ms * scale;
            share.by_node.values_mut().for_each(|ms| *ms *= scale);
            if is_stream(tree, stage) {
                // The adapter above the last stream is no stage, and converts what that stream received.
                if stage == tree.stages[0] {
                    share.ms = budgets[top];
                }
                for &input in tree.places[stage].inputs.iter().rev() {
                    budgets[input] = share.ms;
                    share.ms = (share.ms - claims[input]).max(0.0);
                }
            }
        }
    }
    shares
}

/// Names the join that lost most of a long time to scaling, because it may be the next to hold the query up.
pub(super) fn overlaps(tree: &Tree, shares: &[Share], wall_ms: f64) -> Option<Message> {
    let hidden_ms = |stage: &usize| shares[*stage].claim_ms - shares[*stage].ms;
    let joins = tree.stages.iter().filter(|stage| tree.operator(**stage).join().is_some());
    let join = joins.max_by(|a, b| hidden_ms(a).total_cmp(&hidden_ms(b)))?;
    (hidden_ms(join) > (wall_ms / 5.0).max(1000.0)).then(|| {
        say!(
            "The join of operator {id} worked for {seconds} s, partly at the same time as other operators. Only the part that delayed the query is counted.",
            "算子 {id} 的关联执行了 {seconds} 秒，其中一部分与其他算子同时进行。这里只计入拖慢查询的那部分时间。",
            id = tree.operator(*join).id.to_string(),
            seconds = (shares[*join].claim_ms / 1000.0) as u64
        )
    })
}

fn is_stream(tree: &Tree, stage: usize) -> bool {
    tree.operator(stage).stream().is_some()
}

/// The stages of each fragment, by its top stage. A stream belongs to the fragment that receives its rows.
fn fragments(tree: &Tree) -> BTreeMap<usize, Vec<usize>> {
    let mut tops: Vec<_> = (0..tree.places.len()).collect();
    let mut fragments = BTreeMap::<_, Vec<_>>::new();
    for &stage in &tree.stages {
        fragments.entry(tops[stage]).or_default().push(stage);
        if !is_stream(tree, stage) {
            tree.places[stage].inputs.iter().for_each(|input| tops[*input] = tops[stage]);
        }
    }
    fragments
}

fn claim_by_threads(tree: &Tree, stages: &[usize], shares: &mut [Share]) {
    let times = |stage: usize| tree.operator(stage).threads.iter().map(|thread| (thread.id, thread.ms));
    // The busiest thread is one that ends late and works much, so its weight is its whole time plus its work.
    let mut weights: BTreeMap<ThreadId, f64> = times(stages[0]).collect();
    for &stage in stages.iter().filter(|stage| !is_stream(tree, **stage)) {
        let mut own: BTreeMap<_, _> = times(stage).collect();
        for (thread, ms) in tree.places[stage].inputs.iter().flat_map(|input| times(*input)) {
            own.entry(thread).and_modify(|own| *own = (*own - ms).max(0.0));
        }
        let share = &mut shares[stage];
        for (thread, ms) in own {
            *weights.entry(thread).or_default() += ms;
            let slowest = share.by_node.entry(thread.node).or_default();
            *slowest = slowest.max(ms);
            share.claim_ms = share.claim_ms.max(ms);
        }
    }
    let busiest = weights.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|found| found.0);
    for &stream in stages.iter().filter(|stage| is_stream(tree, **stage)) {
        shares[stream].claim_ms = times(stream).find(|(id, _)| Some(*id) == busiest).map_or(0.0, |found| found.1);
    }
}

/// With only `[min,max]`, the busiest thread is taken to have waited least, but as long as the senders worked.
fn claim_by_ranges(tree: &Tree, stages: &[usize], claims: &[f64], shares: &mut [Share]) {
    // The time of that thread in each stage, with the stages under it.
    let mut busiest_ms = BTreeMap::new();
    for &stage in stages.iter().rev() {
        let (time, inputs) = (tree.operator(stage).time.unwrap_or_default(), tree.places[stage].inputs.iter());
        let (below_ms, own_ms) = if is_stream(tree, stage) {
            (0.0, inputs.map(|input| claims[*input]).sum::<f64>().clamp(time.min_ms, time.max_ms))
        } else {
            let below_ms: f64 = inputs.clone().map(|input| busiest_ms[input]).sum();
            let longest_below_ms: f64 = inputs.map(|input| tree.operator(*input).longest_ms()).sum();
            (below_ms, (time.max_ms - longest_below_ms).max(time.min_ms - below_ms).max(0.0))
        };
        shares[stage].claim_ms = own_ms;
        busiest_ms.insert(stage, below_ms + own_ms);
    }
    // The other threads waited longer because of the heaviest operator, unless it is far too light to be the cause.
    let rest_ms = (tree.operator(stages[0]).longest_ms() - busiest_ms[&stages[0]]).max(0.0);
    let workers = stages.iter().filter(|stage| !is_stream(tree, **stage));
    if let Some(&heaviest) = workers.max_by(|a, b| shares[**a].claim_ms.total_cmp(&shares[**b].claim_ms)) {
        shares[heaviest].claim_ms += rest_ms.min(2.0 * shares[heaviest].claim_ms);
    }
}

/// If the claims do not fill the time of the fragment's last thread, that thread waited longer for its streams.
fn wait_for_the_rest(tree: &Tree, stages: &[usize], shares: &mut [Share]) {
    let streams = || stages.iter().copied().filter(|stage| is_stream(tree, *stage));
    let room_ms = |stream: usize, shares: &[Share]| tree.operator(stream).longest_ms() - shares[stream].claim_ms;
    let claimed_ms: f64 = stages.iter().map(|stage| shares[*stage].claim_ms).sum();
    let rest_ms = tree.operator(stages[0]).longest_ms() - claimed_ms;
    let all_room_ms: f64 = streams().map(|stream| room_ms(stream, shares)).sum();
    if rest_ms > 0.0 && all_room_ms > 0.0 {
        for stream in streams() {
            shares[stream].claim_ms += room_ms(stream, shares) * (rest_ms / all_room_ms).min(1.0);
        }
    }
}
