//! The first rows of the cluster's result, beside those of a single node.

use serde::{Deserialize, Serialize};

use crate::base::{Message, sort_by_key};
use crate::labs::join::Side;
use crate::labs::join::model::{KeyResult, Outcome};
use crate::labs::join::scenario::JoinType;
use crate::labs::join::sql::Sql;

const MOST_LINES: usize = 8;
/// Up to this many identical rows are shown one by one.
const FEW: u128 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultRows {
    pub columns: Vec<Message>,
    /// The lines where the results differ come first.
    pub lines: Vec<Line>,
    /// The lines hold all rows of both results.
    pub is_whole: bool,
}

/// A row of each result, with a cell for each column. A row is `None` if its result lacks it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub actual: Option<Vec<Message>>,
    pub expected: Option<Vec<Message>>,
    times: u128,
}

impl Line {
    /// How often the line occurs, if more than once.
    pub fn repeats(&self) -> Message {
        if self.times > 1 { say!("× {times}", "× {times}", times = self.times) } else { Message::default() }
    }
}

impl ResultRows {
    pub fn differ(&self) -> bool {
        self.lines.iter().any(|line| line.actual != line.expected)
    }

    pub fn headings() -> [Message; 2] {
        [say!("The cluster gives", "集群的结果"), say!("A single node gives", "单节点的结果")]
    }

    pub(super) fn new(run: &Outcome, sql: &Sql) -> Self {
        let result = run.comparison();
        let shows_right = !matches!(run.design().scenario.join.r#type, JoinType::Semi | JoinType::Anti);
        let sides = &Side::BOTH[..1 + usize::from(shows_right)];
        let mut lines: Vec<_> =
            result.first_wrong.iter().chain(&result.first_right).flat_map(|sample| lines(run, sides, sample)).collect();
        lines.truncate(MOST_LINES);
        let shown = |has: fn(&Line) -> bool| lines.iter().filter(|line| has(line)).map(|line| line.times).sum::<u128>();
        Self {
            columns: sides.iter().map(|side| Message::of(&sql.columns(*side).join(", "))).collect(),
            is_whole: shown(|line| line.actual.is_some()) == result.actual.rows()
                && shown(|line| line.expected.is_some()) == result.expected.rows(),
            lines,
        }
    }
}

fn lines(run: &Outcome, sides: &[Side], sample: &KeyResult) -> Vec<Line> {
    let key = |side: Side| run.show_class(side, sample.class);
    // The three kinds of row: joined, the left alone, and the right alone.
    let rows = [[true, true], [true, false], [false, true]].map(|has| {
        let cell = |side: &Side| key(*side).filter(|_| has[*side]).unwrap_or_else(|| Message::of("NULL"));
        sides.iter().map(cell).collect::<Vec<_>>()
    });
    let [mut actual, mut expected] =
        [sample.actual, sample.expected].map(|output| [output.joined, output.alone[0], output.alone[1]]);
    let mut lines = Vec::new();
    let mut pair = |ours: Option<usize>, theirs: Option<usize>| {
        let times =
            ours.map(|kind| actual[kind]).into_iter().chain(theirs.map(|kind| expected[kind])).min().unwrap_or(0);
        ours.into_iter().for_each(|kind| actual[kind] -= times);
        theirs.into_iter().for_each(|kind| expected[kind] -= times);
        let cells = |kind: usize| rows[kind].clone();
        let line = |times| Line { actual: ours.map(cells), expected: theirs.map(cells), times };
        lines.extend(if times <= FEW { vec![line(1); times as usize] } else { vec![line(times)] });
    };
    (0..3).for_each(|kind| pair(Some(kind), Some(kind)));
    (1..3).for_each(|kind| pair(Some(kind), Some(0)));
    (0..3).for_each(|kind| pair(Some(kind), None));
    (0..3).for_each(|kind| pair(None, Some(kind)));
    sort_by_key(&mut lines, |line| line.actual == line.expected);
    lines
}
