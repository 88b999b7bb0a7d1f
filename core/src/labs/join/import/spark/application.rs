//! Follows an application's events, and picks one of its queries.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::event::Event;
use super::files::several_applications;
use super::plan::Plan;
use super::record::{QueryRecord, StageRecord};
use super::settings::Properties;
use super::stages::Execution;
use crate::base::{Message, Problem, SimTime, list};
use crate::labs::join::observed::ObservedQuery;

/// The queries that a note offers besides the chosen one.
const OTHERS: usize = 5;

#[derive(Default)]
pub(super) struct Application {
    wanted: Option<u64>,
    has_started: bool,
    now_ms: u64,
    properties: Properties,
    executor_cores: BTreeMap<String, u16>,
    cores: u64,
    executor_memory_bytes: Option<u64>,
    running: BTreeMap<u64, QueryRecord>,
    query_of_stage: BTreeMap<u32, u64>,
    chosen: Option<Chosen>,
    /// Slowest first.
    with_join: Vec<Timed>,
    slowest_without_join: Option<Timed>,
    /// A query whose plan has an equi-join of which no task ran.
    join_not_run: Option<u64>,
    has_seen_wanted: bool,
}

#[derive(Clone, Copy)]
struct Timed {
    id: u64,
    ms: u64,
}

impl Timed {
    fn describe(self) -> Message {
        let time = SimTime::from_seconds(self.ms as f64 / 1000.0);
        say!("query {id} ({time})", "查询 {id}（{time}）", id = self.id.to_string(), time)
    }
}

struct Chosen {
    timed: Timed,
    query: ObservedQuery,
    notes: Vec<Message>,
}

impl Application {
    pub fn new(wanted: Option<u64>) -> Self {
        Self { wanted, ..Self::default() }
    }

    pub fn take(&mut self, event: Event) -> Result<(), Problem> {
        match event {
            Event::LogStart(start) if !self.has_started => self.properties = Properties::of_version(&start.version),
            Event::Environment(environment) => self.properties.set_all(environment.properties),
            Event::ApplicationStart(_) if self.has_started => return Err(several_applications()),
            Event::ApplicationStart(_) => self.has_started = true,
            Event::ApplicationEnd(end) => self.reach(end.time.0),
            Event::ExecutorAdded(executor) => {
                self.reach(executor.time.0);
                self.cores += u64::from(executor.info.cores);
                self.cores -= self.executor_cores.insert(executor.id, executor.info.cores).map_or(0, u64::from);
            }
            Event::ExecutorRemoved(executor) => {
                self.reach(executor.time.0);
                self.cores -= self.executor_cores.remove(&executor.id).map_or(0, u64::from);
            }
            // The driver's comes first, and is the only one in local mode.
            Event::BlockManagerAdded(added) if added.owner.id != "driver" || self.executor_memory_bytes.is_none() => {
                self.executor_memory_bytes = Some(added.memory_bytes.0).filter(|bytes| *bytes > 0);
            }
            Event::QueryStart(start) => {
                self.reach(start.time.0);
                let mut properties = self.properties.clone();
                properties.set_all(start.properties);
                let mut query = QueryRecord { start_ms: start.time.0, properties, ..QueryRecord::default() };
                start.plan.into_iter().for_each(|plan| query.set_plan(plan));
                self.running.insert(start.id, query);
            }
            Event::PlanUpdate(update) => {
                if let Some((query, plan)) = self.running.get_mut(&update.id).zip(update.plan) {
                    query.set_plan(plan);
                }
            }
            Event::DriverUpdates(driver) => {
                let mut metrics = BTreeMap::<_, Vec<_>>::new();
                driver.updates.into_iter().for_each(|(id, value)| metrics.entry(id).or_default().push(value.0));
                self.running.entry(driver.id).and_modify(|query| query.driver_metrics.extend(metrics));
            }
            Event::QueryEnd(end) => {
                self.reach(end.time.0);
                if let Some(mut query) = self.running.remove(&end.id) {
                    let has_failed = query.stages.values().next_back().is_some_and(|stage| stage.has_failed);
                    query.is_finished = end.error.map_or(!has_failed, |error| error.is_empty());
                    self.consider(end.id, QueryRecord { end_ms: end.time.0, ..query })?;
                }
            }
            Event::StageSubmitted(stage) => {
                self.reach(stage.info.submitted.0);
                let id = stage.properties.query().or(self.query_of_stage.get(&stage.info.id).copied());
                if let Some((id, query)) = id.and_then(|id| Some((id, self.running.get_mut(&id)?))) {
                    self.query_of_stage.insert(stage.info.id, id);
                    // Before Spark 3.3, only a stage's properties tell the session's settings.
                    query.properties.set_all(stage.properties);
                    query.stages.entry(stage.info.id).or_default().submit(stage.info);
                }
            }
            Event::StageCompleted(stage) => {
                self.reach(stage.info.completed.0);
                let now_ms = Some(stage.info.completed.0).filter(|ms| *ms > 0).unwrap_or(self.now_ms);
                if let Some(record) = self.stage(stage.info.id.into()) {
                    (record.completed_ms, record.has_failed) = (Some(now_ms), stage.info.failure.is_some());
                }
            }
            Event::TaskStart(task) => {
                self.reach(task.info.launched.0);
                self.stage(task.stage).into_iter().for_each(|stage| stage.start_task(&task));
            }
            Event::TaskEnd(task) => {
                self.reach(task.info.finished.0);
                if let Some(stage) = self.stage(task.stage) {
                    stage.end_task(task);
                }
            }
            Event::LogStart(_) | Event::BlockManagerAdded(_) | Event::Other => {}
        }
        Ok(())
    }

