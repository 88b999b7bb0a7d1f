//! The commands for trainers: `lessons` and `guide`.

use std::path::PathBuf;

use drillboard_core::catalog::address;
use drillboard_core::catalog::lesson::{Handout, Heading, Lesson};
use drillboard_core::{Document, Lang};

use crate::CommandError;
use crate::input::{from, read};
use crate::output::with_progress;

pub fn list(lang: Lang) -> Result<String, CommandError> {
    let line = |(index, (name, file))| {
        Ok(format!("{name:14} #{}  {}\n", address::short(index), Heading::of(file)?.title.get(lang)))
    };
    Lesson::BUILT_IN.into_iter().enumerate().map(line).collect()
}

pub fn handout(files: &[PathBuf], is_sheet: bool, lang: Lang) -> Result<String, CommandError> {
    let built_in =
        |(index, (_, file))| Ok((with_progress(Lesson::rehearse(file))?, Some(format!("#{}", address::short(index)))));
    let own = |file: &PathBuf| {
        let (name, bytes) = read(file)?;
        let lesson = Document::from_bytes(&bytes).and_then(|file| with_progress(Lesson::rehearse(&file.to_file())));
        Ok((lesson.and_then(Lesson::flawless).map_err(|problem| from(&name, &problem))?, None))
    };
    let lessons: Result<Vec<_>, CommandError> = match files {
        [] => Lesson::BUILT_IN.into_iter().enumerate().map(built_in).collect(),
        files => files.iter().map(own).collect(),
    };
    Ok(if is_sheet { Handout::Sheet } else { Handout::Guide }.html(&lessons?, lang))
}
