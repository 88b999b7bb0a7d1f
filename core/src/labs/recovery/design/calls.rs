//! Calls and their legs. A leg is one route that a call can take: to its target, standby, fallback or `on_miss`.

use std::collections::BTreeMap;

use super::endpoints::Endpoints;
use super::shape::{self, Shape};
use super::{Component, Endpoint, Names, Setting};
use crate::base::{Path, Problem, SimTime, excerpt, limits};
use crate::labs::recovery::mechanism::{BreakerRule, PoolRule, Retry};
use crate::labs::recovery::scenario::{BreakerFields, CallFields, Op, RetryPreset, Role, Sending};

pub(crate) struct Call {
    pub from: usize,
    /// The endpoint of `from` that makes the call.
    pub endpoint: usize,
    pub path: Path,
    pub shape: Shape,
    /// The call writes to something other than a queue, so it can be undone.
    pub is_write: bool,
    /// Indices into the design's legs.
    pub first: usize,
    pub standby: Option<usize>,
    pub fallback: Option<usize>,
    pub on_miss: Option<usize>,
    /// The request goes on if the call fails. That is always so for a call that is not waited for.
    pub has_default_answer: bool,
    /// The scenario's `timeout` field sets the deadline, as in gRPC.
    pub timeout_is_deadline: bool,
    pub sends_to_both: bool,
    pub swap_at: Option<f64>,
    pub store: Option<Store>,
    pub buffer_limit: Option<u64>,
    pub buffer_attempts: Option<u64>,
}

impl Call {
    pub fn legs(&self) -> impl Iterator<Item = usize> + use<> {
        [Some(self.first), self.standby, self.fallback, self.on_miss].into_iter().flatten()
    }
}

/// Where a buffer keeps its messages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Store {
    Memory,
    Disk,
    Cache(usize),
}

/// One route of a call, with its own timeout, retries, breaker and pool.
#[derive(Clone, Copy)]
pub(crate) struct Leg {
    pub call: usize,
    pub from: usize,
    pub to: usize,
    /// The endpoint of `to` that serves it.
    pub endpoint: usize,
    /// Both ends are placed in zones, so its time depends on the instance that it goes to.
    pub is_zoned: bool,
    /// The load balancer judges the instances by its results.
    pub informs_ejection: bool,
    /// The timeout limits one attempt. The deadline limits all attempts and the delays between them.
    pub timeout: Option<SimTime>,
    pub deadline: Option<SimTime>,
    pub network: SimTime,
    pub retry: Option<Retry>,
    pub breaker: Option<BreakerRule>,
    pub pool: Option<usize>,
}

impl Leg {
    /// Whether the caller gives up at some point.
    pub fn is_timed(&self) -> bool {
        self.first_limit().is_some()
    }

    /// When the caller gives up on its first attempt.
    pub fn first_limit(&self) -> Option<SimTime> {
        self.timeout.into_iter().chain(self.deadline).min()
    }
}

/// A connection pool. Each instance of the owner has its own copy.
pub(crate) struct CallerPool {
    pub owner: usize,
    pub rule: PoolRule,
}

#[derive(Default)]
pub(super) struct CallGraph {
    pub calls: Vec<Call>,
    pub legs: Vec<Leg>,
    pub pools: Vec<CallerPool>,
    /// Every endpoint, each after all that it calls.
    pub callees_first: Vec<usize>,
    /// The indices of the current caller's shared pools, by name.
    shared: BTreeMap<String, usize>,
}

/// What a call may refer to.
struct Parts<'a> {
    names: &'a Names,
    components: &'a [Component],
    endpoints: &'a Endpoints<'a>,
}

pub(super) fn read(
    names: &Names,
    components: &mut [Component],
    endpoints: &mut Endpoints,
) -> Result<CallGraph, Problem> {
    let mut graph = CallGraph::default();
    for from in 0..components.len() {
        let first = graph.calls.len();
        graph.shared.clear();
        for caller in components[from].endpoints.clone() {
            let (start, list) = (graph.calls.len(), endpoints.calls[caller]);
            let path = endpoints.all[caller].path.join("call");
            limits::CALLS.check(list.len() as f64).map_err(|problem| problem.at(path.clone()))?;
            for (index, shape) in shape::arrange(list, start).map_err(|problem| problem.under(&path))? {
                let (fields, path, parts) = (&list[index], path.join(index), Parts { names, components, endpoints });
                graph.add(fields, caller, &path, shape, &parts).map_err(|problem| problem.under(&path))?;
                let to = graph.legs[graph.calls[graph.calls.len() - 1].first].to;
                let is_open = components[from].is_imported && fields.timeout.is_none() && fields.deadline.is_none();
                if is_open && !components[to].unconfirmed.contains(&Setting::Timeouts) {
                    components[to].unconfirmed.push(Setting::Timeouts);
                }
            }
            let sends = |call: &Call| components[graph.legs[call.first].to].role == Role::Queue;
            let passes_writes_on = graph.calls[start..].iter().any(|call| call.is_write || sends(call));
            endpoints.all[caller].calls = start..graph.calls.len();
            endpoints.all[caller].keeps_writes |= components[from].role.makes_calls() && !passes_writes_on;
        }
        components[from].calls = first..graph.calls.len();
    }
    graph.callees_first = graph.order(components, &endpoints.all)?;
    graph.find_last_writes(components, &mut endpoints.all);
    Ok(graph)
}

