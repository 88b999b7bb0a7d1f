//! A query's physical plan, with the accumulators of each node.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::expression::{call, is_in_name, items, listed};
use super::record::Accumulator;
use crate::base::Problem;
use crate::labs::join::observed::JoinKind;

/// Each join adds about ten levels.
const MOST_DEPTH: usize = 1000;

const EQUI_JOINS: [&str; 3] = ["SortMergeJoin", "ShuffledHashJoin", "BroadcastHashJoin"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Metric {
    OutputRows,
    Duration,
    RecordsRead,
    LocalBytes,
    RemoteBytes,
    LocalBlocks,
    RemoteBlocks,
    RecordsWritten,
    BytesWritten,
    DataSize,
    Partitions,
    PartitionSizes,
    SkewedPartitions,
    SkewedSplits,
}

impl Metric {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "number of output rows" => Self::OutputRows,
            "duration" => Self::Duration,
            "records read" => Self::RecordsRead,
            "local bytes read" => Self::LocalBytes,
            "remote bytes read" => Self::RemoteBytes,
            "local blocks read" => Self::LocalBlocks,
            "remote blocks read" => Self::RemoteBlocks,
            "shuffle records written" => Self::RecordsWritten,
            "shuffle bytes written" => Self::BytesWritten,
            "data size" => Self::DataSize,
            "number of partitions" => Self::Partitions,
            "partition data size" => Self::PartitionSizes,
            "number of skewed partitions" => Self::SkewedPartitions,
            "number of skewed partition splits" => Self::SkewedSplits,
            _ => return None,
        })
    }
}

/// A node's place in `Plan::nodes`.
pub(super) type NodeId = usize;

/// An exchange that is reused appears once, and has several parents.
pub(super) struct Plan {
    pub nodes: Vec<Node>,
}

pub(super) struct Node {
    pub name: String,
    pub text: String,
    pub schema: String,
    pub location: String,
    /// The first of them, if there are several.
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    /// The top node of the part of the plan that runs in one stage with this node.
    pub fragment: NodeId,
    pub metrics: BTreeMap<Metric, Accumulator>,
}

