//! The keys of an imported run: its hot keys, and synthetic keys that give each partition its observed rows.
//!
//! A synthetic key is given the hash that sends it to its partition. With the run's number of partitions the rows are
//! therefore the observed ones, and with another number they are dealt as a real hash would deal them.

use super::listing::Listing;
use crate::base::random::Stream;
use crate::labs::join::observed::{Identity, JoinKind, Observation, Partition};
use crate::labs::join::scenario::BUCKETS;
use crate::labs::join::{Design, Side, key};

/// Up to about this many keys are hashed one by one, since chance then makes partitions uneven.
const MOST_SINGLE_KEYS: u64 = 60_000;
/// More keys are dealt in equal bundles, of which each partition gets at least this many, or else exactly its share.
const BUNDLES_PER_NODE: u64 = 64;

/// Keys that all have the same rows on each side.
struct LikeKeys {
    keys: u64,
    each: [u64; 2],
}

struct Builder<'a> {
    design: &'a Design,
    /// The number of partitions in the run.
    observed: u64,
    random: Stream,
    listings: [Listing; 2],
    bundles: u64,
}

pub(super) fn listings(design: &Design, observation: &Observation) -> [Listing; 2] {
    let keys = &observation.keys;
    let (observed, random) = (keys.ordinary.len() as u64, Stream::new(0, &["observed"]));
    let mut builder =
        Builder { design, observed, random, listings: [Listing::default(), Listing::default()], bundles: 0 };
    for hot in &keys.hot {
        let compared = design.equality.compared(hot.side, &hot.key);
        let hash = match hot.node {
            _ if hot.identity != Identity::Placeholder && (design.is_spark() || hot.node.is_none()) => {
                design.hasher.key(&design.equality.common, &compared)
            }
            node => builder.random_hash(node.unwrap_or(0).into()),
        };
        Side::each().for_each(|side| builder.push(side, &hot.spelling(design, side), hot.rows[side], hash));
    }
    builder.listings.iter_mut().for_each(|listing| listing.named = listing.hashes.len() as u32);
    let least_rows = Side::BOTH.map(|side| typical_key_rows(&keys.ordinary, side));
    for (node, partition) in (0..).zip(&keys.ordinary) {
        like_keys(observation.join().kind, partition, least_rows).into_iter().for_each(|like| builder.deal(node, like));
    }
    builder.listings
}

