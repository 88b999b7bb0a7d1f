//! The fields that open every scenario.

use super::{Field, Node, Param, field};
use crate::base::{Problem, excerpt};

pub(crate) const FORMAT: Field =
    field("Format", "格式版本", "The version of the file format: 1.", "文件格式的版本：1。").hidden().shared();
pub(crate) const KIND: Field =
    field("Lab", "实验室", "The lab that runs this file.", "运行此文件的实验室。").hidden().shared();
pub(crate) const TITLE: Field = field("Title", "标题", "A name for this study.", "本次分析的名称。").shared();
pub(crate) const SEED: Field = field(
    "Random seed",
    "随机种子",
    "The same seed always gives the same result. Change it to see how much chance matters.",
    "随机种子相同，结果就相同。更换它可以看出随机因素的影响。",
)
.or("1")
.shared();

pub(crate) fn title(root: &Node) -> Result<Option<String>, Problem> {
    Param::read(root.get("title"), &TITLE)
}

pub(crate) fn seed(root: &Node) -> Result<u64, Problem> {
    Param::read(root.get("seed"), &SEED)
}

pub(crate) fn check_format(root: &Node) -> Result<(), Problem> {
    match root.get("format").and_then(Node::scalar) {
        Some("1") => Ok(()),
        Some(other) => Err(problem!(
            "This file is in format {other}, and this Drillboard reads format 1.",
            "此文件的格式版本为 {other}，当前 Drillboard 只能读取版本 1。",
            other = excerpt(other)
        )
        .hint(say!(
            "If a newer Drillboard saved it, open it there.",
            "如果它由更新版本的 Drillboard 保存，请用新版本打开。"
        ))
        .within("format")),
        None => Err(problem!("The file does not state its format.", "文件没有注明格式版本。")
            .hint(say!("Begin it with: format = 1", "请在开头写上：format = 1"))
            .within("format")),
    }
}
