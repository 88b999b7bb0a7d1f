//! What stays of a component's calls and queues when newer traces replace them.
//!
//! A call's `observed` table holds what the last import inferred. A setting that differs from it is the user's, and so
//! is a call that has no such table.

use std::collections::BTreeSet;

use toml_edit::{InlineTable, Value};

use super::draft::{Item, set, text};
use crate::base::{Few, Message};

/// The fields that newer traces always replace or remove.
const TRACED: [&str; 9] = ["to", "endpoint", "op", "probability", "branch", "count", "group", "network", "observed"];
/// The fields that either traces or the user may set.
const INFERRED: [&str; 4] = ["wait", "fallback", "timeout", "retry"];
/// These hold for one endpoint. A timeout is about the target, whatever its endpoint is now called.
const OF_ONE_ENDPOINT: [&str; 3] = ["wait", "fallback", "buffer"];

pub(super) fn is_traced(call: &InlineTable) -> bool {
    call.contains_key("observed")
}

/// A consumer goes on reading the queues that the user gave it. `traced` are those that the new traces show.
pub(super) fn queues(old: &Item, new: &mut Item, traced: &[String]) {
    let names = |item: &Item| {
        let list = item.fields.get("queues").and_then(Value::as_array);
        Vec::from_iter(list.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned))
    };
    let (mut before, mut now) = (names(old), names(new));
    let has_moved = now.iter().all(|name| !before.contains(name));
    before.retain(|name| !(has_moved && traced.contains(name)));
    now.retain(|name| !before.contains(name));
    new.set("queues", new.fields.contains_key("queues").then(|| Value::from_iter(now.into_iter().chain(before))));
}

/// The calls that the user should hear about.
#[derive(Default)]
pub(super) struct Changes {
    removed: BTreeSet<String>,
    disproved: BTreeSet<String>,
    contradicted: BTreeSet<String>,
}

fn observed(call: &InlineTable) -> InlineTable {
    call.get("observed").and_then(Value::as_inline_table).cloned().unwrap_or_default()
}

/// A value without its quotes and comments.
pub(super) fn plain(value: Option<&Value>) -> Option<String> {
    value.map(|value| value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), str::to_owned))
}

/// A setting as `observed` records it. For a retry with no more than an import writes, that is its attempts.
fn recorded(value: &Value) -> &Value {
    let is_simple = |retry: &&InlineTable| retry.iter().all(|(key, _)| ["attempts", "delay", "backoff"].contains(&key));
    value.as_inline_table().filter(is_simple).and_then(|retry| retry.get("attempts")).unwrap_or(value)
}

fn copy(key: &str, from: &InlineTable, to: &mut InlineTable) {
    to.remove(key);
    set(to, key, from.get(key).cloned());
}

fn is_same_call(old: &InlineTable, new: &InlineTable) -> bool {
    text(old, "to") == text(new, "to") && text(old, "endpoint").is_none_or(|name| Some(name) == text(new, "endpoint"))
}

impl Changes {
    pub fn keep_calls(&mut self, old: &Item, new: &mut Item) {
        let owner = old.name();
        // A service with one endpoint may have been written without it.
        if let ([], [only]) = (&old.endpoints[..], &mut new.endpoints[..]) {
            return self.keep(owner, &old.calls, &mut only.calls);
        }
        self.keep(owner, &old.calls, &mut new.calls);
        for endpoint in &mut new.endpoints {
            if let Some(before) = old.endpoints.iter().find(|before| before.name() == endpoint.name()) {
                self.keep(&format!("{owner} {}", before.name()), &before.calls, &mut endpoint.calls);
            }
        }
    }

    fn keep(&mut self, caller: &str, old: &[InlineTable], new: &mut Vec<InlineTable>) {
        let label = |call: &InlineTable| format!("{caller} → {}", text(call, "to").unwrap_or_default());
        let mut left = Vec::from_iter(old.iter().enumerate());
        for call in new.iter_mut() {
            let waits = |call: &InlineTable| !observed(call).contains_key("wait");
            let same = (0..left.len()).filter(|at| is_same_call(left[*at].1, call));
            let exact = same.min_by_key(|at| (!is_traced(left[*at].1), waits(left[*at].1) != waits(call)));
            if let Some(at) = exact {
                self.carry_over(left.remove(at).1, call, &[], label(call));
            } else if let Some(other) = old.iter().find(|other| text(other, "to") == text(call, "to")) {
                self.carry_over(other, call, &OF_ONE_ENDPOINT, label(call));
            }
        }
        for (index, call) in left {
            if !is_traced(call) {
                new.insert(index.min(new.len()), call.clone());
            } else if new.iter().all(|other| text(other, "to") != text(call, "to")) {
                self.removed.insert(label(call));
            }
        }
        for call in new {
            // A comment that follows a value cannot stand within an inline table.
            call.fmt();
            call.decor_mut().clear();
        }
    }

    fn carry_over(&mut self, old: &InlineTable, new: &mut InlineTable, skipped: &[&str], label: String) {
        for (key, value) in old.iter().filter(|(key, _)| ![&TRACED[..], &INFERRED, skipped].concat().contains(key)) {
            new.insert(key, value.clone());
        }
        let (before, mut now) = (observed(old), observed(new));
        let number = |table: &InlineTable, key| table.get(key).and_then(Value::as_integer).unwrap_or(0);
        let (has_failures, attempts) = (number(&now, "failures") > 0, [&before, &now].map(|it| number(it, "attempts")));
        for key in INFERRED.into_iter().filter(|key| !skipped.contains(key)) {
            let record = if key == "retry" { "attempts" } else { key };
            // Traces in which a call never fails say nothing about what happens when it does.
            let is_shown = match key {
                "wait" => true,
                "fallback" => has_failures,
                "retry" => attempts[1] > attempts[0] || (has_failures && attempts[1] < attempts[0]),
                _ => new.contains_key(key),
            };
            let is_edited = plain(old.get(key).map(recorded)) != plain(before.get(record));
            let is_lenient = key != "timeout" && old.get(key).is_some_and(|value| value.as_bool() != Some(true));
            if is_shown && is_lenient && !new.contains_key(key) {
                (if is_edited { &mut self.contradicted } else { &mut self.disproved })
                    .insert(format!("{label} ({key})"));
            }
            if is_edited || !is_shown {
                copy(key, old, new);
            }
            if !is_shown {
                copy(record, &before, &mut now);
            }
        }
        now.fmt();
        new.insert("observed", now.into());
        if text(new, "buffer").is_some_and(|buffer| buffer != "none") {
            new.remove("fallback");
        }
    }

    #[rustfmt::skip]
    pub fn notes(self) -> impl Iterator<Item = Message> {
        let few = |names: BTreeSet<String>| (!names.is_empty()).then(|| Few(Vec::from_iter(names)));
        [
            few(self.removed).map(|names| say!("These traces no longer show these calls, so each was removed with its settings: {names}.",
                "以下调用未出现在这批链路中，已连同其设置一并删除：{names}。", names)),
            few(self.disproved).map(|names| say!("These settings came from earlier traces, and were removed because the new ones contradict them: {names}.",
                "以下设置由此前的链路数据推导而来，与这批链路不符，已删除：{names}。", names)),
            few(self.contradicted).map(|names| say!("These settings of yours are kept, although the traces contradict them: {names}.",
                "你的以下设置与这批链路不符，但仍予保留：{names}。", names)),
        ].into_iter().flatten()
    }
}
