//! Reduces each trace to the requests that services handled, and the attempts that they made to call others.
//!
//! Only the times of one process are ever compared with each other, so clock skew has no effect.

use std::ops::Range;

use super::notes::Tally;
use super::tree::{self, Tree};
use crate::labs::recovery::import::spans::{Kind, Micros, Outcome, Protocol, Span, Spans};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// It begins its trace.
    Outside,
    /// Its parent is not in the files. Either that span was lost, or the caller reports none.
    Unknown,
    Call,
    /// A message, with the span that sent it if that is known.
    Message(Option<u32>),
    /// Other requests stand for it, as those that process messages do for one that only fetches them.
    Covered,
}

pub(super) struct Request {
    pub span: usize,
    pub origin: Origin,
    pub attempts: Range<usize>,
    pub endpoint: usize,
    /// No span of its trace is known to be lost.
    pub is_whole: bool,
    /// Its span may show an error, but its caller got a good answer and succeeded.
    pub is_answered: bool,
}

pub(super) struct Attempt {
    /// The caller's span, or else the callee's.
    pub span: usize,
    /// On the caller's clock.
    pub start: Micros,
    pub end: Micros,
    /// An index into the requests.
    pub callee: Option<usize>,
    pub target: usize,
    pub has_failed: bool,
    /// The messages among which its time is shared. It stands for a call by each.
    pub messages: u16,
}

impl Attempt {
    /// The time of one of the calls that it stands for.
    pub fn time(&self) -> Micros {
        (self.end - self.start) / Micros::from(self.messages)
    }
}

#[derive(Default)]
pub(super) struct Traffic {
    pub requests: Vec<Request>,
    pub attempts: Vec<Attempt>,
    /// The attempts that begin a trace, as those of a load generator do.
    pub outside_attempts: Vec<usize>,
}

impl Traffic {
    pub fn new(spans: &Spans, tree: &Tree, tally: &mut Tally) -> Self {
        let mut walk = Walk { spans, tree, tally, traffic: Self::default(), is_whole: true };
        let span = |index: &usize| &spans.all[*index];
        for roots in tree.roots.chunk_by(|a, b| span(a).id.trace == span(b).id.trace) {
            let is_cut_loose = |root: &Span| root.parent != 0 && root.operation.kind != Kind::Consumer;
            walk.is_whole = roots.len() == 1 || !roots.iter().map(span).any(is_cut_loose);
            let mut next = walk.traffic.requests.len();
            roots.iter().for_each(|root| walk.root(*root));
            while next < walk.traffic.requests.len() {
                let owner = walk.traffic.requests[next].span;
                walk.traffic.requests[next].attempts = walk.gather(owner, tree.children(owner).collect());
                next += 1;
            }
        }
        walk.traffic
    }
}

struct Walk<'a> {
    spans: &'a Spans,
    tree: &'a Tree,
    tally: &'a mut Tally,
    traffic: Traffic,
    is_whole: bool,
}

