//! Mends traces that broke in two, because a thread pool or a proxy did not pass the trace context on.

use std::collections::{BTreeMap, BTreeSet};

use super::notes::Tally;
use super::requests::{Origin, Traffic};
use super::system::System;
use crate::labs::recovery::import::spans::{Kind, Operation, Outcome, Span, Spans};

/// So many of the requests that began before a call are searched for the one that made it.
const MOST_CANDIDATES: usize = 256;

/// A connection pool's check of an idle connection.
pub(super) fn is_ping(span: &Span, spans: &Spans) -> bool {
    spans.words.get(span.operation.name) == "PING"
}

/// Finds a parent for calls that begin a trace, if nearly all such calls lie within requests of their own process.
pub(super) fn adopt(spans: &Spans, roots: &[usize], tally: &mut Tally) -> BTreeMap<usize, usize> {
    let (all, mut kinds, mut served) = (&spans.all, BTreeMap::<_, Vec<usize>>::new(), BTreeMap::new());
    for (root, span) in roots.iter().map(|root| (*root, &all[*root])) {
        let Operation { kind, protocol, name, address, peer, .. } = span.operation;
        if span.parent == 0 && matches!(kind, Kind::Client | Kind::Producer) && !is_ping(span, spans) {
            kinds.entry((spans.service(span), protocol, name, address, peer)).or_default().push(root);
            served.entry(span.process).or_insert_with(Vec::new);
        }
    }
    for (index, span) in
        all.iter().enumerate().filter(|it| matches!(it.1.operation.kind, Kind::Server | Kind::Consumer))
    {
        served.get_mut(&span.process).into_iter().for_each(|requests| requests.push((span.start, span.end, index)));
    }
    served.values_mut().for_each(|requests| requests.sort_unstable());
    let mut parents = BTreeMap::new();
    for ((service, ..), mut calls) in kinds {
        calls.sort_by_key(|call| all[*call].start);
        let (mut found, mut taken) = (Vec::new(), BTreeSet::new());
        for (call, span) in calls.iter().map(|call| (*call, &all[*call])) {
            let requests = &served[&span.process];
            let earlier = requests[..requests.partition_point(|(start, ..)| *start <= span.start)].iter().rev();
            let around =
                earlier.take(MOST_CANDIDATES).filter(|it| it.1 >= span.end && all[it.2].id.trace != span.id.trace);
            // In doubt, as many requests as possible depend on the call.
            if let Some((.., parent)) = around.min_by_key(|(_, end, request)| (taken.contains(request), *end)) {
                taken.insert(*parent);
                found.push((call, *parent));
            }
        }
        if found.len() * 10 >= calls.len() * 9 {
            tally.adopted.insert(spans.words.get(service).into());
            parents.extend(found);
        }
    }
    parents
}

/// Where a caller's attempts get no answer and the callee's requests have no caller, the two are the same calls. They
/// are paired by the rank of their durations, because the two clocks may differ.
pub(super) fn pair(spans: &Spans, system: &System, traffic: &mut Traffic, tally: &mut Tally) {
    let mut roots = BTreeMap::<usize, Vec<usize>>::new();
    for (index, request) in traffic.requests.iter().enumerate().filter(|it| it.1.origin == Origin::Outside) {
        roots.entry(request.endpoint).or_default().push(index);
    }
    let mut by_caller = BTreeMap::<_, Vec<usize>>::new();
    for (index, attempt) in traffic.attempts.iter().enumerate().filter(|it| roots.contains_key(&it.1.target)) {
        by_caller.entry((attempt.target, spans.service(&spans.all[attempt.span]))).or_default().push(index);
    }
    let mut unanswered = BTreeMap::<usize, Vec<usize>>::new();
    for ((target, _), mut attempts) in by_caller {
        let count = attempts.len();
        attempts.retain(|attempt| traffic.attempts[*attempt].callee.is_none());
        // A few spans may simply be lost, and a call that failed may never have arrived.
        if attempts.iter().filter(|attempt| !traffic.attempts[**attempt].has_failed).count() * 2 > count {
            unanswered.entry(target).or_default().append(&mut attempts);
        }
    }
    let rank = |span: usize| (spans.all[span].outcome == Outcome::Failed, spans.all[span].duration(), span);
    for (target, mut attempts) in unanswered {
        let mut requests = roots.remove(&target).unwrap_or_default();
        attempts.sort_by_key(|attempt| rank(traffic.attempts[*attempt].span));
        requests.sort_by_key(|request| rank(traffic.requests[*request].span));
        let pairs = attempts.len().min(requests.len());
        let pick = |list: &[usize], at: usize| list[(at as u64 * list.len() as u64 / pairs as u64) as usize];
        for at in 0..pairs {
            traffic.attempts[pick(&attempts, at)].callee = Some(pick(&requests, at));
            traffic.requests[pick(&requests, at)].origin = Origin::Call;
        }
        // Each side is sampled on its own, so a small surplus is chance.
        if (requests.len() - pairs) as f64 <= 3.0 * (pairs as f64).sqrt() {
            requests.iter().for_each(|request| traffic.requests[*request].origin = Origin::Call);
        }
        tally.paired.insert(system.label(target));
    }
}