    fn reach(&mut self, time_ms: u64) {
        self.now_ms = self.now_ms.max(time_ms);
    }

    /// Gives the stage if its tasks are to be kept, and notes the executors that its query has now.
    fn stage(&mut self, id: i64) -> Option<&mut StageRecord> {
        let id = u32::try_from(id).ok()?;
        let query = self.query_of_stage.get(&id).filter(|query| self.wanted.is_none_or(|wanted| wanted == **query))?;
        let query = self.running.get_mut(query).filter(|query| query.plan.is_some())?;
        query.cores = query.cores.max(self.cores);
        query.executors = query.executors.max(self.executor_cores.len() as u32);
        query.executor_memory_bytes = self.executor_memory_bytes;
        query.stages.get_mut(&id)
    }

    fn consider(&mut self, id: u64, record: QueryRecord) -> Result<(), Problem> {
        for stage in record.stages.keys() {
            self.query_of_stage.remove(stage);
        }
        self.has_seen_wanted |= self.wanted == Some(id);
        let timed = Timed { id, ms: record.wall_ms() };
        let is_best = self.chosen.as_ref().is_none_or(|chosen| timed.ms > chosen.timed.ms);
        let mut has_join = record.plan.is_some();
        if let Some(plan) = record.plan.as_ref().filter(|_| self.wanted.map_or(is_best, |wanted| wanted == id)) {
            let (plan, mut notes) = (Plan::parse(plan)?, Vec::new());
            let query = Execution::new(&record, &plan).observe(&mut notes);
            has_join = !query.joins.is_empty();
            if has_join {
                self.chosen = Some(Chosen { timed, query, notes });
            } else if plan.nodes.iter().any(|node| node.equi_join().is_some()) {
                self.join_not_run = Some(id);
            }
        }
        // A command such as CREATE TABLE AS runs no stage itself: its query has an id of its own.
        if record.stages.is_empty() {
            return Ok(());
        } else if has_join {
            self.with_join.push(timed);
            self.with_join.sort_by_key(|query| Reverse(query.ms));
            self.with_join.truncate(OTHERS + 1);
        } else if self.slowest_without_join.is_none_or(|slowest| timed.ms > slowest.ms) {
            self.slowest_without_join = Some(timed);
        }
        Ok(())
    }

    pub fn finish(mut self, notes: &mut Vec<Message>) -> Result<ObservedQuery, Problem> {
        let still_running = self.running.iter().rfind(|(_, query)| query.plan.is_some()).map(|(id, _)| *id);
        for (id, query) in std::mem::take(&mut self.running) {
            self.consider(id, QueryRecord { end_ms: self.now_ms, ..query })?;
        }
        let taken = self.chosen.as_ref().map(|chosen| chosen.timed.id).or(self.wanted);
        let others = self.with_join.iter().filter(|query| Some(query.id) != taken).take(OTHERS);
        let others: Vec<_> = others.map(|query| query.describe()).collect();
        let offer = (!others.is_empty()).then(|| {
            say!("Other queries with a join: {others}.", "其他包含关联的查询：{others}。", others = list(&others))
        });
        let Some(mut chosen) = self.chosen.take() else {
            return Err(offer.into_iter().fold(self.why_no_query(), Problem::hint));
        };
        let query = chosen.timed.describe();
        notes.push(match self.wanted.is_none() && offer.is_some() {
            true => say!(
                "Read {query}, the slowest one with a join.",
                "已读取{query}，它是包含关联的查询中最慢的一个。",
                query
            ),
            false => say!("Read {query}.", "已读取{query}。", query),
        });
        notes.extend(offer);
        if let Some(slower) = self.slowest_without_join.filter(|it| self.wanted.is_none() && it.ms > chosen.timed.ms) {
            notes.push(say!(
                "The slowest in the log is {query}, but it ran no join on equal keys.",
                "日志中最慢的是{query}，但它没有执行等值关联。",
                query = slower.describe()
            ));
        }
        if let Some(id) = still_running.filter(|id| self.wanted.is_none() && *id != chosen.timed.id) {
            notes.push(say!(
                "Query {id} has a join and was still running, so it may be slower. Spark writes events with a delay: copy the log again later.",
                "查询 {id} 包含关联且仍在运行，它可能更慢。Spark 写入事件有延迟，请稍后重新复制日志。",
                id = id.to_string()
            ));
        }
        notes.append(&mut chosen.notes);
        Ok(chosen.query)
    }

    fn why_no_query(&self) -> Problem {
        match (self.join_not_run.map(|id| id.to_string()), self.wanted.map(|id| id.to_string())) {
            (Some(id), _) => problem!(
                "Query {id} has a join, but the log has no task of it. The query may not have reached the join.",
                "查询 {id} 包含关联，但日志中没有该关联的任务，查询可能尚未执行到这一步。",
                id
            ),
            (None, Some(id)) if self.has_seen_wanted => {
                problem!("Query {id} has no join on equal keys.", "查询 {id} 不包含等值关联。", id)
            }
            (None, Some(id)) => problem!("The log has no query {id}.", "日志中没有查询 {id}。", id),
            (None, None) => problem!(
                "The log has no SQL or DataFrame query with a join on equal keys.",
                "日志中没有包含等值关联的 SQL 或 DataFrame 查询。"
            ),
        }
    }
}
