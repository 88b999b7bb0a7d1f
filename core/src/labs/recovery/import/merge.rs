//! Puts what traces showed into a scenario. In one that came from traces of the same system, the user's settings stay.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, InlineTable, Value};

use super::draft::{Draft, Item, text};
use super::kept::{self, Changes};
use crate::base::{EventRate, Few, Path, Problem, excerpt, list};
use crate::import::Imported;
use crate::labs::recovery::scenario::Role;
use crate::scenario::{Document, Patch};

/// The fields that newer traces replace or remove.
const TRACED: [&str; 5] = ["work", "error_rate", "latency", "queues", "observed"];
/// A client's rate is asked for again if newer traces show over this many times the traced rate that it was given for.
const MOST_RISE: f64 = 1.2;

/// A component that the scenario has already.
struct Existing {
    role: Role,
    index: usize,
    item: Item,
}

impl Existing {
    fn all(document: &Document) -> Vec<Self> {
        let toml: DocumentMut = document.folded_text().parse().unwrap_or_default();
        let of_role = |role: &Role| {
            let list = toml.get(role.choice().word).and_then(|list| list.clone().into_value().ok());
            let role = *role;
            tables(list).into_iter().enumerate().map(move |(index, table)| Self { role, index, item: item(table) })
        };
        Role::ALL.iter().flat_map(of_role).collect()
    }

    fn is_traced(&self) -> bool {
        self.item.fields.contains_key("observed")
    }

    fn path(&self) -> Path {
        Path::of(self.role.choice().word).join(self.index)
    }

    fn successor<'a>(&self, draft: &'a Draft) -> Option<&'a Item> {
        draft.components.iter().find(|(role, new)| *role == self.role && new.name() == self.item.name()).map(|it| &it.1)
    }

    /// Only services and consumers count, because unrelated systems may well both have a `redis` or a `GET /`.
    fn is_shared_with(&self, draft: &Draft) -> bool {
        matches!(self.role, Role::Service | Role::Consumer) && self.is_traced() && self.successor(draft).is_some()
    }

    /// Its name in the traces, if the user has given it another.
    fn traced_name<'a>(&self, draft: &'a Draft) -> Option<&'a str> {
        let id = self.item.observed("id")?.as_str();
        let is_it =
            |(role, new): &&(Role, Item)| *role == self.role && new.observed("id").and_then(Value::as_str) == id;
        Some(draft.components.iter().find(is_it)?.1.name()).filter(|name| *name != self.item.name())
    }

    /// Whether a client's rate was given for clearly less traffic than the newer traces show.
    fn is_outgrown_by(&self, new: &Item) -> bool {
        let rate = |item: &Item| Some(EventRate::parse(item.observed("rate")?.as_str()?).ok()?.0);
        let requests = |item: &Item| item.observed("requests").and_then(Value::as_integer).unwrap_or(0).max(1) as f64;
        let chance = 3.0 * (1.0 / requests(&self.item) + 1.0 / requests(new)).sqrt();
        let has_risen =
            rate(&self.item).zip(rate(new)).is_some_and(|(old, new)| new > old * MOST_RISE.max(1.0 + chance));
        has_risen && self.item.fields.contains_key("rate") && !new.fields.contains_key("rate")
    }
}

fn tables(list: Option<Value>) -> Vec<InlineTable> {
    let items = list.iter().filter_map(Value::as_array).flatten();
    items.filter_map(Value::as_inline_table).cloned().collect()
}

fn item(mut fields: InlineTable) -> Item {
    let (calls, endpoints) = (tables(fields.remove("call")), tables(fields.remove("endpoint")));
    Item { fields, calls, endpoints: endpoints.into_iter().map(item).collect() }
}

/// Components that the user has renamed take their traced names for the length of the merge.
pub(super) fn apply(
    draft: Draft,
    mut into: Document,
    blank: Document,
    imported: &mut Imported,
) -> Result<Document, Problem> {
    let (existing, has_rates) = (Existing::all(&into), draft.has_rates);
    let (mut there, mut back) = (Vec::new(), Vec::new());
    let mut taken: BTreeSet<_> = existing.iter().map(|old| old.item.name()).collect();
    for old in &existing {
        let is_own_name_free = draft.components.iter().all(|(_, new)| new.name() != old.item.name());
        if let Some(traced) = old.traced_name(&draft).filter(|name| is_own_name_free && taken.insert(name)) {
            there.push(Patch::set_text(old.path().join("name"), traced));
            back.push(Patch::set_text(Path::of(old.role.choice().word).join(traced).join("name"), old.item.name()));
        }
    }
    into.edit(&there)?;
    let existing = if there.is_empty() { existing } else { Existing::all(&into) };
    let is_same_system = existing.iter().any(|old| old.is_shared_with(&draft));
    let mut merged = merge(draft, &existing, into, blank, imported)?;
    if is_same_system {
        merged.edit(&back)?;
    }
    let lacks_rate = |it: &Existing| ["rate", "concurrency"].iter().all(|key| !it.item.fields.contains_key(key));
    if has_rates && Existing::all(&merged).iter().any(|it| it.role == Role::Client && lacks_rate(it)) {
        imported.questions.insert(0, say!(
            "What share of requests was traced? The spans do not say. Give the sampling rate, or each client's rate. Until then, only the traced requests are counted.",
            "链路数据的采样率是多少？span 中没有注明。请提供采样率，或填写各客户端的请求速率；在此之前只按采样到的请求量计算。"
        ));
    }
    Ok(merged)
}

