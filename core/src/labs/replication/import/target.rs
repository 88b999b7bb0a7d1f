//! The scenario that an import changes. Nothing is changed until all has been read.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ImportContext;
use super::assemble::DeclaredTable;
use super::preview::{ImportedProject, preview};
use super::views::TableName;
use crate::base::{Few, Path, Problem, SimTime, excerpt, limits};
use crate::import::read_target;
use crate::labs::replication::ReplicationLab;
use crate::labs::replication::datasets::ImportedData;
use crate::labs::replication::scenario::{Project, Scenario, TableFields};
use crate::scenario::{Document, Node, Patch, Root, Rows, Section};

pub(crate) fn as_guesses(root: &Node) -> Vec<Patch> {
    let count = root.get("project").and_then(Node::items).map_or(0, <[_]>::len);
    (0..count).map(|index| Patch::set(Path::of("project").join(index).join("confirmed"), "false")).collect()
}

fn was_imported_as(project: &Project, name: &str) -> bool {
    project.imported_as.as_ref().is_some_and(|exported| exported.eq_ignore_ascii_case(name))
}

pub(super) struct ImportTarget {
    document: Document,
    pub scenario: Scenario,
    pub names_clusters: bool,
    has_placeholder_link: bool,
    /// The data that the scenario held before this import, if it can be read.
    pub earlier: Option<Arc<ImportedData>>,
    pub patches: Vec<Patch>,
    /// Whether the import takes the place of the earlier writes, and does not add to them.
    replaces_writes: bool,
    added: Vec<String>,
    /// The indices of the added projects that no settings were given for.
    unconfirmed: BTreeSet<usize>,
}

impl ImportTarget {
    pub fn new(document: Document) -> Result<Self, Problem> {
        let has_placeholder_link = ReplicationLab::has_placeholder_link(&document);
        let (scenario, root) = read_target(&document, |root| Ok((Scenario::from_node(root)?, Root::clone(root))))?;
        let names_clusters = root.get("clusters").is_some();
        let earlier = scenario.imported.as_ref().and_then(|held| root.datasets(&held.rows).ok());
        let (patches, replaces_writes, added, unconfirmed) = Default::default();
        Ok(Self {
            document,
            scenario,
            names_clusters,
            has_placeholder_link,
            earlier,
            patches,
            replaces_writes,
            added,
            unconfirmed,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.scenario.project.iter().map(|project| &project.name.0).chain(&self.added).map(String::as_str)
    }

    pub fn first_project(&self) -> &str {
        self.names().next().unwrap_or("imported")
    }

    /// The index of the project with this name, or of the one that was imported under it. A missing project is added.
    pub fn project(&mut self, name: &str) -> usize {
        self.project_among(name, |_| true)
    }

    fn project_among(&mut self, name: &str, may_be_renamed: impl Fn(&Project) -> bool) -> usize {
        let known = self.names().position(|other| other.eq_ignore_ascii_case(name));
        let is_renamed = |project| was_imported_as(project, name) && may_be_renamed(project);
        known.or_else(|| self.scenario.project.iter().position(is_renamed)).unwrap_or_else(|| {
            let index = self.names().count();
            self.added.push(name.into());
            self.unconfirmed.insert(index);
            self.patches.push(Patch::set(Path::of("project").join(index), "{}"));
            self.set_text(index, "name", name);
            index
        })
    }

    pub fn set(&mut self, project: usize, key: &str, value: Option<String>) {
        self.patches.push(Patch { path: Path::of("project").join(project).join(key), value });
    }

    pub fn set_text(&mut self, project: usize, key: &str, text: &str) {
        self.patches.push(Patch::set_text(Path::of("project").join(project).join(key), text));
    }

    pub fn set_duration(&mut self, duration: SimTime) {
        self.scenario.duration = duration;
        self.patches.push(Patch::set_time(Path::of("duration"), duration));
    }

    pub fn confirm(&mut self, project: usize) {
        self.unconfirmed.remove(&project);
        self.set(project, "confirmed", None);
    }

    /// Whether the user has given writes to a table that an earlier inventory declared.
    pub fn is_answered(&self, TableName { project, table }: &TableName) -> bool {
        let projects = self.scenario.project.iter().filter(|_| self.has_views());
        let is_it = |other: &&Project| other.name.0.eq_ignore_ascii_case(project) || was_imported_as(other, project);
        let mut tables = projects.filter(is_it).flat_map(|project| &project.table);
        tables.any(|other| {
            other.name.0.eq_ignore_ascii_case(table) && (other.writes.is_some() || !other.backfill.is_empty())
        })
    }

    fn has_views(&self) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.has_views())
    }

    /// Replaces a project's tables. A table that an earlier inventory declared keeps its fields, except for its size
    /// and partitions. Returns whether anything that the user wrote is lost.
    fn declare(&mut self, project: usize, tables: &[&DeclaredTable]) -> bool {
        let (list, own) = (Path::of("project").join(project).join("table"), self.scenario.project.get(project));
        let own = own.map_or(&[][..], |project| &project.table);
        let is_same = |own: &TableFields, new: &DeclaredTable| {
            self.has_views() && own.name.0.eq_ignore_ascii_case(&new.name.table)
        };
        let inline = |table: &DeclaredTable| {
            let (name, DeclaredTable { bytes, partitions, .. }) = (toml_edit::Value::from(&table.name.table), table);
            let partitions = if *partitions > 1 { format!(", partitions = {partitions}") } else { String::new() };
            format!("{{ name = {name}, size = {bytes}{partitions} }}")
        };
        let (mut patches, mut length, mut is_lost) = (Vec::new(), own.len(), false);
        for (index, own) in own.iter().enumerate().rev() {
            let item = list.join(index);
            match tables.iter().find(|new| is_same(own, new)) {
                Some(new) => patches.extend(
                    [("size", new.bytes), ("partitions", new.partitions as u128)]
                        .map(|(key, value)| Patch::set(item.join(key), value.to_string())),
                ),
                None => {
                    patches.push(Patch::remove(item));
                    (length, is_lost) = (length - 1, is_lost || own.writes.is_some() || !self.has_views());
                }
            }
        }
        let new = tables.iter().filter(|new| !own.iter().any(|own| is_same(own, new))).map(|new| inline(new));
        if length > 0 {
            patches.extend((length..).zip(new).map(|(index, item)| Patch::set(list.join(index), item)));
        } else {
            let lines: String = new.map(|item| format!("  {item},\n")).collect();
            patches = vec![Patch { path: list, value: (!lines.is_empty()).then(|| format!("[\n{lines}]")) }];
        }
        self.patches.extend(patches);
        is_lost
    }

