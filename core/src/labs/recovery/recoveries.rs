//! A scenario's named recoveries as variants: the unprotected system, and then each recovery alone.

use super::figures;
use super::scenario::{RecoveryFields, Scenario};
use crate::base::{Message, Problem, limits};
use crate::lab::{Candidate, VariantSource};
use crate::report::find_figure;
use crate::scenario::{Document, Patch, Root, Section};

/// The changes that switch a recovery on, and those that switch it off.
#[derive(Default, PartialEq)]
struct Switch {
    on: Vec<Patch>,
    off: Vec<Patch>,
}

impl RecoveryFields {
    fn switch(&self) -> Result<Switch, Problem> {
        let parse = |key: &str, texts: &[String]| {
            texts.iter().map(|text| Patch::parse(text).map_err(|problem| problem.within(key))).collect::<Result<_, _>>()
        };
        let on: Vec<Patch> = parse("on", &self.on)?;
        let off = match &self.off {
            Some(off) => parse("off", off)?,
            None => on.iter().map(|patch| Patch::remove(patch.path.clone())).collect(),
        };
        Ok(Switch { on, off })
    }
}

pub(super) fn check(recoveries: &[RecoveryFields]) -> Result<(), Problem> {
    limits::RECOVERIES.check(recoveries.len() as f64).map_err(|problem| problem.within("recovery"))?;
    recoveries.iter().enumerate().try_for_each(|(index, recovery)| {
        let figure = find_figure(&recovery.improves, &figures::FIGURES).map_err(|problem| problem.within("improves"));
        figure.and(recovery.switch()).map(drop).map_err(|problem| problem.within(index).within("recovery"))
    })
}

/// The unprotected system comes first.
pub(crate) fn recoveries(document: &Document, root: &Root) -> Result<Vec<Candidate>, Problem> {
    let recoveries = Scenario::from_node(root)?.recovery;
    if recoveries.is_empty() {
        return Ok(Vec::new());
    }
    let changes_nothing =
        |changes: &[Patch]| document.parse_after(changes).is_ok_and(|other| other.says_the_same(root));
    let to_run = |changes: Vec<Patch>| Ok(if changes_nothing(&changes) { Vec::new() } else { changes });

    let switches: Vec<_> = recoveries.iter().map(|recovery| recovery.switch().unwrap_or_default()).collect();
    let fitting: Vec<_> = switches.iter().filter(|switch| document.parse_after(&switch.off).is_ok()).collect();
    let all_off: Vec<_> = fitting.iter().flat_map(|switch| switch.off.clone()).collect();
    // A recovery that no longer fits may have left its protection in the scenario.
    let label = match fitting.len() == switches.len() {
        true => say!("Unprotected", "无保护"),
        false => say!("All applicable recoveries off", "关闭仍适用的恢复手段"),
    };
    let mut variants = vec![Candidate {
        label,
        source: VariantSource::Unprotected,
        is_on: changes_nothing(&all_off),
        switch: all_off.clone(),
        differences: Vec::new(),
        result: to_run(all_off.clone()),
    }];

    let holding: Vec<_> = switches.iter().filter(|switch| changes_nothing(&switch.on)).collect();
    let is_same = |a: &Patch, b: &Patch| a.value == b.value && root.indexed(&a.path) == root.indexed(&b.path);
    let extends = |larger: &[Patch], own: &[Patch]| {
        larger.len() > own.len() && own.iter().all(|change| larger.iter().any(|other| is_same(change, other)))
    };
    for (recovery, own) in recoveries.iter().zip(&switches) {
        let name = &recovery.name.0;
        // A recovery that makes the same changes and more takes this one's place.
        let larger = holding.iter().filter(|other| extends(&other.on, &own.on));
        let displacing: Vec<_> = larger.flat_map(|other| other.off.clone()).collect();
        let is_on = holding.contains(&own) && displacing.is_empty();
        variants.push(Candidate {
            label: Message::of(name).in_chinese(Message::of(recovery.name_zh.as_ref().unwrap_or(name))),
            source: VariantSource::Recovery(recovery.improves.clone()),
            is_on,
            switch: if is_on { own.off.clone() } else { [&displacing[..], &own.on].concat() },
            differences: Vec::new(),
            result: to_run([&all_off[..], &own.on].concat()),
        });
    }
    Ok(variants)
}