impl Walk<'_> {
    fn root(&mut self, index: usize) {
        let span = &self.spans.all[index];
        let has_parent = span.parent != 0;
        let origin = if has_parent { Origin::Unknown } else { Origin::Outside };
        self.tally.orphans += usize::from(has_parent);
        match span.operation.kind {
            Kind::Consumer => self.message(index, None),
            Kind::Server => drop(self.request(index, origin)),
            Kind::Internal if !has_parent && self.starts_work(index) => drop(self.request(index, origin)),
            // What it called is still good evidence of how the callees behave.
            _ => {
                let (before, attempts) = (self.traffic.requests.len(), self.gather(index, vec![index]));
                if attempts.is_empty() && self.traffic.requests.len() == before {
                    self.tally.idle += self.tree.size(index);
                }
                self.traffic.outside_attempts.extend(attempts.filter(|_| !has_parent));
            }
        }
    }

    /// Whether an internal span is a job or a request, and not a loop around messages or some chore.
    fn starts_work(&self, root: usize) -> bool {
        let (mut open, service) = (vec![root], self.spans.service(&self.spans.all[root]));
        while let Some(index) = open.pop() {
            let span = &self.spans.all[index];
            match span.operation.kind {
                Kind::Consumer => {}
                Kind::Internal if self.spans.service(span) == service => open.extend(self.tree.children(index)),
                _ => return true,
            }
        }
        self.spans.all[root].operation.protocol == Protocol::Http
    }

    fn request(&mut self, span: usize, origin: Origin) -> usize {
        let is_whole = self.is_whole;
        self.traffic.requests.push(Request { span, origin, attempts: 0..0, endpoint: 0, is_whole, is_answered: false });
        self.traffic.requests.len() - 1
    }

    fn message(&mut self, index: usize, sender: Option<usize>) {
        let all = &self.spans.all;
        let linked = || tree::find(all, *self.spans.links.get(&all[index].id)?).next();
        let sender = sender.or_else(linked).filter(|sender| all[*sender].operation.kind == Kind::Producer);
        self.request(index, Origin::Message(sender.map(|sender| sender as u32)));
    }

    /// Adds the attempts among these spans of a request and those below them, in order of time.
    fn gather(&mut self, owner: usize, mut open: Vec<usize>) -> Range<usize> {
        let (spans, first, mut unannounced) = (self.spans, self.traffic.attempts.len(), Vec::new());
        let owner = &spans.all[owner];
        let is_processing = owner.operation.kind == Kind::Consumer && owner.operation.protocol != Protocol::Receive;
        while let Some(index) = open.pop() {
            let span = &spans.all[index];
            let is_remote = spans.service(span) != spans.service(owner);
            match span.operation.kind {
                Kind::Consumer if is_remote || !is_processing => self.message(index, None),
                Kind::Server if span.process != owner.process => unannounced.push(index),
                _ if is_remote => unannounced.push(index),
                Kind::Producer if span.operation.protocol == Protocol::Create => open.extend(self.tree.children(index)),
                Kind::Client | Kind::Producer if !self.wraps_calls(index) => self.attempt(index, owner, &mut open),
                // Two libraries may each open a span for the same request.
                _ => open.extend(self.tree.children(index)),
            }
        }
        self.attempts_from_callees(owner, unannounced);
        self.traffic.attempts[first..].sort_by_key(|attempt| (attempt.start, attempt.end, attempt.span));
        first..self.traffic.attempts.len()
    }

    /// Whether a client's span only stands around others, as an SDK's does around each try of its HTTP library.
    fn wraps_calls(&self, index: usize) -> bool {
        let outer = &self.spans.all[index];
        let is_plain = matches!(outer.operation.protocol, Protocol::Unknown | Protocol::Http | Protocol::Rpc);
        self.tree.children(index).map(|child| &self.spans.all[child]).any(|inner| {
            let is_call = matches!(inner.operation.kind, Kind::Client | Kind::Producer)
                && inner.operation.protocol != Protocol::Unknown;
            let is_alike = is_plain || inner.operation.protocol == outer.operation.protocol;
            is_call && is_alike && inner.process == outer.process && inner.start < outer.end
        })
    }

    /// Adds the attempt of a client's or a producer's span. Spans that follow it, as callbacks do, go to `later`.
    fn attempt(&mut self, index: usize, owner: &Span, later: &mut Vec<usize>) {
        let (spans, mut callees) = (self.spans, Vec::new());
        let (caller, mut open) = (&spans.all[index], Vec::from_iter(self.tree.children(index)));
        while let Some(below) = open.pop() {
            let span = &spans.all[below];
            match span.operation.kind {
                Kind::Consumer => self.message(below, Some(index)),
                Kind::Server => callees.push(below),
                _ if spans.service(span) != spans.service(caller) => callees.push(below),
                _ if span.start >= caller.end => later.push(below),
                _ => open.extend(self.tree.children(below)),
            }
        }
        if caller.operation.kind == Kind::Producer {
            // Nothing waits for these, and no queue in the traces leads to them.
            callees.drain(..).for_each(|callee| _ = self.request(callee, Origin::Unknown));
        } else if callees.len() > 1 {
            // A proxy or a library has tried several times within the one span.
            return self.attempts_from_callees(caller, callees);
        }
        let operation = &caller.operation;
        let is_aimless =
            operation.protocol == Protocol::Unknown && operation.address.is_empty() && operation.peer.is_empty();
        if is_aimless && callees.is_empty() {
            self.tally.aimless += 1;
            return;
        }
        let is_answered = caller.has_status && [caller, owner].iter().all(|span| span.outcome == Outcome::Succeeded);
        let has_failed =
            !is_answered && callees.iter().chain([&index]).any(|span| spans.all[*span].outcome == Outcome::Failed);
        let callee = callees.first().map(|callee| self.request(*callee, Origin::Call));
        callee.into_iter().for_each(|callee| self.traffic.requests[callee].is_answered = is_answered);
        let (start, end, messages) = (caller.start, caller.end, operation.messages);
        self.traffic.attempts.push(Attempt { span: index, start, end, callee, target: 0, has_failed, messages });
    }

    /// For calls that only the callee reported. Those of one process are moved together, to within the caller's span.
    fn attempts_from_callees(&mut self, caller: &Span, mut callees: Vec<usize>) {
        let all = &self.spans.all;
        callees.sort_by_key(|callee| (all[*callee].process, *callee));
        let mut moved = Vec::new();
        for group in callees.chunk_by(|a, b| all[*a].process == all[*b].process) {
            let start = group.iter().map(|callee| all[*callee].start).min().unwrap_or_default();
            let end = group.iter().map(|callee| all[*callee].end).max().unwrap_or_default();
            let (least, most) = (caller.start - start, caller.end - end);
            // What is longer than the caller's span has outlived it on any clock.
            let shift = if least <= most { 0.clamp(least, most) } else { least.max(0) };
            moved.extend(group.iter().map(|callee| (*callee, shift)));
        }
        moved.sort_unstable();
        for (span, shift) in moved {
            let (start, end, callee) =
                (all[span].start + shift, all[span].end + shift, self.request(span, Origin::Call));
            let has_failed = all[span].outcome == Outcome::Failed;
            self.traffic.attempts.push(Attempt {
                span,
                start,
                end,
                callee: Some(callee),
                target: 0,
                has_failed,
                messages: 1,
            });
        }
    }
}
