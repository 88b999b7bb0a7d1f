//! How often an endpoint makes each of its calls, and which calls go together.

use std::collections::BTreeMap;

use super::Clusters;
use super::calls::Sample;
use crate::labs::recovery::import::spans::Outcome;

pub(super) const MOST_COUNT: u16 = 1000;
/// About so many requests decide which calls depend on each other.
const VOTERS: usize = 4000;
/// The longest list of counts. A call that is too rare for one row of it keeps a draw of its own.
const MOST_ROWS: usize = 200;

pub(super) struct Frequency {
    pub probability: f64,
    pub counts: Vec<u16>,
    /// Calls of one branch share their draws: whether they are made, and the place in `counts`.
    pub branch: Option<usize>,
}

pub(super) struct Frequencies {
    /// One for each slot. A slot that none of the requests used has a probability of 0.
    pub all: Vec<Frequency>,
    /// Some count was above the highest that a scenario allows.
    pub is_cut: bool,
}

/// `components` has the component that each slot calls.
pub(super) fn frequencies(samples: &[&Sample], components: &[usize]) -> Frequencies {
    let slots = components.len();
    let (mut made, mut rows, mut is_cut) = (vec![Vec::new(); slots], Vec::new(), false);
    // A batch stands for one of its messages, which makes its share of the calls. The fraction goes to the next.
    let mut due = vec![0.999_f64; slots];
    for (index, sample) in samples.iter().enumerate() {
        let messages = f64::from(sample.span.operation.messages);
        sample.calls.iter().for_each(|call| due[call.slot] += f64::from(call.messages) / messages);
        is_cut |= due.iter().any(|due| due.floor() > MOST_COUNT.into());
        let row: Vec<_> = due.iter().map(|due| MOST_COUNT.min(*due as u16)).collect();
        due.iter_mut().for_each(|due| *due = due.fract());
        made.iter_mut().zip(&row).filter(|(_, count)| **count > 0).for_each(|(made, count)| made.push([*count]));
        rows.extend((index % samples.len().div_ceil(VOTERS) == 0).then_some(row));
    }
    let alone = |counts: Vec<[u16; 1]>| {
        let probability = counts.len() as f64 / samples.len() as f64;
        Frequency { probability, counts: typical(counts).concat(), branch: None }
    };
    let mut all: Vec<_> = made.into_iter().map(alone).collect();
    let mut clusters = Clusters::new(slots);
    let varying: Vec<_> = (0..slots).filter(|slot| rows.iter().any(|row| row[*slot] != rows[0][*slot])).collect();
    for (place, a) in varying.iter().enumerate() {
        varying[..place].iter().filter(|b| are_related(&rows, *a, **b)).for_each(|b| clusters.join(*a, *b));
    }
    let mut by_component = BTreeMap::<usize, Vec<usize>>::new();
    varying.iter().for_each(|slot| by_component.entry(components[*slot]).or_default().push(*slot));
    let choices = exclusive_sets(&rows, &varying, &all).into_iter().chain(by_component.into_values()).chain([varying]);
    for set in choices {
        // A set that holds a known choice and some other calls has a steady sum too.
        let rest: Vec<_> = set.iter().copied().filter(|slot| clusters.is_alone(*slot)).collect();
        if has_steady_sum(&rows, &set, if rest.is_empty() { &set } else { &rest }) {
            set.iter().for_each(|slot| clusters.join(set[0], *slot));
        }
    }
    for (branch, members) in clusters.sets().into_iter().filter(|set| set.len() > 1).enumerate() {
        share_draws(&mut all, members, branch + 1, &rows);
    }
    Frequencies { all, is_cut }
}

/// A call that often fails is rarer among successful requests than among all. So the failed requests that got as far
/// as a call count toward its probability too. `counted` requests are in the probabilities already.
pub(super) fn count_failures(frequencies: &mut [Frequency], samples: &[Sample], counted: usize) {
    let failed: Vec<_> =
        samples.iter().filter(|it| it.span.outcome == Outcome::Failed && counted < samples.len()).collect();
    for (slot, frequency) in frequencies.iter_mut().enumerate() {
        if frequency.branch.is_none() && frequency.probability > 0.0 && frequency.probability < 1.0 {
            let made = failed.iter().filter(|sample| sample.calls.iter().any(|call| call.slot == slot)).count();
            let reached = failed.iter().filter(|sample| sample.calls.iter().any(|call| call.slot >= slot)).count();
            frequency.probability = (frequency.probability * counted as f64 + made as f64) / (counted + reached) as f64;
        }
    }
}

/// Sets of slots of which no request uses two.
fn exclusive_sets(rows: &[Vec<u16>], slots: &[usize], all: &[Frequency]) -> Vec<Vec<usize>> {
    let (mut slots, mut sets) = (slots.to_vec(), Vec::<Vec<usize>>::new());
    slots.sort_by(|a, b| all[*b].probability.total_cmp(&all[*a].probability));
    for slot in slots {
        let is_apart =
            |set: &&mut Vec<usize>| rows.iter().all(|row| row[slot] == 0 || set.iter().all(|it| row[*it] == 0));
        match sets.iter_mut().find(is_apart) {
            Some(set) => set.push(slot),
            None => sets.push(vec![slot]),
        }
    }
    sets
}

