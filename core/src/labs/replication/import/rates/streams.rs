//! Gives each imported series a `[[stream]]` in the scenario.

use super::reader::Series;
use crate::base::{Few, Path, Problem, excerpt, limits};
use crate::labs::replication::import::ImportContext;
use crate::labs::replication::import::target::ImportTarget;
use crate::labs::replication::scenario::LogStream;
use crate::scenario::Patch;

pub(super) struct Assignment {
    /// For each series, its stream's name in the scenario.
    pub names: Vec<String>,
    /// The records that streams replayed before, and that none replays now.
    pub abandoned: Vec<String>,
}

/// For each of the scenario's streams, the index of the series that it is to replay.
fn matches(streams: &[LogStream], all: &[Series]) -> Vec<Option<usize>> {
    let named = |name: &String| all.iter().position(|series| series.name == *name);
    let mut found: Vec<_> = streams.iter().map(|stream| named(stream.imported_as.as_ref()?)).collect();
    for is_same in [<str>::eq, str::eq_ignore_ascii_case] {
        for (index, series) in all.iter().enumerate() {
            let is_it = |at: &usize| found[*at].is_none() && is_same(&streams[*at].name.0, &series.name);
            if let Some(at) = (0..streams.len()).find(is_it).filter(|_| !found.contains(&Some(index))) {
                found[at] = Some(index);
            }
        }
    }
    // A stream that replays another file keeps it, since this file may be a second database's.
    if let ([only], [series]) = (streams, all)
        && series.is_unnamed
        && only.imported_as.is_none()
    {
        found[0] = Some(0);
    }
    found
}

pub(super) fn assign(
    all: &[Series],
    target: &mut ImportTarget,
    context: &mut ImportContext,
) -> Result<Assignment, Problem> {
    let streams = &target.scenario.stream;
    let found = matches(streams, all);
    let field = |index: usize, key: &str| Path::of("stream").join(index).join(key);
    let (mut patches, mut names) = (Vec::new(), vec![None; all.len()]);
    let [mut replaced, mut added, mut without_size, mut without_apply_rate, mut abandoned] = Default::default();
    let list = |list: &mut Vec<String>, is_in: bool, name: &str| list.extend(is_in.then(|| excerpt(name)));
    for (index, stream) in streams.iter().enumerate() {
        let Some(series) = found[index] else { continue };
        patches.push(Patch::remove(field(index, "rate")));
        patches.push(Patch::set_text(field(index, "imported_as"), &all[series].name));
        list(&mut replaced, stream.rate.is_some() || stream.imported_as.is_some(), &stream.name.0);
        list(&mut without_size, stream.size.is_none(), &stream.name.0);
        list(&mut without_apply_rate, stream.apply_rate.is_none(), &stream.name.0);
        abandoned.extend(stream.imported_as.clone());
        names[series].get_or_insert(stream.name.0.clone());
    }
    let untouched = streams.iter().zip(&found).filter(|(_, series)| series.is_none());
    let still_replayed: Vec<_> = untouched.filter_map(|(stream, _)| stream.imported_as.as_ref()).collect();
    abandoned.retain(|name| !still_replayed.contains(&name));

    let mut taken: Vec<String> = target.names().chain(streams.iter().map(|it| &*it.name.0)).map(Into::into).collect();
    let mut count = streams.len();
    for (series, assigned) in all.iter().zip(&mut names).filter(|(_, assigned)| assigned.is_none()) {
        let mut name = series.name.clone();
        while taken.contains(&name) {
            name += "_log";
        }
        if name != series.name {
            context.note(say!(
                "A project or another stream is named “{taken}”, so this log stream is named “{name}”.",
                "已有项目或日志流名为“{taken}”，因此这条日志流命名为“{name}”。",
                taken = excerpt(&series.name),
                name = excerpt(&name)
            ));
        }
        patches.push(Patch::set(Path::of("stream").join(count), "{}"));
        patches.push(Patch::set_text(field(count, "name"), &name));
        patches.push(Patch::set_text(field(count, "imported_as"), &series.name));
        for names in [&mut added, &mut without_size, &mut without_apply_rate] {
            list(names, true, &name);
        }
        taken.push(name.clone());
        (*assigned, count) = (Some(name), count + 1);
    }
    limits::STREAMS.check(count as f64)?;
    target.patches.extend(patches);
    report([added, replaced, without_size, without_apply_rate], context);
    Ok(Assignment { names: names.into_iter().flatten().collect(), abandoned })
}

fn report(lists: [Vec<String>; 4], context: &mut ImportContext) {
    let [added, replaced, without_size, without_apply_rate] =
        lists.map(|names| (!names.is_empty()).then_some(Few(names)));
    if let Some(names) = added {
        context.note(say!("Added these log streams: {names}.", "已添加日志流：{names}。", names));
    }
    if let Some(names) = replaced {
        context.imported.replaces_work = true;
        context.note(say!("The import replaces the rate of {names}.", "导入的数据取代了 {names} 原有的速率。", names));
    }
    if let Some(names) = without_size {
        context.ask(say!(
            "How large is the database of {names}? The files do not say. Until you set its size, copying everything back after a failure counts only the log.",
            "{names} 的数据库有多大？文件里没有这些信息。填写数据库大小之前，故障后的全量回传只计入日志。",
            names
        ));
    }
    if let Some(names) = without_apply_rate {
        context.ask(say!(
            "How fast does the standby apply the log of {names}? Until you set its apply rate, applying takes no time, so RTO may be too low.",
            "备库回放 {names} 日志的速率是多少？填写回放速率之前，回放不计耗时，RTO 可能偏小。",
            names
        ));
    }
}
