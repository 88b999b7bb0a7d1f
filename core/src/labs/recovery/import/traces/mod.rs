//! From spans to a model of the system.
//!
//! ```text
//! tree ─→ requests ─→ system ─→ cycles ─┬→ behaviour (calls, waits, layout, rounds, ─┬→ write
//! (parents, (attempts) (who is called)  │    frequency, failures, timing, timeouts)  │
//!  context)                             └→ load (rates, concurrency) ────────────────┘
//! ```

mod addresses;
mod batches;
mod behaviour;
mod bursts;
mod calls;
mod context;
mod cycles;
mod entries;
mod failures;
mod frequency;
mod layout;
mod notes;
mod occupancy;
mod requests;
mod rounds;
mod system;
mod targets;
mod timeouts;
mod timing;
mod tree;
mod waits;
mod write;

use self::behaviour::Behaviour;
use self::entries::Entries;
use self::notes::Tally;
use self::occupancy::Occupancy;
use self::requests::Traffic;
use self::system::System;
use self::timeouts::Timeouts;
use super::draft::Draft;
use super::spans::{self, Format, Spans};
use crate::base::{Pace, Problem, limits};
use crate::import::{Imported, Member};

/// Reading takes about this share of the time.
const READING: f64 = 0.8;

/// The spans, and what has been made of them.
struct Evidence {
    spans: Spans,
    traffic: Traffic,
    system: System,
    timeouts: Timeouts,
    /// For each endpoint, the indices of its requests and of the attempts that went to it.
    requests_at: Vec<Vec<usize>>,
    attempts_at: Vec<Vec<usize>>,
}

pub(super) async fn infer(
    files: Vec<(Member, Format)>,
    sampling: Option<f64>,
    pace: &Pace,
    imported: &mut Imported,
) -> Result<Draft, Problem> {
    let mut tally = Tally { formats: files.iter().map(|file| file.1).collect(), ..Tally::default() };
    let mut spans = spans::read(files, pace, READING).await?;
    let tree = tree::Tree::new(&mut spans, &mut tally);
    pace.reach(0.85);
    pace.pause().await;
    let mut traffic = Traffic::new(&spans, &tree, &mut tally);
    drop(tree);
    let mut system = targets::resolve(&spans, &mut traffic, &mut tally);
    limits::COMPONENTS.check(system.components.len() as f64)?;
    context::pair(&spans, &system, &mut traffic, &mut tally);
    batches::share_calls(&spans, &system, &mut traffic, &mut tally);
    cycles::unroll(&mut system, &mut traffic, &mut tally);
    targets::split_by_caller(&mut system, &mut traffic);
    pace.reach(0.9);
    pace.pause().await;

    let mut requests_at = vec![Vec::new(); system.endpoints.len()];
    let mut attempts_at = requests_at.clone();
    traffic.requests.iter().enumerate().for_each(|(index, request)| requests_at[request.endpoint].push(index));
    traffic.attempts.iter().enumerate().for_each(|(index, attempt)| attempts_at[attempt.target].push(index));
    let timeouts = Timeouts::find(&spans, &traffic, &system, &mut tally);
    let evidence = Evidence { spans, traffic, system, timeouts, requests_at, attempts_at };
    let (entries, occupancy) = (Entries::find(&evidence, sampling, &mut tally)?, Occupancy::measure(&evidence));
    let (mut behaviours, mut done) = (Vec::new(), 0);
    for (endpoint, requests) in evidence.requests_at.iter().enumerate() {
        behaviours.push(Behaviour::of(endpoint, &evidence, &occupancy, &mut tally));
        if (done + requests.len()) / 50_000 > done / 50_000 {
            pace.reach(0.9 + 0.1 * done as f64 / evidence.traffic.requests.len() as f64);
            pace.pause().await;
        }
        done += requests.len();
    }
    let leads_to_write = behaviour::find_writes(&behaviours, &evidence.system);
    failures::settle(&mut behaviours, &leads_to_write, &evidence.system, &mut tally);
    let draft = write::draft(&evidence, &entries, &occupancy, &behaviours, &leads_to_write, &mut tally);
    tally.report(&evidence.spans, &entries, &draft, imported);
    Ok(draft)
}

/// Sets of indices that were joined pair by pair.
struct Clusters(Vec<usize>);

impl Clusters {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn join(&mut self, a: usize, b: usize) {
        let (kept, merged) = (self.0[a].min(self.0[b]), self.0[a].max(self.0[b]));
        if kept != merged {
            self.0.iter_mut().filter(|label| **label == merged).for_each(|label| *label = kept);
        }
    }

    fn is_alone(&self, index: usize) -> bool {
        self.0.iter().filter(|label| **label == self.0[index]).count() == 1
    }

    /// In the order of their first members.
    fn sets(&self) -> Vec<Vec<usize>> {
        let indices = || 0..self.0.len();
        let firsts = indices().filter(|index| self.0[*index] == *index);
        firsts.map(|first| indices().filter(|index| self.0[*index] == first).collect()).collect()
    }
}
