//! Imports pasted project settings into the projects' fields.

mod scan;

use std::collections::BTreeSet;

use serde_json::Value;

use self::scan::{ParsedSetting, SettingKey};
use super::ImportContext;
use super::kind::FileKind;
use super::target::ImportTarget;
use crate::base::{Counted, Few, Lang, Problem, SimTime, excerpt};
use crate::import::table::Sheet;
use crate::scenario::Scalar;

pub(super) fn are_in(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(100_000)].to_ascii_lowercase().replace('_', "");
    scan::KEYS.iter().any(|(word, _)| start.contains(word))
}

pub(super) fn import(sheets: &[Sheet], target: &mut ImportTarget, context: &mut ImportContext) -> Result<(), Problem> {
    let (mut given, mut unchecked) = (BTreeSet::new(), false);
    for sheet in sheets {
        let known: Vec<_> = target.names().map(str::to_owned).collect();
        let scan = scan::scan(&sheet.text, &known).map_err(|problem| sheet.blame(problem))?;
        if scan.entries.is_empty() {
            let cause = say!("No setting could be read.", "没有读到任何配置项。");
            let hint =
                say!("Paste JSON, or lines such as EnableEvent=false.", "请粘贴 JSON，或 EnableEvent=false 这样的行。");
            return Err(sheet.blame(Problem::new(cause).hint(hint)));
        }
        let (first, mut projects) = (target.first_project().to_owned(), BTreeSet::new());
        for entry in &scan.entries {
            let blame = |problem| sheet.blame(problem).on_line(entry.line);
            let name = entry.project.as_deref().unwrap_or(&first);
            let project = target.project(name);
            projects.insert(name);
            if !given.insert((project, entry.key)) {
                let cause = say!(
                    "{key} is given twice for {name}.",
                    "{name} 的 {key} 出现了两次。",
                    key = entry.key.name(),
                    name = excerpt(name)
                );
                let hint = say!(
                    "Put each project's name above its settings, as in [sales].",
                    "请在每个项目的配置前写上项目名，例如 [sales]。"
                );
                return Err(blame(Problem::new(cause).hint(hint)));
            }
            target.confirm(project);
            set(entry, project, target).map_err(|problem| blame(problem.within(entry.key.name())))?;
            unchecked |= entry.key == SettingKey::SyncObject && !target.names_clusters;
        }
        context.imported.rows_used += scan.entries.len();
        context.imported.rows_skipped += scan.ignored.len();
        context.note(say!(
            "Read {name} as {kind}: used {settings} of {projects} ({names}).",
            "{name} 按{kind}读取：使用了 {projects}（{names}）的 {settings}。",
            name = sheet.name,
            kind = FileKind::Settings.label(),
            settings = Counted(scan.entries.len(), ["setting", "settings", "项配置"]),
            projects = Counted(projects.len(), ["project", "projects", "个项目"]),
            names = Few(projects.iter().collect())
        ));
        let added: Vec<_> = target.names().skip(known.len()).collect();
        if !added.is_empty() {
            context.ask(say!(
                "Are these your projects: {names}? The scenario had no projects with these names, so they were added, with no tables.",
                "{names} 是你的项目吗？场景中没有同名项目，已新增（不含任何表）。",
                names = Few(added)
            ));
        }
        if !scan.ignored.is_empty() {
            let others = Few(scan.ignored.iter().collect::<BTreeSet<_>>().into_iter().collect());
            context.note(say!(
                "Skipped the settings that the model does not use: {others}.",
                "跳过了模型用不到的配置项：{others}。",
                others
            ));
        }
        if scan.entries.iter().any(|entry| entry.project.is_none()) {
            context.note(say!(
                "Settings that name no project went to {first}.",
                "没有注明项目的配置已用于 {first}。",
                first
            ));
        }
    }
    if unchecked {
        context.ask(say!(
            "What are the two clusters called, exactly? Set their names and import the settings again, so that all of SyncObject is checked.",
            "两个集群的准确名称是什么？请填好集群名称后重新导入配置，才能完整核对 SyncObject。"
        ));
    }
    Ok(())
}

fn set(
    ParsedSetting { key, value, .. }: &ParsedSetting,
    project: usize,
    target: &mut ImportTarget,
) -> Result<(), Problem> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
    let (field, text) = match key {
        SettingKey::EnableEvent => ("enable_event", bool::parse(&text.to_ascii_lowercase())?.to_string()),
        SettingKey::ScanMetaInterval => ("scan_meta_interval", SimTime::parse(&text)?.exact().get(Lang::En)),
        SettingKey::InstanceCount => ("instance_count", u64::parse(&text)?.to_string()),
        SettingKey::SyncObject => {
            let clusters =
                [&target.scenario.clusters.primary, &target.scenario.clusters.standby].map(|name| name.0.clone());
            let mut wrong = [None, None];
            find_wrong_names("", value, &clusters, &mut wrong);
            for (field, name) in ["source_location", "dest_location"].into_iter().zip(wrong) {
                match name {
                    Some(name) => target.set_text(project, field, &name),
                    None => target.set(project, field, None),
                }
            }
            return Ok(());
        }
    };
    target.set(project, field, Some(text));
    Ok(())
}

/// Looks for wrong cluster names in a `SyncObject`. Only its key `sourceLocation` is documented, so no meaning is
/// assumed for the others. Any word in a key or a value that differs from a cluster's name only by case is a wrong
/// name.
fn find_wrong_names(key: &str, value: &Value, clusters: &[String; 2], wrong: &mut [Option<String>; 2]) {
    let is_exact = |word: &str| clusters.iter().any(|cluster| cluster == word);
    let text = value.as_str().unwrap_or_default();
    let words = [key, text].into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    for word in [key, text].into_iter().chain(words).filter(|word| !is_exact(word)) {
        if let Some(side) = clusters.iter().position(|cluster| cluster.eq_ignore_ascii_case(word)) {
            wrong[side] = Some(word.into());
        }
    }
    match value {
        Value::Array(items) => items.iter().for_each(|item| find_wrong_names(key, item, clusters, wrong)),
        Value::Object(entries) => entries.iter().for_each(|(key, item)| find_wrong_names(key, item, clusters, wrong)),
        Value::String(text) => match scan::nested(text) {
            Some(inner) => find_wrong_names(key, &inner, clusters, wrong),
            None if key.eq_ignore_ascii_case("sourceLocation") && !is_exact(text) => {
                _ = wrong[0].get_or_insert(text.clone())
            }
            None => {
                let mut words =
                    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty());
                let source = words.find(|word| word.eq_ignore_ascii_case("sourceLocation")).and_then(|_| words.next());
                wrong[0] = wrong[0].take().or(source.filter(|source| !is_exact(source)).map(Into::into));
            }
        },
        _ => {}
    }
}
