//! A client that stops sending during an outage cannot see the recovery, so other clients act as its observers.

use std::collections::BTreeSet;

use super::backlog::has_lasting_fault;
use super::client::{Changes, ServiceLevel};
use crate::base::SimTime;
use crate::labs::recovery::design::{Call, Design, Reach};
use crate::labs::recovery::model::Outcome;

/// Ends the last outage of each client that stopped, at the time when observers show that all its calls work again.
pub(super) fn infer_recoveries(run: &Outcome, services: &mut [ServiceLevel], changes: &Changes, reach: &Reach) {
    let (design, last_tenth) = (&run.design, run.design.sending_at(9));
    let observers = services.iter().filter(|service| service.has_recovered && service.last_arrival >= last_tenth);
    let back_at = |service: &ServiceLevel| {
        let is_broken = has_lasting_fault(run, reach, service.client);
        if service.has_recovered || service.last_arrival >= last_tenth || service.hanging > 0 || is_broken {
            return None;
        }
        design.calls_of(service.client).iter().try_fold(SimTime::ZERO, |latest, call| {
            let able = observers.clone().filter(|observer| tries_the_same(design, observer.client, call, service));
            Some(latest.max(able.filter_map(|observer| sees_recovery(design, observer, service, changes)).min()?))
        })
    };
    let times: Vec<_> = services.iter().map(back_at).collect();
    for (service, back_at) in services.iter_mut().zip(times) {
        if let Some((at, outage)) = back_at.zip(service.outages.last_mut()) {
            (outage.until, outage.is_over) = (outage.until.max(at), true);
            (service.has_recovered, service.has_healthy_period) = (true, true);
        }
    }
}

/// Whether the observer's requests make a call like this one, with nothing on the way that would hide its failure.
fn tries_the_same(design: &Design, observer: usize, call: &Call, left: &ServiceLevel) -> bool {
    let leg = &design.legs[call.first];
    let limit = |call: &Call| {
        let leg = &design.legs[call.first];
        leg.timeout.into_iter().chain(leg.deadline).min().unwrap_or(SimTime::NEVER)
    };
    let shows_failure = |other: &&Call| {
        let has_way_round =
            other.has_default_answer || other.fallback.or(other.standby).is_some() || other.store.is_some();
        other.shape.is_always_made()
            && !has_way_round
            && (design.legs[other.first].retry.is_none() || leg.retry.is_some())
    };
    let (mut open, mut seen) = (vec![observer], BTreeSet::new());
    while let Some(endpoint) = open.pop() {
        for other in design.calls_at(endpoint).iter().filter(shows_failure) {
            let to = design.legs[other.first].endpoint;
            // A client that was never served may have timeouts that even a healthy system misses.
            let is_comparable = left.has_healthy_period || limit(other) <= limit(call);
            if to == leg.endpoint && other.is_write == call.is_write && is_comparable {
                return true;
            }
            open.extend(seen.insert(to).then_some(to));
        }
    }
    false
}

/// When the observer sees service return. An observer that stayed up during the outage is no evidence of recovery.
fn sees_recovery(design: &Design, observer: &ServiceLevel, left: &ServiceLevel, changes: &Changes) -> Option<SimTime> {
    let outage = left.outages.last().filter(|outage| !outage.is_over)?;
    let joins_at = design.sending_of(observer.client).start;
    let is_shared = |from, until| from <= outage.until.max(joins_at) && until >= left.last_arrival;
    let shared = observer.outages.iter().rfind(|own| is_shared(own.from, own.until)).map(|own| own.until);
    shared.or_else(|| {
        (left.has_healthy_period && joins_at > left.last_arrival)
            .then(|| changes.last_end(left.last_arrival..joins_at + SimTime(1)).unwrap_or(joins_at))
    })
}