impl CallGraph {
    fn add(
        &mut self,
        fields: &CallFields,
        caller: usize,
        path: &Path,
        shape: Shape,
        parts: &Parts,
    ) -> Result<(), Problem> {
        let Parts { names, components, endpoints } = *parts;
        let from = endpoints.all[caller].component;
        let find = |key: &str, name: Option<&str>, words, fits: fn(Role) -> bool| {
            name.map(|name| names.find(name, words, fits).map_err(|problem| problem.within(key))).transpose()
        };
        let to = names.find(&fields.to, &[], Role::takes_calls).map_err(|problem| problem.within("to"))?;
        let has_default_answer = fields.fallback.as_deref() == Some("default") && !names.has("default");
        let fallback = fields.fallback.as_deref().filter(|_| !has_default_answer);
        let fallback = find("fallback", fallback, &["default"], Role::takes_calls)?;
        let standby = find("standby", fields.standby.as_deref(), &[], |role| role == Role::Queue)?;
        let on_miss =
            find("on_miss", fields.on_miss.as_deref(), &[], |role| matches!(role, Role::Database | Role::Service))?;
        let store = match fields.buffer.as_str() {
            "none" => None,
            "memory" => Some(Store::Memory),
            "disk" => Some(Store::Disk),
            name => {
                find("buffer", Some(name), &["none", "memory", "disk"], |role| role == Role::Cache)?.map(Store::Cache)
            }
        };
        let role = components[to].role;
        check_stages(fields, role, standby == Some(to), store.is_some())?;

        let call = self.calls.len();
        let (timeout, network) = (fields.fallback_timeout, fields.network);
        let plain = |endpoint: usize| {
            let to = endpoints.all[endpoint].component;
            let is_zoned = [from, to].iter().all(|end| components[*end].zone_of(0).is_some());
            let informs_ejection = components[to].service().is_some_and(|service| service.ejection.is_some());
            let (deadline, retry, breaker, pool) = Default::default();
            Leg {
                call,
                from,
                to,
                endpoint,
                is_zoned,
                informs_ejection,
                timeout,
                deadline,
                network,
                retry,
                breaker,
                pool,
            }
        };
        let wanted = fields.endpoint.as_deref();
        let endpoint = endpoints.find(&components[to], wanted).map_err(|problem| problem.within("endpoint"))?;
        // Another target is asked for the endpoint of the same name, if it has one.
        let other = |key: &str, target: Option<usize>| {
            let find = |to: usize| endpoints.find(&components[to], wanted).or(endpoints.find(&components[to], None));
            target.map(find).transpose().map_err(|problem| problem.within(key))
        };
        let (fallback, on_miss) = (other("fallback", fallback)?, other("on_miss", on_miss)?);
        let own_timeout = fields.timeout.and_then(|timeout| timeout.0);
        let timeout_is_deadline = fields.retry.preset == Some(RetryPreset::Grpc) && fields.deadline.is_none();
        let mut guarded = |endpoint: usize, name: Option<&String>| {
            let pool = fields.pool.as_ref().map(|pool| {
                name.and_then(|name| self.shared.get(name).copied()).unwrap_or_else(|| {
                    self.shared.extend(name.map(|name| (name.clone(), self.pools.len())));
                    self.pools.push(CallerPool { owner: from, rule: PoolRule::new(pool) });
                    self.pools.len() - 1
                })
            });
            Leg {
                timeout: own_timeout.filter(|_| !timeout_is_deadline),
                deadline: if timeout_is_deadline { own_timeout } else { fields.deadline },
                retry: Some(Retry::new(&fields.retry, components[to].instances)).filter(|retry| retry.attempts > 1),
                breaker: fields.breaker.as_ref().map(BreakerRule::new),
                pool,
                ..plain(endpoint)
            }
        };
        let first = guarded(endpoint, fields.pool.as_ref().and_then(|pool| pool.shared.as_ref()));
        let standby = standby.map(|to| guarded(to, None));
        let mut push = |leg| {
            self.legs.push(leg);
            self.legs.len() - 1
        };
        self.calls.push(Call {
            from,
            endpoint: caller,
            path: path.clone(),
            is_write: fields.op == Op::Write && role != Role::Queue,
            first: push(first),
            standby: standby.map(&mut push),
            fallback: fallback.map(plain).map(&mut push),
            on_miss: on_miss.map(plain).map(&mut push),
            has_default_answer: has_default_answer || !shape.waits,
            shape,
            timeout_is_deadline,
            sends_to_both: standby.is_some() && fields.send == Sending::Active,
            swap_at: fields.swap_at.map(|rate| rate.0),
            store,
            buffer_limit: fields.buffer_limit,
            buffer_attempts: fields.buffer_attempts,
        });
        Ok(())
    }

