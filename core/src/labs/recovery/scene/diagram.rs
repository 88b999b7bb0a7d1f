//! The system as a picture: callers before what they call, in layers, with each component's state over time.

use serde::{Deserialize, Serialize};

use crate::base::{Message, SimTime, Text, sort_by_key};
use crate::labs::recovery::design::{Fault, Store};
use crate::labs::recovery::mechanism::Circuit;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::{StepSample, to_seconds};
use crate::report::{Amount, Unit};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagram {
    pub stations: Vec<Station>,
    pub edges: Vec<Edge>,
    pub layers: usize,
    pub lanes: usize,
    step: SimTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Station {
    pub name: String,
    pub role: Message,
    pub layer: usize,
    /// The position within the layer. A layer with fewer components is centred, so this can end in .5.
    pub lane: f64,
    /// For each step: the offered rate, the share that failed, the depth, and the share of workers that were busy.
    readings: Vec<[f32; 4]>,
    faults: Vec<(SimTime, SimTime, Message)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// The label of an edge that is used only after a failure or a cache miss.
    pub aside: Option<Message>,
    /// For each step, if it has a breaker: closed, probing or open.
    circuits: Vec<u8>,
}

impl Diagram {
    pub(super) fn new(run: &Outcome) -> Self {
        let edges = edges(run);
        let layers = layers(run, &edges);
        let mut rows = vec![Vec::new(); layers.iter().max().map_or(0, |last| last + 1)];
        layers.iter().enumerate().for_each(|(component, layer)| rows[*layer].push(component));
        let (width, mut lanes) = (rows.iter().map(Vec::len).max().unwrap_or(0), vec![0.0; layers.len()]);
        // Order each layer by the mean lane of the components that lead to each member.
        for row in &mut rows {
            let pull = |to: &usize| {
                let before = edges.iter().filter(|edge| edge.to == *to && layers[edge.from] < layers[*to]);
                let sum: f64 = before.clone().map(|edge| lanes[edge.from]).sum();
                (sum / before.count().max(1) as f64 * 1000.0) as u64
            };
            sort_by_key(row, pull);
            let margin = (width - row.len()) as f64 / 2.0;
            row.iter().enumerate().for_each(|(lane, component)| lanes[*component] = lane as f64 + margin);
        }
        let span = |(fault, end): (&Fault, Option<SimTime>)| {
            (fault.from, end.unwrap_or(SimTime::NEVER), Message::of(&fault.kind.choice().label))
        };
        let is_hit = |fault: &Fault, component: usize| {
            let fields = &run.design.components[component];
            fault.hits(component) && (0..fields.most_instances).any(|instance| fault.covers(fields, instance))
        };
        let station = |component: usize| Station {
            name: run.name(component).into(),
            role: Message::of(&run.design.components[component].role.choice().label),
            layer: layers[component],
            lane: lanes[component],
            readings: readings(run, component),
            faults: run.faults().filter(|(fault, _)| is_hit(fault, component)).map(span).collect(),
        };
        let stations = (0..layers.len()).map(station).collect();
        Self { stations, edges, layers: rows.len(), lanes: width, step: run.metrics.step }
    }

    fn at<T: Copy>(&self, steps: &[T], at: SimTime) -> Option<T> {
        steps.get((at.0 / self.step.0) as usize).or(steps.last()).copied()
    }

    /// A component's load in words, whether calls to it are failing, and how full its workers are.
    pub fn load(&self, station: &Station, at: SimTime) -> (Vec<Message>, bool, f64) {
        let [offered, failing, depth, busy] = self.at(&station.readings, at).unwrap_or_default().map(f64::from);
        let share = Amount(Unit::Percent, (failing * 100.0).ceil() / 100.0);
        let words = [
            Some(Message::of(&Amount(Unit::PerSecond, offered))),
            (failing > 0.0).then(|| say!("{share} fail", "失败 {share}", share)),
            (depth > 0.0).then(|| say!("{count} waiting", "积压 {count}", count = depth as u64)),
        ];
        (words.into_iter().flatten().collect(), failing > 0.0, busy)
    }

    /// The words for an edge's breaker, and whether it is closed.
    pub fn breaker(&self, edge: &Edge, at: SimTime) -> Option<(Text, bool)> {
        const STATES: [Text; 3] = [Text("closed", "闭合"), Text("half-open", "半开"), Text("open", "熔断")];
        self.at(&edge.circuits, at).map(|circuit| (STATES[usize::from(circuit)], circuit == Circuit::Closed as u8))
    }
}

impl Station {
    pub fn fault(&self, at: SimTime) -> Option<&Message> {
        self.faults.iter().find(|(from, until, _)| (*from..*until).contains(&at)).map(|fault| &fault.2)
    }

    pub fn charts(&self) -> [String; 3] {
        ["load", "latency", "depth"].map(|chart| format!("{chart}:{}", self.name))
    }

    pub(crate) fn first_fault(&self) -> Option<&Message> {
        self.faults.first().map(|fault| &fault.2)
    }

    pub fn is_ever_broken(&self) -> bool {
        !self.faults.is_empty()
    }
}

fn readings(run: &Outcome, component: usize) -> Vec<[f32; 4]> {
    let is_client = run.design.components[component].role == Role::Client;
    let reading = |(step, sample): (usize, &StepSample)| {
        let (meter, seconds) = (&sample.meter, run.seconds_in(step));
        let busy = (to_seconds(meter.held) / seconds).max(sample.busy as f64);
        let busy = sample.workers.map_or(0.0, |workers| busy / workers as f64);
        let failing = meter.failed as f64 / (meter.failed + meter.succeeded).max(1) as f64;
        // A client always has requests in flight, so up to one second's worth is not shown as a backlog.
        let depth = if is_client && sample.depth as f64 <= meter.offered as f64 / seconds { 0 } else { sample.depth };
        [meter.offered as f64 / seconds, failing, depth as f64, busy.min(1.0)].map(|value| value as f32)
    };
    run.metrics.samples[component].iter().enumerate().map(reading).collect()
}

fn edges(run: &Outcome) -> Vec<Edge> {
    let (design, mut edges) = (&run.design, Vec::<Edge>::new());
    let mut add = |from, to, aside: Option<Message>, circuits: Vec<u8>| {
        let Some(edge) = edges.iter_mut().rev().take(400).find(|edge| (edge.from, edge.to) == (from, to)) else {
            return edges.push(Edge { from, to, aside, circuits });
        };
        edge.aside = edge.aside.take().filter(|_| aside.is_some());
        edge.circuits.resize(edge.circuits.len().max(circuits.len()), 0);
        edge.circuits.iter_mut().zip(circuits).for_each(|(ours, theirs)| *ours = theirs.max(*ours));
    };
    for (index, (leg, tally)) in run.legs().enumerate() {
        let call = &design.calls[leg.call];
        let aside = match Some(index) {
            _ if index == call.first => None,
            index if index == call.standby => (!call.sends_to_both).then(|| say!("standby", "备用")),
            index if index == call.on_miss => Some(say!("on a miss", "未命中")),
            _ => Some(say!("fallback", "降级")),
        };
        add(leg.from, leg.to, aside, tally.circuits.iter().map(|circuit| *circuit as u8).collect());
        if let Some(Store::Cache(cache)) = call.store {
            add(leg.from, cache, Some(say!("buffer", "缓冲")), Vec::new());
        }
    }
    for (consumer, component) in design.components.iter().enumerate() {
        for source in component.sources() {
            add(source.queue, consumer, source.is_dead_letters.then(|| say!("dead letters", "死信")), Vec::new());
        }
    }
    edges
}

/// Puts each component in a layer after all that lead to it. An edge that closes a loop through a consumer is ignored.
fn layers(run: &Outcome, edges: &[Edge]) -> Vec<usize> {
    let components = &run.design.components;
    let mut onward = vec![Vec::new(); components.len()];
    edges.iter().for_each(|edge| onward[edge.from].push(edge.to));
    let (mut is_seen, mut finished) = (vec![false; components.len()], Vec::new());
    for start in 0..components.len() {
        let mut is_new = |index: usize| !std::mem::replace(&mut is_seen[index], true);
        let mut stack = Vec::from_iter(is_new(start).then_some((start, 0)));
        while let Some((component, next)) = stack.pop() {
            if let Some(&to) = onward[component].get(next) {
                stack.push((component, next + 1));
                stack.extend(is_new(to).then_some((to, 0)));
            } else {
                finished.push(component);
            }
        }
    }
    let follows_clients = |index: usize| components[index].role != Role::Client && components[0].role == Role::Client;
    let mut layers: Vec<_> = (0..components.len()).map(|index| usize::from(follows_clients(index))).collect();
    let mut is_placed = vec![false; components.len()];
    for component in finished.into_iter().rev() {
        is_placed[component] = true;
        for to in onward[component].iter().filter(|to| !is_placed[**to]) {
            layers[*to] = layers[*to].max(layers[component] + 1);
        }
    }
    layers
}