    /// Gives each project its part of the log and its declared tables, in place of what it had.
    pub fn replay(
        &mut self,
        data: ImportedData,
        declared: &[DeclaredTable],
        context: &mut ImportContext,
    ) -> Result<ImportedData, Problem> {
        let had_writes = self.earlier.as_ref().is_some_and(|earlier| earlier.writes.len() > 0);
        self.replaces_writes = !(self.has_views() && data.has_views());
        if had_writes && self.replaces_writes {
            context.imported.replaces_work = true;
            context.note(say!("These rows replace the ones imported before.", "这些记录取代了之前导入的记录。"));
        }
        (0..self.scenario.project.len()).for_each(|index| self.set(index, "imported_as", None));
        let log = &data.writes;
        let projects = ImportedProject::all(log, declared);
        limits::PROJECTS.check(projects.len() as f64)?;
        let mut in_order: Vec<_> = projects.values().collect();
        in_order.sort_by_key(|project| project.position);
        let mut replaced = Vec::new();
        for project in &in_order {
            let index =
                self.project_among(project.name, |other| !projects.contains_key(&other.name.0.to_ascii_lowercase()));
            replaced.extend(self.declare(index, &project.declared).then_some(project.name));
            self.set_text(index, "imported_as", project.name);
        }
        if !replaced.is_empty() {
            context.imported.replaces_work = true;
            context.note(say!(
                "The import replaces the tables of {names}.",
                "导入的数据取代了 {names} 原有的表。",
                names = Few(replaced)
            ));
        }
        if log.last_write() >= self.scenario.duration {
            let duration = log.last_write().next_midnight();
            self.set_duration(duration);
            context.note(say!(
                "The run now lasts {duration}, to cover all the imported writes. The idle time after the last write lowers the mean RPO.",
                "模拟时长已延长到 {duration}，以覆盖导入的全部写入。最后一次写入之后的空闲时间会拉低平均 RPO。",
                duration,
            ));
        }
        context.imported.preview = preview(in_order);
        Ok(data)
    }

    pub fn finish(
        mut self,
        rows: Option<ImportedData>,
        files: &[String],
        context: &mut ImportContext,
    ) -> Result<Document, Problem> {
        if let Some(name) = self.added.iter().find(|name| self.scenario.stream.iter().any(|it| it.name.0 == **name)) {
            let cause = say!(
                "The files have a project “{name}”, and a log stream has that name.",
                "文件中有项目“{name}”，但已有同名的日志流。",
                name = excerpt(name)
            );
            return Err(Problem::new(cause)
                .hint(say!("Rename the stream, and import again.", "请先给日志流改名，再重新导入。")));
        }
        if self.has_placeholder_link {
            context.ask(say!(
                "The link is a placeholder of 10 Gbit/s: set your own.",
                "专线带宽暂按 10 Gbit/s 填写，请改成实际值。"
            ));
        }
        let unconfirmed = std::mem::take(&mut self.unconfirmed);
        unconfirmed.iter().for_each(|index| self.set(*index, "confirmed", Some("false".into())));
        if !unconfirmed.is_empty() {
            let names = unconfirmed.iter().map(|index| &self.added[index - self.scenario.project.len()]);
            context.ask(say!(
                "Is replication on for {names}, and with which settings? The files do not say, so a scan every 6 h is assumed. Import the project settings, or confirm that assumption.",
                "{names} 是否已开启复制，配置如何？文件里没有这些信息，暂按每 6 小时同步一次处理。请导入项目配置，或确认这一假设。",
                names = Few(names.collect())
            ));
        }
        if let Some(rows) = rows {
            if self.scenario.imported.is_some() && self.earlier.is_none() {
                context.note(say!(
                    "The rows imported before were missing or damaged, so these replace them.",
                    "之前导入的记录已缺失或损坏，现由这些记录取代。"
                ));
            }
            let is_kept = |name: &&str| {
                let has_rates = rows.rates.iter().flat_map(|record| &record.files).any(|file| file == name);
                self.earlier.is_some() && (has_rates || !self.replaces_writes)
            };
            let held = self.scenario.imported.iter().flat_map(|held| &held.source);
            let mut sources: Vec<_> = held.flat_map(|source| source.split(", ")).filter(is_kept).collect();
            sources.retain(|name| files.iter().all(|file| file != name));
            sources.extend(files.iter().map(String::as_str));
            self.patches.push(Patch::set_text(Path::of("imported.source"), &sources.join(", ")));
            self.patches.push(Patch::set_text(Path::of("imported.rows"), &self.document.hold(Rows::pack(rows)?)));
        }
        let document = self.document.changed(&self.patches)?;
        let checked = document.parse().and_then(|root| Scenario::from_node(&root));
        checked.map_err(|problem| Problem { line: None, ..document.place(problem) })?;
        Ok(document)
    }
}