pub(super) struct EquiJoin<'a> {
    pub kind: JoinKind,
    pub keys: [Vec<&'a str>; 2],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NodeInfo<'a> {
    node_name: String,
    simple_string: String,
    #[serde(borrow)]
    children: Vec<&'a RawValue>,
    #[serde(default)]
    metadata: ScanInfo,
    #[serde(default, borrow)]
    metrics: Vec<MetricInfo<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ScanInfo {
    read_schema: String,
    location: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetricInfo<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    accumulator_id: Accumulator,
}

pub(super) fn mentions_join(plan: &RawValue) -> bool {
    EQUI_JOINS.iter().any(|name| plan.get().contains(name))
}

impl Plan {
    /// It parses one level at a time, since a plan of seven joins is deeper than `serde_json` will recurse.
    pub fn parse(plan: &RawValue) -> Result<Self, Problem> {
        let (mut nodes, mut exchanges) = (Vec::<Node>::new(), BTreeMap::new());
        let mut waiting = vec![(plan, None::<NodeId>, 0)];
        while let Some((json, parent, depth)) = waiting.pop() {
            let info = serde_json::from_str::<NodeInfo>(json.get()).ok().filter(|_| depth < MOST_DEPTH);
            let info = info.ok_or_else(|| {
                problem!(
                    "A query's plan in the log is damaged, or has more than {most} levels.",
                    "日志中某个查询的执行计划已损坏，或超过 {most} 层。",
                    most = MOST_DEPTH
                )
            })?;
            let metrics = info.metrics.iter().filter_map(|it| Some((Metric::named(&it.name)?, it.accumulator_id)));
            let mut node = Node {
                name: info.node_name.trim().into(),
                text: info.simple_string,
                schema: info.metadata.read_schema,
                location: info.metadata.location,
                parent,
                children: Vec::new(),
                fragment: nodes.len(),
                metrics: metrics.collect(),
            };
            let identity = node.metric(Metric::DataSize).filter(|_| node.starts_fragment());
            let id = identity.map_or(nodes.len(), |identity| *exchanges.entry(identity).or_insert(nodes.len()));
            if let Some(parent) = parent.map(|parent| &mut nodes[parent]) {
                parent.children.push(id);
                if !node.starts_fragment() && !parent.is_scan() {
                    node.fragment = parent.fragment;
                }
            }
            if id == nodes.len() {
                waiting.extend(info.children.into_iter().rev().map(|child| (child, Some(id), depth + 1)));
                nodes.push(node);
            }
        }
        Ok(Self { nodes })
    }

    /// The children whose rows the node takes in.
    pub fn inputs(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.nodes[id].children.iter().copied().filter(|child| !self.nodes[*child].operator().contains("Subquery"))
    }

    /// The nodes above this one, nearest first.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.nodes[id].parent, |id| self.nodes[*id].parent).map(|id| &self.nodes[id])
    }

    /// Each node after its children, and left before right.
    pub fn in_running_order(&self) -> Vec<NodeId> {
        let (mut order, mut seen, mut waiting) = (Vec::new(), BTreeSet::new(), vec![(0, false)]);
        while let Some((id, is_ready)) = waiting.pop() {
            if is_ready {
                order.push(id);
            } else if seen.insert(id) {
                waiting.push((id, true));
                waiting.extend(self.nodes[id].children.iter().rev().map(|child| (*child, false)));
            }
        }
        order
    }
}

impl Node {
    /// The first word of its name. The rest may hold a path or SQL.
    pub fn operator(&self) -> &str {
        operator_of(&self.name)
    }

    pub fn metric(&self, metric: Metric) -> Option<Accumulator> {
        self.metrics.get(&metric).copied()
    }

    pub fn is_shuffle(&self) -> bool {
        self.operator() == "Exchange"
    }

    pub fn is_broadcast(&self) -> bool {
        self.operator() == "BroadcastExchange"
    }

    /// Spark 3.0 and 3.1 have the second name.
    pub fn is_adaptive_read(&self) -> bool {
        matches!(self.operator(), "AQEShuffleRead" | "CustomShuffleReader")
    }

    pub fn is_scan(&self) -> bool {
        self.operator().ends_with("Scan")
    }

    pub fn is_join(&self) -> bool {
        self.operator().ends_with("Join") || self.operator() == "CartesianProduct"
    }

    fn starts_fragment(&self) -> bool {
        self.is_shuffle() || self.is_broadcast() || self.operator().starts_with("Subquery")
    }

    /// It only holds other nodes together, or hands their rows on.
    pub fn is_wrapper(&self) -> bool {
        let name = self.operator();
        matches!(name, "WholeStageCodegen" | "InputAdapter" | "AdaptiveSparkPlan" | "ColumnarToRow" | "RowToColumnar")
            || name.starts_with("Reused")
            || name.ends_with("QueryStage")
            || self.is_adaptive_read()
    }

    /// The count in `Exchange hashpartitioning(id#11L, 32), ENSURE_REQUIREMENTS`.
    pub fn hash_partitions(&self) -> Option<u32> {
        let (_, arguments) = call(items(self.text.strip_prefix("Exchange ")?)[0])
            .filter(|(partitioning, _)| *partitioning == "hashpartitioning")?;
        arguments.last()?.parse().ok()
    }

    pub fn equi_join(&self) -> Option<EquiJoin<'_>> {
        EQUI_JOINS.contains(&self.operator()).then_some(())?;
        let arguments = items(&self.text[self.text.find('[')?..]);
        let [left, right, kind, rest @ ..] = &arguments[..] else { return None };
        let is_null_aware = self.operator() == "BroadcastHashJoin" && rest.get(1) == Some(&"true");
        let kind = match *kind {
            "Inner" | "Cross" => JoinKind::Inner,
            "LeftOuter" | "LeftSingle" => JoinKind::Left,
            "RightOuter" => JoinKind::Right,
            "FullOuter" => JoinKind::Full,
            "LeftSemi" => JoinKind::Semi,
            "LeftAnti" if !is_null_aware => JoinKind::Anti,
            _ => return None,
        };
        Some(EquiJoin { kind, keys: [listed(left), listed(right)] })
    }
}

pub(super) fn operator_of(name: &str) -> &str {
    name.trim_start_matches("Execute ").split(|c| !is_in_name(c)).next().unwrap_or_default()
}
