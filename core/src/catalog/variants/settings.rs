//! The settings in which options differ from each other.

use super::VariantTable;
use crate::base::path::NEW_ITEM;
use crate::base::{Lang, Message, Path, excerpt};
use crate::lab::Variant;
use crate::scenario::DesignChange;

/// A description names this many settings.
const NAMED: usize = 3;

struct Setting<'a> {
    /// The first change to it that any option makes.
    change: &'a DesignChange,
    /// Its value in each row.
    values: Vec<&'a Message>,
}

impl Setting<'_> {
    fn is_changed_by(&self, change: &DesignChange) -> bool {
        let own = self.change;
        own.patch.path == change.patch.path && (!own.patch.path.ends_in(NEW_ITEM) || own.after == change.after)
    }
}

/// Costs are left out, since they have columns of their own.
fn varying(rows: &[Variant]) -> Vec<Setting<'_>> {
    let (mut settings, prices) = (Vec::<Setting>::new(), Path::of("prices"));
    for (row, variant) in rows.iter().enumerate() {
        for change in variant.differences.iter().filter(|change| !change.patch.path.starts_with(&prices)) {
            let index = settings.iter().position(|setting| setting.is_changed_by(change)).unwrap_or_else(|| {
                settings.push(Setting { change, values: vec![&change.before; rows.len()] });
                settings.len() - 1
            });
            settings[index].values[row] = &change.after;
        }
    }
    settings
}

/// For each row, how it differs from the first. The first gives its own values of those settings.
pub(super) fn descriptions(rows: &[Variant]) -> Vec<Message> {
    let settings = varying(rows);
    let describe = |(row, variant): (usize, &Variant)| {
        let is_told = |setting: &&Setting| row == 0 || setting.values[row] != setting.values[0];
        let own: Vec<_> = settings.iter().filter(|_| variant.result.is_ok()).filter(is_told).collect();
        let named = own.iter().take(NAMED).map(|setting| {
            let [en, zh] = [Lang::En, Lang::Zh].map(|lang| excerpt(&setting.values[row].get(lang)));
            say!("{label}: {value}", "{label}：{value}", label = setting.change.label, value = Message::new(en, zh))
        });
        let named =
            named.reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next)).unwrap_or_default();
        match own.len().saturating_sub(NAMED) {
            0 => named,
            more => say!("{named}; and {more} more", "{named}；另有 {more} 项", named, more),
        }
    };
    rows.iter().enumerate().map(describe).collect()
}

impl VariantTable {
    /// The headings, and a row for each setting with a column for each option that is wanted.
    pub(crate) fn settings(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<Message>> {
        let columns = || self.rows.iter().enumerate().filter(|(row, _)| is_wanted(*row));
        let headings =
            [say!("Setting", "配置项")].into_iter().chain(columns().map(|(_, variant)| variant.label.clone()));
        let row = |setting: Setting| {
            let values = columns().map(|(row, _)| setting.values[row].clone());
            [setting.change.label.clone()].into_iter().chain(values).collect()
        };
        [headings.collect()].into_iter().chain(varying(&self.rows).into_iter().map(row)).collect()
    }

    /// Hides the values of some settings, and the cause of each refusal, which may quote any value.
    pub(crate) fn withhold(&mut self, is_secret: impl Fn(&Path) -> bool) {
        for variant in &mut self.rows {
            for change in variant.differences.iter_mut().filter(|change| is_secret(&change.patch.path)) {
                change.before = say!("not shown", "未列出");
                change.after = say!("changed, not shown", "有改动，未列出");
            }
            if let Err(problem) = &mut variant.result {
                let cause = problem!("Open the scenario to see why.", "请打开场景查看原因。");
                *problem = cause.at(problem.path.top());
            }
        }
        self.descriptions = descriptions(&self.rows);
    }
}