    /// Sets each endpoint's `last_write`. A read counts if its target goes on to write. A write to a cache does not.
    fn find_last_writes(&self, components: &[Component], endpoints: &mut [Endpoint]) {
        for endpoint in &self.callees_first {
            let writes = |call: &usize| {
                let leg = &self.legs[self.calls[*call].first];
                match components[leg.to].role {
                    Role::Queue => true,
                    Role::Cache => false,
                    _ => self.calls[*call].is_write || endpoints[leg.endpoint].last_write.is_some(),
                }
            };
            endpoints[*endpoint].last_write = endpoints[*endpoint].calls.clone().rfind(writes);
        }
    }

    /// Repeatedly removes the endpoints that call nothing, and gives them in that order. Any others lead into a cycle.
    fn order(&self, components: &[Component], endpoints: &[Endpoint]) -> Result<Vec<usize>, Problem> {
        let (mut open, mut callers) = (vec![0; endpoints.len()], vec![Vec::new(); endpoints.len()]);
        let caller = |leg: &Leg| self.calls[leg.call].endpoint;
        for leg in &self.legs {
            open[caller(leg)] += 1;
            callers[leg.endpoint].push(caller(leg));
        }
        let (mut peeled, mut next): (Vec<_>, _) = ((0..endpoints.len()).filter(|at| open[*at] == 0).collect(), 0);
        while let Some(endpoint) = peeled.get(next).copied() {
            next += 1;
            for caller in &callers[endpoint] {
                open[*caller] -= 1;
                peeled.extend((open[*caller] == 0).then_some(*caller));
            }
        }
        let onward = |endpoint| self.legs.iter().find(|leg| caller(leg) == endpoint && open[leg.endpoint] > 0);
        let (mut walk, mut next) = (Vec::<&Leg>::new(), open.iter().position(|open| *open > 0).and_then(onward));
        while let Some(leg) = next {
            walk.push(leg);
            if let Some(start) = walk.iter().position(|earlier| caller(earlier) == leg.endpoint) {
                let circle = walk[start..].iter().map(|leg| caller(leg)).chain([leg.endpoint]);
                let path = circle.map(|at| excerpt(&endpoints[at].label(components))).collect::<Vec<_>>().join(" → ");
                let cause = say!("These calls form a cycle: {circle}.", "这些调用形成了环：{circle}。", circle = path);
                let hint = say!(
                    "Remove one, send it to another endpoint, or put a queue in between.",
                    "请删除其中一个调用、改调其他接口，或在中间加入队列。"
                );
                return Err(Problem::new(cause).hint(hint).at(self.calls[leg.call].path.join("to")));
            }
            next = onward(leg.endpoint);
        }
        Ok(peeled)
    }
}

fn check_stages(fields: &CallFields, target: Role, is_own_standby: bool, is_buffered: bool) -> Result<(), Problem> {
    let has_two_windows = |breaker: &BreakerFields| breaker.window.is_some() && breaker.window_calls.is_some();
    let (key, cause) = if fields.standby.is_some() && (target != Role::Queue || is_own_standby) {
        let cause = say!(
            "Only a call to a queue can have a standby, which must be a different queue.",
            "备用队列只用于发往队列的调用，且不能与主队列相同。"
        );
        ("standby", cause)
    } else if fields.on_miss.is_some() && target != Role::Cache {
        ("on_miss", say!("Only a call to a cache can miss.", "只有对缓存的调用才会未命中。"))
    } else if is_buffered && target != Role::Queue && fields.op == Op::Read {
        let cause = say!(
            "A read cannot wait in a buffer: only a message or a write can.",
            "读请求无法缓冲，只有消息和写请求可以。"
        );
        ("buffer", cause)
    } else if is_buffered && fields.fallback.is_some() {
        ("fallback", say!("A call has a fallback or a buffer, not both.", "降级和缓冲只能二选一。"))
    } else if fields.breaker.as_ref().is_some_and(has_two_windows) {
        let cause =
            say!("A breaker's window is in time or in calls, not both.", "熔断器的时间窗口和次数窗口只能二选一。");
        ("breaker", cause)
    } else {
        return Ok(());
    };
    Err(Problem::new(cause).within(key))
}