impl Builder<'_> {
    fn push(&mut self, side: Side, key: &str, rows: u64, hash: i32) {
        self.listings[side].list.push(key, rows);
        self.listings[side].hashes.extend((rows > 0).then_some(hash));
    }

    /// The Nth hash that leads to a partition of the run. Consecutive ones go to consecutive threads.
    fn hash(&self, node: u64, turn: u64) -> i32 {
        let threads = u64::from(self.design.threads);
        (match self.design.is_spark() {
            true => node + self.observed * (turn % (i32::MAX as u64 / self.observed)),
            false => {
                let buckets = (u64::from(BUCKETS) / self.observed).max(1);
                node + self.observed * (turn / threads % buckets) + u64::from(BUCKETS) * (turn % threads)
            }
        }) as i32
    }

    fn random_hash(&mut self, node: u64) -> i32 {
        let turn = (self.random.uniform() * f64::from(u32::MAX)) as u64;
        self.hash(node, turn)
    }

    fn deal(&mut self, node: u64, LikeKeys { keys, each }: LikeKeys) {
        let nodes = u64::from(self.design.nodes);
        let exact = nodes / greatest_common_divisor(nodes, self.observed);
        let even = exact.min((BUNDLES_PER_NODE * nodes).div_ceil(self.observed)) * u64::from(self.design.threads);
        let are_single = even > 1 && keys <= even.max(MOST_SINGLE_KEYS / self.observed);
        let bundles = if are_single { keys } else { even.min(keys) };
        for turn in 0..bundles {
            let hash = if are_single { self.random_hash(node) } else { self.hash(node, turn) };
            let (name, keys) = (key::unknown(self.bundles), keys / bundles + u64::from(turn < keys % bundles));
            self.bundles += 1;
            for side in Side::each().filter(|side| each[*side] > 0) {
                self.push(side, &name, keys * each[side], hash);
                self.listings[side].stand_ins.push(keys);
            }
        }
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Keys fall into partitions at random, so the variance of the partitions' rows is their mean times a key's rows. Few
/// large keys thus stay large, and more nodes cannot spread them.
fn typical_key_rows(partitions: &[Partition], side: Side) -> u64 {
    let rows = || partitions.iter().map(|partition| partition.rows[side] as f64);
    let mean = rows().sum::<f64>() / partitions.len() as f64;
    let variance = rows().map(|rows| (rows - mean) * (rows - mean)).sum::<f64>() / (partitions.len() - 1).max(1) as f64;
    ((variance / mean) as u64).max(1)
}

/// Keys that have a partition's rows and give its result rows. As many rows match as the result allows.
fn like_keys(kind: JoinKind, partition: &Partition, least_rows: [u64; 2]) -> [LikeKeys; 4] {
    let many = match kind {
        JoinKind::Right => Side::Right,
        JoinKind::Inner | JoinKind::Full if partition.rows[0] < partition.rows[1] => Side::Right,
        _ => Side::Left,
    };
    let (rows, others, output) = (partition.rows[many], partition.rows[many.other()], partition.output_rows);
    let fan_out = output.div_ceil(rows.max(1)).clamp(1, others.max(1));
    // The matched rows of the larger side, the partners of each, and the most keys that they can have.
    let (matched, partners, most_keys) = match kind {
        JoinKind::Semi => (output, 1, others),
        JoinKind::Anti => (rows.saturating_sub(output), 1, others),
        JoinKind::Inner => (output / fan_out, fan_out, others / fan_out),
        JoinKind::Full if output <= rows + others => (rows, 1, others.min(rows + others - output)),
        _ if fan_out == 1 => (rows, 1, others),
        _ => ((output - rows) / (fan_out - 1), fan_out, others / fan_out),
    };
    // A full join's result counts the keys, so their number is not a guess there.
    let most_keys = if kind == JoinKind::Full { most_keys } else { most_keys.min(matched.div_ceil(least_rows[many])) };
    let keys = matched.min(rows).min(most_keys);
    let matched = if keys == 0 { 0 } else { matched.min(rows) };
    let (each, larger) = (matched / keys.max(1), matched % keys.max(1));
    [
        (larger, [each + 1, partners]),
        (keys - larger, [each, partners]),
        (rows - matched, [1, 0]),
        (others - keys * partners, [0, 1]),
    ]
    .map(|(keys, [ours, theirs])| LikeKeys {
        keys,
        each: if many == Side::Left { [ours, theirs] } else { [theirs, ours] },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_have_the_rows_and_the_result_of_any_real_partition() {
        use JoinKind::*;
        let mut random = fastrand::Rng::with_seed(16);
        for kind in [Inner, Left, Right, Full, Semi, Anti].repeat(300) {
            let most = [random.u64(1..40), random.u64(1..6)];
            let real: Vec<_> = (0..200).map(|_| most.map(|most| random.u64(0..=most))).collect();
            let rows = [0, 1].map(|side| real.iter().map(|key| key[side]).sum());
            let output_rows = real.iter().map(|key| kind.output(*key)).sum();
            let keys = like_keys(kind, &Partition { rows, bytes: [0; 2], output_rows }, [random.u64(1..50); 2]);
            assert_eq!([0, 1].map(|side| keys.iter().map(|like| like.keys * like.each[side]).sum::<u64>()), rows);
            let output: u64 = keys.iter().map(|like| like.keys * kind.output(like.each)).sum();
            assert!(output.abs_diff(output_rows) <= output_rows / 50, "{kind:?} {rows:?}: {output} for {output_rows}");
        }
    }
}
