//! Joins each span to its parent.

use super::context;
use super::notes::Tally;
use crate::labs::recovery::import::spans::{Kind, Span, SpanId, Spans};

pub(super) struct Tree {
    /// Spans with no parent in the files, trace by trace.
    pub roots: Vec<usize>,
    /// The children of span `i` are `children[starts[i]..starts[i + 1]]`, in order of time.
    children: Vec<u32>,
    starts: Vec<u32>,
}

/// The spans with this id. In Zipkin, the two sides of a call may share one, and the server's is then the last.
pub(super) fn find(spans: &[Span], id: SpanId) -> std::ops::Range<usize> {
    spans.partition_point(|span| span.id < id)..spans.partition_point(|span| span.id <= id)
}

impl Tree {
    /// Sorts the spans and removes duplicates, so that nothing later depends on the order of the files.
    pub fn new(spans: &mut Spans, tally: &mut Tally) -> Self {
        let (before, all) = (spans.all.len(), &mut spans.all);
        let is_server = |span: &Span| span.operation.kind == Kind::Server;
        all.sort_unstable_by_key(|span| (span.id, is_server(span), span.start, -span.end));
        all.dedup_by_key(|span| (span.id, is_server(span).then_some(span.start)));
        tally.duplicates = before - all.len();

        let (mut roots, mut edges, mut first) = (Vec::new(), Vec::new(), 0);
        for trace in all.chunk_by(|a, b| a.id.trace == b.id.trace) {
            for (index, span) in trace.iter().enumerate() {
                let twin = find(trace, span.id).next().filter(|twin| is_server(span) && !is_server(&trace[*twin]));
                let named = || find(trace, SpanId { span: span.parent, ..span.id }).next_back();
                match twin.or_else(|| named().filter(|_| span.parent != span.id.span)) {
                    Some(parent) => edges.push(((first + parent) as u32, span.start, (first + index) as u32)),
                    None => roots.push(first + index),
                }
            }
            first += trace.len();
            tally.traces += 1;
        }
        let (adopted, all) = (context::adopt(spans, &roots, tally), &spans.all);
        roots.retain(|root| !adopted.contains_key(root));
        edges.extend(adopted.into_iter().map(|(child, parent)| (parent as u32, all[child].start, child as u32)));
        edges.sort_unstable();
        let mut starts = vec![0; all.len() + 1];
        edges.iter().for_each(|edge| starts[edge.0 as usize + 1] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let tree = Self { roots, children: edges.into_iter().map(|edge| edge.2).collect(), starts };
        tally.in_circles = all.len() - tree.roots.iter().map(|root| tree.size(*root)).sum::<usize>();
        tree
    }

    pub fn children(&self, span: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.children[self.starts[span] as usize..self.starts[span + 1] as usize].iter().map(|child| *child as usize)
    }

    /// The number of spans from this one down.
    pub fn size(&self, span: usize) -> usize {
        let (mut open, mut count) = (vec![span], 0);
        while let Some(span) = open.pop() {
            open.extend(self.children(span));
            count += 1;
        }
        count
    }
}
