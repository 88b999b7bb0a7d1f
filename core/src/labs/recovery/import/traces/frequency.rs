//! How often an endpoint makes each of its calls, and which calls go together.

use super::Clusters;
use super::calls::Sample;
use crate::labs::recovery::import::spans::Outcome;

const MOST_COUNT: u16 = 1000;
/// About so many requests decide which calls depend on each other.
const VOTERS: usize = 4000;

pub(super) struct Frequency {
    pub probability: f64,
    pub counts: Vec<u16>,
    /// Calls of one branch share their draws: whether they are made, and the place in `counts`.
    pub branch: Option<usize>,
}

/// One for each slot. A slot that none of these requests used has a probability of 0.
pub(super) fn frequencies(samples: &[&Sample], slots: usize) -> Vec<Frequency> {
    let (mut made, mut rows) = (vec![Vec::new(); slots], Vec::new());
    for (index, sample) in samples.iter().enumerate() {
        let mut row = vec![0; slots];
        sample.calls.iter().for_each(|call| row[call.slot] = MOST_COUNT.min(row[call.slot] + 1));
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
    for (branch, members) in clusters.sets().into_iter().filter(|set| set.len() > 1).enumerate() {
        share_draws(&mut all, members, branch + 1, &rows);
    }
    all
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

/// Whether the two counts are correlated, clearly and beyond chance.
fn are_related(rows: &[Vec<u16>], a: usize, b: usize) -> bool {
    let count = rows.len() as f64;
    let mean =
        |of: &dyn Fn(f64, f64) -> f64| rows.iter().map(|row| of(row[a].into(), row[b].into())).sum::<f64>() / count;
    let (mean_a, mean_b) = (mean(&|a, _| a), mean(&|_, b| b));
    let covariance = mean(&|a, b| a * b) - mean_a * mean_b;
    let variances = (mean(&|a, _| a * a) - mean_a * mean_a) * (mean(&|_, b| b * b) - mean_b * mean_b);
    let squared = covariance * covariance / variances;
    squared > 0.04 && squared * count > 10.0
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
        // A call that is too rare for the table keeps a draw of its own.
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
        let has_mean = |(column, wanted): (usize, &f64)| (mean(list, column) - wanted).abs() <= 0.03 * wanted.max(0.5);
        let has_shares =
            list.len() >= 20 || list.iter().all(|row| (share(list, row) - share(&rows, row)).abs() <= 0.04);
        has_shares && means.iter().enumerate().all(has_mean)
    };
    (1..=25).chain([30, 40]).map(pick).find(fits).unwrap_or_else(|| pick(50))
}
