//! One operator, and what its name says.

use super::plan::{Thread, Times, count_after};
use crate::labs::join::observed::{JoinKind, Movement};

#[derive(Default)]
pub(super) struct Operator<'a> {
    pub id: u32,
    /// Such as “CStore Scan on dw.sales s”.
    pub label: String,
    pub kind: Kind,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub is_subplan: bool,
    pub is_cte: bool,
    pub time: Option<Times>,
    /// Its time is a pair, as only the DNs' operators have.
    pub has_range: bool,
    /// The plan says that it never ran.
    pub is_idle: bool,
    /// Put out by all threads together.
    pub rows: Option<u64>,
    pub estimated_rows: Option<u64>,
    pub estimated_width: u32,
    pub actual_width: u32,
    pub removed_rows: u64,
    pub threads: Vec<Thread>,
    pub has_distribute_key: bool,
    /// `Hash Cond` or `Merge Cond`.
    pub condition: Option<&'a str>,
    pub join_filter: Option<&'a str>,
    pub index_condition: Option<&'a str>,
    pub filter: Option<&'a str>,
    pub skew_filters: Vec<&'a str>,
    /// The lines that may tell of a spill.
    pub spills: Vec<&'a str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    Join(Join),
    Stream(Stream),
    /// Of a table, a subquery or a function.
    Scan,
    /// Hash, Sort or Materialize: a join's own work if it is directly under one.
    Buffer,
    /// Turns rows into vectors, or back.
    Adapter,
    #[default]
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Join {
    pub kind: JoinKind,
    /// A right semi or right anti join keeps the rows of its second input.
    pub is_swapped: bool,
    pub is_nested_loop: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stream {
    pub route: Route,
    /// It sends at least some rows to more than one thread.
    pub copies: bool,
    /// The threads on each DN that receive, and that send.
    pub consumers: u32,
    pub producers: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    ToCoordinator,
    WithinNode,
    BetweenNodes(Movement),
}

impl Operator<'_> {
    pub fn new(id: u32, label: &str) -> Self {
        let mut operator = Self { id, label: label.trim().into(), ..Self::default() };
        let name = operator.name();
        operator.kind = match name.trim_start_matches("Vector ") {
            "Hash" | "Sort" | "Materialize" => Kind::Buffer,
            "Adapter" | "Row Adapter" => Kind::Adapter,
            name if name.starts_with("Streaming") => Kind::Stream(Stream::new(label)),
            name if name.contains("Scan") => Kind::Scan,
            name if name.contains("Join") || name.starts_with("Nest") => Kind::Join(Join::new(name)),
            _ => Kind::Other,
        };
        operator
    }

    /// The label without its table, index and options.
    pub fn name(&self) -> &str {
        let end = [" on ", " using ", "("].iter().filter_map(|mark| self.label.find(mark)).min();
        self.label[..end.unwrap_or(self.label.len())].trim_end()
    }

    pub fn join(&self) -> Option<Join> {
        if let Kind::Join(join) = self.kind { Some(join) } else { None }
    }

    pub fn stream(&self) -> Option<Stream> {
        if let Kind::Stream(stream) = self.kind { Some(stream) } else { None }
    }

    pub fn can_be_leaf(&self) -> bool {
        (self.kind == Kind::Scan && !self.name().contains("Subquery")) || self.name().ends_with("Result")
    }

    pub fn longest_ms(&self) -> f64 {
        self.time.map_or(0.0, |time| time.max_ms)
    }

    pub fn output_rows(&self) -> u64 {
        self.rows.unwrap_or(0)
    }

    pub fn width(&self) -> u32 {
        if self.actual_width > 0 { self.actual_width } else { self.estimated_width }
    }
}

impl Join {
    fn new(name: &str) -> Self {
        // “Left Anti Full” is the half of a rewritten full join that gives the unmatched rows.
        let kinds = [
            ("Anti", JoinKind::Anti),
            ("Semi", JoinKind::Semi),
            ("Full", JoinKind::Full),
            ("Left", JoinKind::Left),
            ("Right", JoinKind::Right),
        ];
        let kind = kinds.iter().find(|(word, _)| name.contains(word)).map_or(JoinKind::Inner, |found| found.1);
        let is_swapped = name.contains("Right") && matches!(kind, JoinKind::Anti | JoinKind::Semi);
        Self { kind, is_swapped, is_nested_loop: !name.contains("Hash") && !name.contains("Merge") }
    }
}

impl Stream {
    fn new(label: &str) -> Self {
        let options = label.split_once("type:").map_or("", |(_, options)| options);
        let name = options.split([':', ')']).next().unwrap_or_default().trim().replace('_', " ");
        let route = match &name {
            name if name.starts_with("LOCAL") => Route::WithinNode,
            name if name.contains("GATHER") => Route::ToCoordinator,
            name if name.contains("HYBRID") => Route::BetweenNodes(Movement::Hybrid),
            name if name.contains("PART BROADCAST") => Route::BetweenNodes(Movement::CopiesPartners),
            name if name.contains("PART ") => Route::BetweenNodes(Movement::SpreadsHotKeys),
            name if name.contains("BROADCAST") => Route::BetweenNodes(Movement::Broadcast),
            _ => Route::BetweenNodes(Movement::Redistribute),
        };
        let (consumers, rest) = count_after(options, "dop:").unwrap_or((1, ""));
        let producers = count_after(rest, "/").map_or(1, |found| found.0);
        let [consumers, producers] = [consumers, producers].map(|dop| dop.clamp(1, 1024) as u32);
        Self { route, copies: name.contains("BROADCAST") || name.contains("HYBRID"), consumers, producers }
    }
}
