//! What only all the spans together say about messages: which destinations are one, and which spans are sends.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Protocol, Span, Spans, Word, routes};

fn is_messaging(span: &Span) -> bool {
    matches!(span.operation.protocol, Protocol::Message | Protocol::Receive | Protocol::Create)
}

#[derive(Default)]
struct Destination {
    spans: usize,
    readers: BTreeSet<Word>,
}

/// Makes one topic of the many that differ in a value, such as a customer's name. Only topics with the same readers
/// are grouped, so that no consumer gets the messages of another.
pub(super) fn group_destinations(spans: &mut Spans) {
    let mut destinations = BTreeMap::<Word, Destination>::new();
    for span in spans.all.iter().filter(|span| is_messaging(span)) {
        let destination = destinations.entry(span.operation.name).or_default();
        destination.spans += 1;
        destination.readers.extend((span.operation.kind == Kind::Consumer).then(|| spans.service(span)));
    }
    let mut by_readers = BTreeMap::<&BTreeSet<Word>, Vec<Word>>::new();
    destinations.iter().for_each(|(name, it)| by_readers.entry(&it.readers).or_default().push(*name));
    let parts = |name: &Word| [vec![""], routes::parts(spans.words.get(*name))].concat();
    let mut patterns = BTreeMap::new();
    for words in by_readers.values() {
        let names: Vec<_> = words.iter().map(|word| (spans.words.get(*word), destinations[word].spans)).collect();
        let mut grouped: Vec<_> = words.iter().map(parts).collect();
        routes::replace_rare(&mut grouped, &names);
        patterns.extend(words.iter().copied().zip(grouped).filter(|(word, pattern)| *pattern != parts(word)));
    }
    // The export may end before a message is read.
    let known: BTreeSet<_> = patterns.values().cloned().collect();
    for word in by_readers.get(&BTreeSet::new()).into_iter().flatten() {
        let own = parts(word);
        let with_id = |at: usize| [&own[..at], &[routes::ID], &own[at + 1..]].concat();
        patterns.extend((2..own.len()).map(with_id).find(|it| known.contains(it)).map(|pattern| (*word, pattern)));
    }
    let names: Vec<_> = patterns.into_iter().map(|(word, pattern)| (word, pattern.concat())).collect();
    let renamed: BTreeMap<_, _> = names.into_iter().map(|(word, name)| (word, spans.words.add(&name))).collect();
    for span in spans.all.iter_mut().filter(|span| is_messaging(span)) {
        span.operation.name = renamed.get(&span.operation.name).copied().unwrap_or(span.operation.name);
    }
}

#[derive(Default)]
struct Sender {
    created: usize,
    sends: usize,
    states_batches: bool,
}

/// Some libraries open a `create` span for each message, and a `send` span for each batch. The sends are the calls,
/// and the others only say how many messages those hold. A sender with no `send` spans sends as it creates.
pub(super) fn count_once(spans: &mut Spans) {
    let Spans { all, processes, .. } = spans;
    let key = |span: &Span| (processes[span.process as usize].service, span.operation.name);
    let mut senders = BTreeMap::<_, Sender>::new();
    for span in all.iter().filter(|span| span.operation.kind == Kind::Producer) {
        let (sender, is_created) = (senders.entry(key(span)).or_default(), span.operation.protocol == Protocol::Create);
        sender.created += usize::from(is_created);
        sender.sends += usize::from(!is_created);
        sender.states_batches |= !is_created && span.operation.messages > 1;
    }
    for span in all.iter_mut().filter(|span| span.operation.kind == Kind::Producer) {
        let Sender { created, sends, states_batches } = senders[&key(span)];
        if sends == 0 {
            span.operation.protocol = Protocol::Message;
        } else if created > sends && !states_batches && span.operation.protocol != Protocol::Create {
            // The id spreads the remainder over the sends, whatever the order of the files.
            let draw = (span.id.span ^ span.id.trace).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            let extra = usize::from((draw as usize % sends) < created % sends);
            span.operation.messages = (created / sends + extra).min(u16::MAX.into()) as u16;
        }
    }
}