fn merge(
    draft: Draft,
    existing: &[Existing],
    into: Document,
    blank: Document,
    imported: &mut Imported,
) -> Result<Document, Problem> {
    imported.replaces_work = !existing.is_empty();
    if !existing.iter().any(|old| old.is_shared_with(&draft)) {
        let duration = Patch::set_text(Path::of("duration"), &format!("{} s", draft.duration_seconds));
        if existing.is_empty() {
            return update(draft, &into.changed(&[duration])?, imported);
        }
        imported.notes.push(say!(
            "The scenario was not made from traces of this system, so the traces start a new one.",
            "原场景不是由该系统的链路数据生成的，因此新建了一个场景。"
        ));
        return update(draft, &blank.changed(&[duration])?, imported);
    }
    imported.notes.push(say!(
        "Times, error rates and calls now come from these traces. The settings that you confirmed or added are kept.",
        "耗时、错误率和调用关系已按这批链路更新；你确认或添加的设置保持不变。"
    ));
    let pruned = prune(&draft, existing, into, imported)?;
    update(draft, &pruned, imported)
}

/// Removes what the traces no longer show, with whatever refers to it.
fn prune(
    draft: &Draft,
    existing: &[Existing],
    mut into: Document,
    imported: &mut Imported,
) -> Result<Document, Problem> {
    let own_calls =
        existing.iter().flat_map(|old| all_calls(&old.item).filter(|call| !old.is_traced() || !kept::is_traced(call)));
    let called: Vec<_> = own_calls.map(|call| (text(call, "to"), text(call, "endpoint"))).collect();
    let (mut removals, mut names) = (Vec::new(), Vec::new());
    for old in existing.iter().filter(|old| old.is_traced()) {
        let Some(new) = old.successor(draft) else {
            removals.push(Patch::remove(old.path()));
            names.push(excerpt(old.item.name()));
            continue;
        };
        for (index, endpoint) in old.item.endpoints.iter().enumerate() {
            if new.endpoints.iter().all(|new| new.name() != endpoint.name()) {
                // The others go with their whole list, which is quicker.
                let is_called = called.contains(&(Some(old.item.name()), Some(endpoint.name())));
                removals.extend(is_called.then(|| Patch::remove(old.path().join("endpoint").join(index))));
                names.push(excerpt(&format!("{} ({})", old.item.name(), endpoint.name())));
            }
        }
    }
    if !names.is_empty() {
        imported.notes.push(say!(
            "These traces no longer show the following, so each was removed with its settings and faults: {names}.",
            "以下内容未出现在这批链路中，已连同相关设置和故障一并删除：{names}。",
            names = Few(names)
        ));
    }
    // Later items go first, so that the indices of the earlier ones hold.
    removals.reverse();
    into.edit(&removals)?;
    Ok(into)
}

fn all_calls(item: &Item) -> impl Iterator<Item = &InlineTable> {
    item.calls.iter().chain(item.endpoints.iter().flat_map(|endpoint| &endpoint.calls))
}

fn update(draft: Draft, document: &Document, imported: &mut Imported) -> Result<Document, Problem> {
    let (existing, mut patches, mut outgrown) = (Existing::all(document), Vec::new(), Vec::new());
    let queues = draft.components.iter().filter(|(role, _)| *role == Role::Queue);
    let (queues, mut changes) = (Vec::from_iter(queues.map(|(_, queue)| queue.name().to_owned())), Changes::default());
    let mut lengths =
        Vec::from_iter(Role::ALL.iter().map(|role| existing.iter().filter(|old| old.role == *role).count()));
    for (role, mut new) in draft.components {
        let Some(old) = existing.iter().find(|old| old.role == role && old.item.name() == new.name()) else {
            let length = &mut lengths[role as usize];
            new.add(&Path::of(role.choice().word).join(*length), &mut patches);
            *length += 1;
            continue;
        };
        let path = old.path();
        if old.is_outgrown_by(&new) {
            patches.push(Patch::remove(path.join("rate")));
            let (name, rate) = (excerpt(new.name()), kept::plain(old.item.fields.get("rate")).unwrap_or_default());
            outgrown.push(say!("{name} ({rate})", "{name}（{rate}）", name, rate));
        }
        kept::queues(&old.item, &mut new, &queues);
        for key in TRACED.into_iter().filter(|key| old.item.fields.contains_key(key) && !new.fields.contains_key(key)) {
            patches.push(Patch::remove(path.join(key)));
        }
        for (key, value) in &new.fields {
            let is_rate = key == "rate" && !old.item.fields.contains_key("concurrency");
            // Traces of a quiet time do not show that bursts have ceased, so those are replaced but never removed.
            if TRACED.contains(&key)
                || key == "bursts"
                || is_rate
                || (key != "rate" && !old.item.fields.contains_key(key))
            {
                patches.push(Patch::set(path.join(key), value.clone().decorated("", "").to_string()));
            }
        }
        changes.keep_calls(&old.item, &mut new);
        patches.extend((!old.item.calls.is_empty()).then(|| Patch::remove(path.join("call"))));
        patches.extend((!old.item.endpoints.is_empty()).then(|| Patch::remove(path.join("endpoint"))));
        new.add_parts(&path, &mut patches);
    }
    imported.notes.extend(changes.notes());
    imported.questions.extend((!outgrown.is_empty()).then(|| {
        say!(
            "These traces show more requests than the earlier ones, so these rates were removed. Confirm them again: {names}.",
            "这批链路中的请求比之前多，因此以下请求速率已清除，请重新确认：{names}。",
            names = list(&outgrown)
        )
    }));
    document.changed(&patches)
}
