//! Components as TOML, before they are in a scenario.

use toml_edit::{InlineTable, Value};
use xxhash_rust::xxh32::xxh32;

use crate::base::{Path, significant};
use crate::labs::recovery::scenario::Role;
use crate::scenario::Patch;

pub(super) struct Draft {
    pub duration_seconds: u64,
    /// The traces cover enough time to give request rates.
    pub has_rates: bool,
    pub components: Vec<(Role, Item)>,
}

/// A component or an endpoint.
#[derive(Default)]
pub(super) struct Item {
    pub fields: InlineTable,
    pub calls: Vec<InlineTable>,
    pub endpoints: Vec<Item>,
}

impl Item {
    pub fn named(name: &str) -> Self {
        Self { fields: InlineTable::from_iter([("name", name)]), ..Self::default() }
    }

    pub fn name(&self) -> &str {
        text(&self.fields, "name").unwrap_or_default()
    }

    pub fn set(&mut self, key: &str, value: Option<impl Into<Value>>) {
        set(&mut self.fields, key, value);
    }

    pub fn observed(&self, key: &str) -> Option<&Value> {
        self.fields.get("observed")?.as_inline_table()?.get(key)
    }

    /// Records a hash of the name. The name itself would stay in a scenario that was renamed in order to share it.
    pub fn note_traced_name(&mut self) {
        let id = format!("{:08x}", xxh32(self.name().as_bytes(), 0));
        if let Some(observed) = self.fields.get_mut("observed").and_then(Value::as_inline_table_mut) {
            observed.insert("id", id.into());
        }
    }

    /// Adds the item at this path, which is just past the end of its list.
    pub fn add(&self, path: &Path, patches: &mut Vec<Patch>) {
        patches.push(Patch::set(path.clone(), self.fields.to_string()));
        self.add_parts(path, patches);
    }

    /// Each part is a patch of its own, which gives it a header of its own in the text.
    pub fn add_parts(&self, path: &Path, patches: &mut Vec<Patch>) {
        for (index, call) in self.calls.iter().enumerate() {
            patches.push(Patch::set(path.join("call").join(index), call.to_string()));
        }
        for (index, endpoint) in self.endpoints.iter().enumerate() {
            endpoint.add(&path.join("endpoint").join(index), patches);
        }
    }
}

pub(super) fn text<'a>(table: &'a InlineTable, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

pub(super) fn set(table: &mut InlineTable, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        table.insert(key, value.into());
    }
}

pub(super) fn time(microseconds: f64) -> String {
    format!("{} ms", significant(microseconds / 1000.0))
}

pub(super) fn share(share: f64) -> String {
    format!("{}%", significant(share * 100.0))
}

pub(super) fn rate(per_second: f64) -> String {
    let units = [("s", 1.0), ("min", 60.0), ("h", 3600.0)];
    let (unit, seconds) = units.into_iter().find(|unit| per_second * unit.1 >= 1.0).unwrap_or(units[2]);
    format!("{}/{unit}", significant(per_second * seconds))
}
