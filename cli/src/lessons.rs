//! The commands for trainers: `lessons` and `guide`.

use std::path::PathBuf;

use drillboard_core::catalog::address;
use drillboard_core::catalog::lesson::{Handout, Heading, Lesson};
use drillboard_core::{Document, Lang};

use crate::CommandError;
use crate::input::{from, read};
use crate::output::with_progress;

pub fn list(lang: Lang) -> Result<String, CommandError> {
    let line = |number: usize| {
        let (name, file) = Lesson::BUILT_IN[number];
        Ok(format!("{name:14} #{:3}  {}\n", address::short(number), Heading::of(file)?.title.get(lang)))
    };
    Lesson::in_order().map(line).collect()
}

pub fn handout(files: &[PathBuf], is_sheet: bool, lang: Lang) -> Result<String, CommandError> {
    let built_in = |number: usize| {
        Ok((with_progress(Lesson::rehearse(Lesson::BUILT_IN[number].1))?, Some(format!("#{}", address::short(number)))))
    };
    let own = |file: &PathBuf| {
        let (name, bytes) = read(file)?;
        let lesson = Document::from_bytes(&bytes).and_then(|file| with_progress(Lesson::rehearse(&file.to_file())));
        Ok((lesson.and_then(Lesson::flawless).map_err(|problem| from(&name, &problem))?, None))
    };
    let lessons: Result<Vec<_>, CommandError> = match files {
        [] => Lesson::in_order().map(built_in).collect(),
        files => files.iter().map(own).collect(),
    };
    Ok(if is_sheet { Handout::Sheet } else { Handout::Guide }.html(&lessons?, lang))
}
