//! A scenario inside an HTML report: the attribute `data-drillboard-scenario="r1:…"`. It is a stored format.

use super::Document;
use crate::base::{Problem, Setting, packing};

/// Users' text in a report has its quotes escaped, so it cannot hold this.
const ATTRIBUTE: &str = "data-drillboard-scenario=\"";
const VERSION: &str = "r1:";
/// The attribute's value in a report that holds no scenario.
pub(crate) const LEFT_OUT: &str = "left-out";

pub(crate) fn word(document: &Document) -> String {
    format!("{VERSION}{}", packing::pack(document.to_file().as_bytes()))
}

pub(crate) fn is_page(text: &str) -> bool {
    let start = text.trim_start().chars().take(14).collect::<String>().to_ascii_lowercase();
    ["<!doctype html", "<html"].iter().any(|opening| start.starts_with(opening))
}

pub(crate) fn open(page: &str) -> Result<String, Problem> {
    let damaged = || {
        problem!(
            "This web page is not a Drillboard report, or it was cut off.",
            "这个网页不是 Drillboard 报告，或已被截断。"
        )
    };
    let word = page.rsplit_once(ATTRIBUTE).and_then(|(_, rest)| rest.split_once('"')).ok_or_else(damaged)?.0;
    if word == LEFT_OUT {
        return Err(problem!(
            "This report was written without its imported keys, so it cannot be reopened.",
            "这份报告不含导入的键，因此无法重新打开。"
        )
        .hint(say!(
            "Open the scenario file, or make the report again with every imported key included.",
            "请打开场景文件，或在生成报告时附带全部导入的键。"
        ))
        .asking(Setting::Reopenable));
    }
    let packed = word.strip_prefix(VERSION).ok_or_else(|| {
        problem!("This report was made by a newer Drillboard.", "此报告由更新版本的 Drillboard 生成。")
    })?;
    String::from_utf8(packing::unpack(packed, damaged)?).map_err(|_| damaged())
}
