//! What only a join shows.

use drillboard_core::Lang;
use drillboard_core::base::Message;
use drillboard_core::labs::join::{JoinScene, ResultRows, Strategy, Trace};

use super::{columns, indented};

pub fn scene(scene: &JoinScene, lang: Lang) -> Vec<String> {
    let texts = |cells: &Vec<Message>| cells.iter().map(|cell| cell.get(lang)).collect::<Vec<_>>();
    let marks = [false].into_iter().chain(scene.strategies.iter().map(|strategy| strategy.is_chosen));
    let table = Strategy::table(&scene.strategies);
    let strategies =
        marks.zip(&table).map(|(is_chosen, row)| [vec![if is_chosen { "▶" } else { "" }.into()], texts(row)].concat());
    let reasons: String = scene.reasons.iter().map(|reason| reason.get(lang) + "\n").collect();

    let mut parts = Vec::from_iter(scene.rows.differ().then(|| rows(&scene.rows, lang)));
    parts.extend(scene.stages.as_ref().map(|stages| {
        let hint = say!(
            "To study another join, import the run with --join NUMBER.",
            "要分析其他关联，请在导入时加上 --join 编号。"
        );
        let has_others = stages.rows.iter().flat_map(|stage| &stage.joins).any(|join| !join.is_open);
        let notes = scene.fit.iter().chain(has_others.then_some(&hint)).map(|note| note.get(lang) + "\n");
        columns(stages.table().iter().map(texts), "") + &notes.collect::<String>()
    }));
    parts.extend([indented(&scene.plan.join("\n")) + &reasons, columns(strategies, "")]);
    parts.extend(scene.timing.as_ref().map(|anchor| {
        let request = say!(
            "To predict times, import a query plan or an event log, or say how long the query took:",
            "要预测耗时，请导入执行计划或事件日志，或给出查询的实际耗时："
        );
        format!("{}\n{}", request.get(lang), indented(&format!("--set observed.took=3h --set {anchor}")))
    }));
    parts.extend(scene.wanted_keys.as_ref().map(|(side, sql)| {
        let request = say!(
            "To name the hot keys, run this query, and import its result with --into SCENARIO --side {side}:",
            "要确定倾斜值，请执行以下查询，再用 --into 场景文件 --side {side} 导入结果：",
            side = side.key()
        );
        format!("{}\n{}", request.get(lang), indented(sql))
    }));
    parts.extend(scene.strategies.first().filter(|best| best.is_tested).map(|best| {
        say!("The best strategy: {label}", "最佳策略：{label}", label = best.label).get(lang)
            + "\n"
            + &indented(&best.sql())
    }));
    parts.extend(scene.step_query.as_deref().map(indented));
    let check = say!("To check this on a real cluster:", "在真实集群上核对：").get(lang);
    parts.push(format!("{check}\n{}{}\n", indented(&scene.check), scene.check_advice.get(lang)));
    parts
}

fn rows(rows: &ResultRows, lang: Lang) -> String {
    let joined = |cells: &[Message]| cells.iter().map(|cell| cell.get(lang)).collect::<Vec<_>>().join(" | ");
    let [ours, theirs] =
        ResultRows::headings().map(|heading| format!("{}: {}", heading.get(lang), joined(&rows.columns)));
    let lines = rows.lines.iter().map(|line| {
        let [ours, theirs] = [&line.actual, &line.expected].map(|row| row.as_deref().map_or("–".into(), joined));
        vec![if line.actual == line.expected { "" } else { "✕" }.into(), ours, theirs, line.repeats().get(lang)]
    });
    columns([vec![String::new(), ours, theirs, String::new()]].into_iter().chain(lines), "")
}

pub fn trace(trace: &Trace, lang: Lang) -> String {
    let path = |(table, cells): &(Message, [Message; 5])| {
        let steps = Trace::steps().into_iter().zip(cells).map(|(step, cell)| vec![step.get(lang), cell.get(lang)]);
        format!("{}\n{}", table.get(lang), columns(steps, "  "))
    };
    let sentences = [&trace.result].into_iter().chain(&trace.notes).map(|sentence| sentence.get(lang) + "\n");
    trace.columns.iter().map(path).chain(sentences).collect()
}
