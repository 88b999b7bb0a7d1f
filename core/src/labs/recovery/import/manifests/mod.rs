use crate::base::Problem;
use crate::import::{Imported, Member};
use crate::scenario::Document;
pub(super) struct Cluster;
pub(super) fn read(files: Vec<Member>) -> Result<Option<Cluster>, Problem> {
    match files.first() {
        Some(file) => Err(problem!(
            "{name} holds manifests, which are not read yet.",
            "{name} 是清单文件，暂不支持。",
            name = file.name
        )),
        None => Ok(None),
    }
}
impl Cluster {
    pub fn fill(&self, into: &Document, _: &mut Imported) -> Result<Document, Problem> {
        Ok(into.clone())
    }
}
