//! What an import holds for each project, and the preview of that.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::assemble::DeclaredTable;
use crate::base::{Bytes, Message, Text};
use crate::labs::replication::log::WriteLog;

pub(super) const PREVIEWED: usize = 10;

#[derive(Default)]
pub(super) struct ImportedProject<'a> {
    pub name: &'a str,
    pub position: usize,
    pub declared: Vec<&'a DeclaredTable<'a>>,
    tables: usize,
    units: usize,
    writes: usize,
    /// The project's size at the end of the log.
    bytes: u128,
}

impl<'a> ImportedProject<'a> {
    /// Every imported project, by its name in lower case.
    pub fn all(log: &'a WriteLog, declared: &'a [DeclaredTable<'a>]) -> BTreeMap<String, Self> {
        let mut sizes: Vec<_> = (0..log.unit_count()).map(|unit| log.initial(unit).unwrap_or(0)).collect();
        let mut write_counts = vec![0; sizes.len()];
        for write in log.writes() {
            sizes[write.unit as usize] = write.bytes;
            write_counts[write.unit as usize] += 1;
        }
        let (mut projects, mut sizes, mut write_counts) =
            (BTreeMap::new(), sizes.into_iter(), write_counts.into_iter());
        for (position, project) in log.projects.iter().enumerate() {
            let (tables, units) = (project.tables.len(), project.unit_count());
            let bytes = sizes.by_ref().take(units).map(u128::from).sum();
            let writes = write_counts.by_ref().take(units).sum();
            let imported = Self { name: &project.name, position, declared: Vec::new(), tables, units, writes, bytes };
            projects.insert(project.name.to_ascii_lowercase(), imported);
        }
        for table @ DeclaredTable { name, bytes, partitions } in declared {
            let empty = Self { name: &name.project, position: projects.len(), ..Self::default() };
            let imported = projects.entry(name.project.to_ascii_lowercase()).or_insert(empty);
            imported.declared.push(table);
            imported.tables += 1;
            imported.units += partitions;
            imported.bytes += bytes;
        }
        projects
    }
}

/// The largest projects, and the sum of all.
pub(super) fn preview(mut projects: Vec<&ImportedProject>) -> Vec<Vec<Message>> {
    projects.sort_by_key(|project| Reverse(project.bytes));
    let row = |name: Message, projects: &[&ImportedProject]| {
        let count = |of: fn(&&ImportedProject) -> usize| Message::of(&projects.iter().map(of).sum::<usize>());
        let size = Message::of(&Bytes(projects.iter().map(|project| project.bytes).sum()));
        vec![name, count(|each| each.tables), count(|each| each.units), count(|each| each.writes), size]
    };
    let headings = [
        ("Project", "项目"),
        ("Tables", "表"),
        ("Tables and partitions to copy", "复制单元（表或分区）"),
        ("Writes", "写入次数"),
        ("Size", "大小"),
    ];
    let rows = projects.iter().take(PREVIEWED).map(|project| row(Message::of(project.name), &[project]));
    let total =
        (projects.len() > 1).then(|| row(say!("All {count}", "全部 {count} 个", count = projects.len()), &projects));
    [headings.map(|(en, zh)| Message::of(&Text(en, zh))).into()].into_iter().chain(rows).chain(total).collect()
}
