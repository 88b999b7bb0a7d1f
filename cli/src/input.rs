//! Reading files, and saying whether a problem comes from a file or from a flag.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use drillboard_core::base::limits::FILE_BYTES;
use drillboard_core::base::{Message, Setting};
use drillboard_core::import::Source;
use drillboard_core::scenario::Patch;
use drillboard_core::{Document, Problem};
use walkdir::{DirEntry, WalkDir};

use crate::CommandError;
use crate::args::ScenarioArgs;

/// A scenario file with its `--set` changes made.
pub struct OpenedFile {
    pub name: String,
    /// The file as the user has it, which is where lines are counted.
    original: Document,
    pub document: Document,
    patches: Vec<Patch>,
}

impl OpenedFile {
    pub fn new(scenario: &ScenarioArgs) -> Result<Self, CommandError> {
        let (name, bytes) = read(&scenario.file)?;
        if [".csv", ".xlsx"].iter().any(|ending| name.to_lowercase().ends_with(ending)) {
            return Err(error!(
                "{name} is a table, not a scenario. Use: drillboard import {name}",
                "{name} 是数据表，不是场景。请使用：drillboard import {name}", name
            ));
        }
        let original = Document::from_bytes(&bytes)?;
        let patches = scenario.set.iter().map(|assignment| Patch::parse(assignment)).collect::<Result<Vec<_>, _>>()?;
        let mut document = original.clone();
        if !patches.is_empty() {
            document.apply(&patches).map_err(|problem| {
                // A file that no change could be made to is itself at fault.
                let file_problem =
                    original.clone().apply(&[]).err().map(|problem| from(&name, &original.locate(problem)));
                file_problem.unwrap_or_else(|| from("--set", &problem))
            })?;
        }
        Ok(Self { name, original, document, patches })
    }

    pub fn explain(&self, problem: Problem) -> CommandError {
        if self.patches.iter().any(|patch| self.document.is_within(&problem.path, &patch.path)) {
            from("--set", &Problem { line: None, ..problem })
        } else {
            from(&self.name, &self.original.locate(problem))
        }
    }
}

pub fn from(origin: &str, problem: &Problem) -> CommandError {
    error!("{origin}: {problem}", "{origin}：{problem}", origin, problem = worded(problem))
}

/// The problem, and the flag that answers it if one does.
pub fn worded(problem: &Problem) -> Message {
    let Some(request) = &problem.request else { return problem.sentence() };
    let flag = match request.setting {
        Setting::Target => return problem.sentence().then(say!("Leave out --into.", "去掉 --into 即可。")),
        Setting::Column => "--column",
        Setting::DateOrder => "--date-order",
        Setting::KeyType => "--key-type",
        Setting::Reopenable => "--reopenable",
        Setting::Rows => "--rows",
        Setting::Shape => "--as",
    };
    problem.sentence().then(say!("The flag for that is {flag}.", "对应的参数是 {flag}。", flag))
}

/// The name and the bytes of a file that is needed whole.
pub fn read(path: &Path) -> Result<(String, Vec<u8>), CommandError> {
    let source = open(path, name_of(path))?;
    Ok((source.name.clone(), source.bytes()?))
}

/// A file, or the files in a folder and its subfolders, except hidden ones.
pub fn open_all(path: &Path) -> Result<Vec<Source>, CommandError> {
    if !path.is_dir() {
        return Ok(vec![open(path, name_of(path))?]);
    }
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut sources = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| unreadable(path, &error.into()))?;
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(path).unwrap_or(entry.path()).iter();
            let name = below.fold(name_of(path), |name, part| format!("{name}/{}", part.to_string_lossy()));
            sources.push(open(entry.path(), name)?);
        }
    }
    if sources.is_empty() {
        return Err(error!("The folder {name} has no files.", "文件夹 {name} 中没有文件。", name = name_of(path)));
    }
    Ok(sources)
}

fn open(path: &Path, name: String) -> Result<Source, CommandError> {
    let file = || File::open(path).map_err(|error| unreadable(path, &error));
    let pipe: Box<dyn Read> = match () {
        () if path == Path::new("-") => Box::new(io::stdin()),
        () if path.is_file() => return Ok(Source::open(name, file()?)?),
        () => Box::new(file()?),
    };
    // A pipe can be read only once, so it is held in memory.
    let mut bytes = Vec::new();
    pipe.take(FILE_BYTES.most as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    FILE_BYTES.check(bytes.len() as f64).map_err(|problem| from(&name, &problem))?;
    Ok(Source::new(name, bytes))
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        return "stdin".into();
    }
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn unreadable(path: &Path, error: &io::Error) -> CommandError {
    error!(
        "Cannot read {path}: {error}",
        "无法读取 {path}：{error}",
        path = path.display().to_string(),
        error = error.to_string()
    )
}
