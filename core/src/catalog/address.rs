//! A scenario in the fragment of an address: `s1=` and the packed file, or `example=NAME`.

pub use super::lesson::address::{is_short, lesson, lesson_fragment, lesson_step, next_lesson, short, step};
use crate::base::{Problem, packing};
use crate::lab::Example;
use crate::scenario::Folded;

/// Browsers take more, but mail and chat programs cut longer links.
const LONGEST: usize = 16_000;

/// The fragment, without its `#`, that opens a folded text with these packed rows.
pub fn fragment(text: &str, rows: Option<&str>) -> Result<String, Problem> {
    let may_fit = rows.is_none_or(|rows| rows.len() <= LONGEST_ROWS);
    let packed = may_fit.then(|| packing::pack(Folded::unfold(text, rows).as_bytes()));
    packed.filter(|word| word.len() <= LONGEST).map(|word| format!("s1={word}")).ok_or_else(too_large)
}

/// The most characters of packed rows that could be worth handing to [`fragment`].
pub const LONGEST_ROWS: usize = 2 * LONGEST;

pub fn too_large() -> Problem {
    let cause = say!(
        "This scenario is too large for a link, which holds {most} characters.",
        "场景太大，链接放不下（上限为 {most} 个字符）。",
        most = LONGEST
    );
    Problem::new(cause).hint(say!("Send it as a file instead.", "请改为发送文件。"))
}

/// The file that a fragment holds.
pub fn open(fragment: &str) -> Result<String, Problem> {
    let is_version = |key: &str| key.strip_prefix('s').is_some_and(|version| version.parse::<u32>().is_ok());
    match fragment.split_once('=') {
        Some(("s1", word)) if word.len() > LONGEST => Err(too_large()),
        Some(("s1", word)) => String::from_utf8(packing::unpack(word, damaged)?).map_err(|_| damaged()),
        Some(("example", name)) => Ok(Example::named(name)?.file.into()),
        Some((key, _)) if is_version(key) => {
            Err(problem!("This link was made by a newer Drillboard.", "此链接由更新版本的 Drillboard 生成。")
                .hint(say!("Open it on the site that made it.", "请在生成它的站点上打开。")))
        }
        _ => Err(damaged()),
    }
}

pub(crate) fn damaged() -> Problem {
    problem!("This link is damaged or was cut off.", "链接已损坏或被截断。")
        .hint(say!("Ask for it again, or for the scenario as a file.", "请重新索取链接，或索取场景文件。"))
}
