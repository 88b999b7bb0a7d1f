//! Tells traces from manifests by how they begin, in a file of any compression or in an archive.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};

use super::spans::Format;
use crate::base::{Few, Message, Problem, encoding, excerpt};
use crate::import::{Member, Source};

const SAMPLE_BYTES: u64 = 200_000;

#[derive(Clone, Copy)]
enum Content {
    Traces(Format),
    Manifests,
}

impl Content {
    fn of(member: &mut Member) -> Option<Self> {
        let mut start = Vec::new();
        // What comes before any damage is enough to tell.
        drop(member.open(&Cell::default()).and_then(|bytes| bytes.take(SAMPLE_BYTES).read_to_end(&mut start)));
        let text = encoding::decode(&start).ok()?;
        if !text.trim_start().starts_with(['{', '[']) || text.trim_start().starts_with("{{") {
            let has_key = |key: &str| text.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with(key));
            return (has_key("apiVersion:") && has_key("kind:")).then_some(Self::Manifests);
        }
        let has = |key: &str| {
            let quoted = format!("\"{key}\"");
            text.match_indices(&quoted).any(|(at, _)| text[at + quoted.len()..].trim_start().starts_with(':'))
        };
        match () {
            () if ["resourceSpans", "resource_spans", "scopeSpans", "instrumentationLibrarySpans"]
                .into_iter()
                .any(has) =>
            {
                Some(Self::Traces(Format::Otlp))
            }
            () if has("spanID") && has("spans") => Some(Self::Traces(Format::Jaeger)),
            () if has("traceId") && has("id") && (has("localEndpoint") || (has("duration") && has("timestamp"))) => {
                Some(Self::Traces(Format::Zipkin))
            }
            () => (has("apiVersion") && has("kind")).then_some(Self::Manifests),
        }
    }
}

pub(super) fn is_known(source: &Source) -> bool {
    source.members().is_ok_and(|mut members| members.iter_mut().take(100).any(|member| Content::of(member).is_some()))
}

#[derive(Default)]
pub(super) struct Files {
    pub traces: Vec<(Member, Format)>,
    pub manifests: Vec<Member>,
    /// About the other files of an archive.
    pub note: Option<Message>,
}

impl Files {
    pub fn sort(sources: &[Source]) -> Result<Self, Problem> {
        let (mut files, mut others) = (Self::default(), Vec::new());
        for source in sources {
            for mut member in source.members().map_err(|error| broken(&source.name, &error))? {
                match Content::of(&mut member) {
                    Some(Content::Traces(format)) => files.traces.push((member, format)),
                    Some(Content::Manifests) => files.manifests.push(member),
                    // macOS adds these to an archive.
                    None if member.name.starts_with("._") => {}
                    None => others.push(excerpt(&member.name)),
                }
            }
        }
        files.note = (!others.is_empty()).then(|| {
            say!(
                "Left out files that hold neither traces nor manifests: {names}.",
                "以下文件既不是链路数据也不是清单，未导入：{names}。",
                names = Few(others)
            )
        });
        Ok(files)
    }
}

pub(super) fn broken(name: &str, error: &io::Error) -> Problem {
    if error.kind() == ErrorKind::UnexpectedEof {
        return problem!("{name} is cut off before its end.", "{name} 不完整，末尾被截断。", name)
            .hint(say!("Copy the file again once nothing writes to it.", "请等文件写入结束后重新复制。"));
    }
    problem!(
        "{name} is damaged, and cannot be read ({error}).",
        "{name} 已损坏，无法读取（{error}）。",
        name,
        error = error.to_string()
    )
    .hint(say!("Copy the file again.", "请重新复制该文件。"))
}
