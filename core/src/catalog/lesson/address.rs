//! A lesson in the fragment of an address: `L3` for a built-in one, or `lesson1=` and the packed file. `.2` after
//! either is its second step.

use super::Lesson;
use crate::base::limits::LESSON_BYTES;
use crate::base::{Problem, packing};
use crate::catalog::address::damaged;

const PACKED: &str = "lesson1=";

pub fn short(number: usize) -> String {
    format!("L{number}")
}

fn index(fragment: &str) -> Option<usize> {
    fragment.strip_prefix(['L', 'l'])?.parse().ok()
}

pub fn is_short(fragment: &str) -> bool {
    index(fragment).is_some()
}

/// The lesson after this one on the default path.
pub fn next_lesson(fragment: &str) -> Option<String> {
    let own = index(fragment)?;
    super::DEFAULT_PATH.into_iter().skip_while(|number| *number != own).nth(1).map(short)
}

pub fn lesson_fragment(file: &str) -> Result<String, Problem> {
    LESSON_BYTES.check(file.len() as f64)?;
    Ok(format!("{PACKED}{}", packing::pack(file.as_bytes())))
}

pub fn step(lesson: &str, step: usize) -> String {
    if step == 0 { lesson.into() } else { format!("{lesson}.{}", step + 1) }
}

/// Splits a fragment into its lesson's and a step from 0, if it is a lesson's.
pub fn lesson_step(fragment: &str) -> Option<(String, usize)> {
    let (lesson, step) = fragment.split_once('.').unwrap_or((fragment, ""));
    let lesson = index(lesson).map(short).or(lesson.starts_with(PACKED).then(|| lesson.into()))?;
    Some((lesson, step.parse().unwrap_or(0_usize).saturating_sub(1)))
}

pub fn lesson(fragment: &str) -> Result<String, Problem> {
    let Some(word) = fragment.strip_prefix(PACKED) else {
        let file = index(fragment).and_then(|index| Lesson::BUILT_IN.get(index)).map(|lesson| lesson.1.into());
        return file.ok_or_else(|| {
            problem!(
                "The lessons go from L0 to L{last}.",
                "课程编号为 L0 至 L{last}。",
                last = super::BUILT_IN_COUNT - 1
            )
        });
    };
    String::from_utf8(packing::unpack(word, damaged)?).map_err(|_| damaged())
}
