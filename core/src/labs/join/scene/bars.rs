//! The charts of rows on each node.

use crate::base::{Message, sort_by_key};
use crate::labs::join::Side;
use crate::labs::join::model::{MOST_IMBALANCE, Outcome, Split};
use crate::labs::join::scenario::{Design, Distribution};
use crate::report::chart::{Bars, Dash, Ink, Level, Stack, Tone};

pub(super) fn charts(run: &Outcome) -> Vec<Bars> {
    let design = run.design();
    let step = run.step.as_ref().map(|step| {
        let title = say!(
            "{step} on {table}: rows per {node}",
            "{table} 上的 {step}：各{node}的行数",
            step = step.kind.choice().label,
            table = design.name(step.side),
            node = design.node_word()
        );
        chart(design, "step", title, stacks(design, step.side, step.rows.clone()).collect())
    });
    let storage = Side::each().filter_map(|side| storage(run, side));
    [join(run)].into_iter().chain(result(run)).chain(step).chain(storage).collect()
}

fn chart(design: &Design, id: &str, title: Message, stacks: Vec<Stack>) -> Bars {
    let (nodes, noun) = (design.nodes as usize, Message::of(&design.node_word()));
    let mean = stacks.iter().flat_map(|stack| &stack.rows).sum::<u128>() as f64 / nodes as f64;
    Bars { id: id.into(), title, noun, nodes, stacks, levels: Vec::new(), mean }
}

fn tone(side: Side) -> Tone {
    [Tone::Accent, Tone::Warn][side]
}

fn stacks(design: &Design, side: Side, [other, hot]: [Vec<u128>; 2]) -> impl Iterator<Item = Stack> + use<> {
    let table = design.name(side);
    let stack = |label, is_hot, rows| Stack { label, tone: tone(side), is_hot, rows };
    let other = stack(say!("{table}, other keys", "{table} 其他键", table), false, other);
    let hot = stack(say!("{table}, hot keys", "{table} 倾斜值", table), true, hot);
    [other, hot].into_iter().filter(|stack| stack.rows.iter().any(|rows| *rows > 0))
}

fn join(run: &Outcome) -> Bars {
    let (design, executed) = (run.design(), run.chosen());
    let build = |title, is_split: bool| {
        let rows = |side: Side| {
            let split = |node: usize| if is_split { executed.plan.split(side, node) } else { Split::WHOLE };
            let largest = |rows: &Vec<u128>| (0..rows.len()).map(|node| split(node).largest(rows[node])).collect();
            executed.run.traffic.received[side].each_ref().map(largest)
        };
        let mut stacks: Vec<_> = Side::each().flat_map(|side| stacks(design, side, rows(side))).collect();
        sort_by_key(&mut stacks, |stack| stack.is_hot);
        chart(design, "join", title, stacks)
    };
    let mut bars = build(say!("Input rows per {node}", "各{node}的输入行数", node = design.node_word()), false);
    if !executed.plan.splits.is_empty() {
        let ink = Ink::line(Tone::Bad, Dash::Dotted);
        let rows = (0..bars.nodes).map(|node| bars.total(node)).collect();
        let before = Level { label: say!("before the split", "拆分之前"), ink, rows };
        let after = build(say!("Rows in each partition's largest task", "各分区中最大任务的行数"), true);
        bars = Bars { levels: vec![before], mean: bars.mean, ..after };
    }
    let partitions = design.observed.as_ref().map(|observed| &observed.join().partitions);
    bars.levels.extend(partitions.filter(|partitions| partitions.len() == bars.nodes).map(|partitions| Level {
        label: say!("the real run", "实际运行"),
        ink: Ink::line(Tone::Good, Dash::Solid),
        rows: partitions.iter().map(|partition| partition.input_rows().into()).collect(),
    }));
    bars.levels.extend(Side::each().filter_map(|side| observed(design, side)));
    bars
}

/// Charts the result rows if they are skewed and outweigh the input, since the input's chart then hides the cause.
fn result(run: &Outcome) -> Option<Bars> {
    let (design, executed) = (run.design(), run.chosen());
    let outweighs_input = executed.result_rows(executed.busiest_work.node) > executed.busiest.rows;
    let title = say!("Result rows per {node}", "各{node}产生的结果行数", node = design.node_word());
    let rows = (0..design.nodes as usize).map(|node| executed.result_rows(node)).collect();
    let stack = Stack { label: say!("result", "结果"), tone: Tone::Accent, is_hot: false, rows };
    (executed.work_imbalance > MOST_IMBALANCE && outweighs_input).then(|| chart(design, "result", title, vec![stack]))
}

/// The observed rows, drawn over the bars. They are left out if they come from a cluster of another size.
fn observed(design: &Design, side: Side) -> Option<Level> {
    let rows = Some(design.observed_rows(side)).filter(|rows| rows.len() == design.nodes as usize)?;
    Some(Level {
        label: say!("{table}, observed", "{table} 实测", table = design.name(side)),
        ink: Ink::line([Tone::Bad, Tone::Good][side], [Dash::Solid, Dash::Dotted][side]),
        rows,
    })
}

fn storage(run: &Outcome, side: Side) -> Option<Bars> {
    let (design, levels) = (run.design(), Vec::from_iter(observed(run.design(), side)));
    ((design.table(side).distributed_by == Distribution::Key && design.shows_storage(side)) || !levels.is_empty()).then(
        || {
            let title = say!(
                "Stored rows of {table} per {node}",
                "各{node}存储的 {table} 行数",
                table = design.name(side),
                node = design.node_word()
            );
            let rows = run.relation(side).stored_rows.clone();
            let stack = Stack { label: say!("simulated", "模拟值"), tone: tone(side), is_hot: false, rows };
            Bars { levels, ..chart(design, &format!("{}-storage", side.key()), title, vec![stack]) }
        },
    )
}
