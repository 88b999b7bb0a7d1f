//! A consumer may process many messages in one span. The model handles them one by one, each at its share of the cost.

use std::collections::{BTreeMap, BTreeSet};

use super::notes::Tally;
use super::requests::Traffic;
use super::system::{Identity, System};
use crate::labs::recovery::import::spans::Spans;

/// Every message depends on a call that is made for the whole batch, so each makes it, in its share of the time. A
/// traced service takes the time that its own spans show, so only a share of the messages can call it.
pub(super) fn share_calls(spans: &Spans, system: &System, traffic: &mut Traffic, tally: &mut Tally) {
    let mut consumers = BTreeMap::<usize, BTreeSet<usize>>::new();
    for request in &traffic.requests {
        let messages = spans.all[request.span].operation.messages;
        if messages == 1 {
            continue;
        }
        let (attempts, mut counts) = (&mut traffic.attempts[request.attempts.clone()], BTreeMap::<usize, usize>::new());
        attempts.iter().for_each(|attempt| *counts.entry(attempt.target).or_default() += 1);
        let is_for_batch = |target: usize| counts[&target] <= usize::from(messages / 4).max(1);
        for attempt in attempts.iter_mut().filter(|attempt| is_for_batch(attempt.target)) {
            match system.identity_at(attempt.target) {
                Identity::Store { .. } | Identity::Host(_) => attempt.messages = messages,
                Identity::Service(_) => drop(consumers.entry(request.endpoint).or_default().insert(attempt.target)),
                Identity::Topic(_) | Identity::Consumer { .. } => {}
            }
        }
    }
    for (consumer, targets) in consumers {
        tally.batch_calls.extend(targets.into_iter().map(|target| system.call_label(consumer, target)));
    }
}

/// As many items, in which each stands as often as its share of the messages says.
pub(super) fn by_message<T: Copy>(items: Vec<T>, messages: impl Fn(&T) -> u16) -> Vec<T> {
    let (total, count) = (items.iter().map(|item| u64::from(messages(item))).sum::<u64>(), items.len() as u64);
    let (mut picked, mut seen) = (Vec::with_capacity(items.len()), 0);
    for item in items {
        seen += u64::from(messages(&item));
        picked.resize((seen * count).div_ceil(total) as usize, item);
    }
    picked
}