/// Whether the sum of these counts varies clearly less than it would if the `loose` ones among them were drawn alone.
/// It does not vary at all if each request picks one of them.
fn has_steady_sum(rows: &[Vec<u16>], set: &[usize], loose: &[usize]) -> bool {
    let count = rows.len() as f64;
    let variance = |slots: &[usize]| {
        let sums = || rows.iter().map(|row| slots.iter().map(|slot| f64::from(row[*slot])).sum::<f64>());
        let mean = sums().sum::<f64>() / count;
        sums().map(|sum| (sum - mean) * (sum - mean)).sum::<f64>() / count
    };
    let joined: Vec<_> = set.iter().copied().filter(|slot| !loose.contains(slot)).collect();
    let if_alone = variance(&joined) + loose.iter().map(|slot| variance(&[*slot])).sum::<f64>();
    let saved = 1.0 - variance(set) / if_alone;
    saved > 0.2 && saved * saved * count > 10.0
}

/// Whether the two counts are correlated clearly and beyond chance, or the calls never meet where chance would have them.
fn are_related(rows: &[Vec<u16>], a: usize, b: usize) -> bool {
    let count = rows.len() as f64;
    let mean =
        |of: &dyn Fn(f64, f64) -> f64| rows.iter().map(|row| of(row[a].into(), row[b].into())).sum::<f64>() / count;
    let (mean_a, mean_b) = (mean(&|a, _| a), mean(&|_, b| b));
    let covariance = mean(&|a, b| a * b) - mean_a * mean_b;
    let variances = (mean(&|a, _| a * a) - mean_a * mean_a) * (mean(&|_, b| b * b) - mean_b * mean_b);
    let squared = covariance * covariance / variances;
    let made = |slot: usize| rows.iter().filter(|row| row[slot] > 0).count() as f64;
    let never_meet = || rows.iter().all(|row| row[a] == 0 || row[b] == 0) && made(a) * made(b) >= 5.0 * count;
    (squared > 0.04 && squared * count > 10.0) || never_meet()
}

fn share_draws(all: &mut [Frequency], mut members: Vec<usize>, branch: usize, rows: &[Vec<u16>]) {
    members.sort_by(|a, b| all[*b].probability.total_cmp(&all[*a].probability));
    let is_within = |pair: &[usize]| {
        let inner = rows.iter().filter(|row| row[pair[1]] > 0);
        inner.clone().filter(|row| row[pair[0]] == 0).count() * 20 <= inner.count()
    };
    // With one draw, the requests that make a rarer call also make every commoner one.
    if members.windows(2).all(is_within) && members.iter().all(|slot| all[*slot].counts.len() == 1) {
        return members.iter().for_each(|slot| all[*slot].branch = Some(branch));
    }
    // Any other pattern, such as one call or else the other, is a table of typical requests with a column per call.
    let project = |row: &Vec<u16>| Vec::from_iter(members.iter().map(|slot| row[*slot]));
    let active: Vec<_> = rows.iter().map(project).filter(|row| row.iter().any(|count| *count > 0)).collect();
    let (probability, table) = (active.len() as f64 / rows.len() as f64, typical(active));
    for (column, slot) in members.iter().enumerate() {
        let counts: Vec<_> = table.iter().map(|row| row[column]).collect();
        if counts.iter().any(|count| *count > 0) {
            all[*slot] = Frequency { probability, counts, branch: Some(branch) };
        }
    }
}

/// A short list of rows, of which an even draw is much like a draw from all of them.
fn typical<Row: AsRef<[u16]> + Ord + Clone>(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_unstable();
    let Some(columns) = rows.first().map(|row| row.as_ref().len()) else { return rows };
    let mean = |rows: &[Row], column: usize| {
        rows.iter().map(|row| f64::from(row.as_ref()[column])).sum::<f64>() / rows.len() as f64
    };
    let means: Vec<_> = (0..columns).map(|column| mean(&rows, column)).collect();
    let share = |rows: &[Row], row: &Row| {
        (rows.partition_point(|other| other <= row) - rows.partition_point(|other| other < row)) as f64
            / rows.len() as f64
    };
    let pick = |length: usize| {
        Vec::from_iter(
            (0..length as u64)
                .map(|at| rows[((2 * at + 1) * rows.len() as u64 / (2 * length as u64)) as usize].clone()),
        )
    };
    let fits = |list: &Vec<Row>| {
        let has_mean = |(column, wanted): (usize, &f64)| {
            let margin = (0.03 * wanted.max(0.5)).min((0.25 * wanted).max(0.5 / MOST_ROWS as f64));
            (mean(list, column) - wanted).abs() <= margin
        };
        let has_shares =
            list.len() >= 20 || list.iter().all(|row| (share(list, row) - share(&rows, row)).abs() <= 0.04);
        has_shares && means.iter().enumerate().all(has_mean)
    };
    (1..=25).chain([30, 40, 50, 100]).map(pick).find(fits).unwrap_or_else(|| pick(MOST_ROWS))
}
