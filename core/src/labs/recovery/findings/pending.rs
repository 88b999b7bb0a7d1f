//! Findings on the work that is still pending at the end of the run, which the figures leave out.

use super::proof::OF_ANSWERS;
use crate::base::{Message, Path, SimTime, list};
use crate::labs::recovery::availability::Waiting;
use crate::labs::recovery::figures::{self, Until};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::Totals;
use crate::labs::recovery::verdict::{MESSAGES, WRITES, counted, damage};
use crate::labs::recovery::{Analysis, clients};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

/// The figures that leave out what will become of messages and writes that wait.
pub(super) const OF_DATA: &[&str] = &[
    "messages_lost",
    "messages_expired",
    "messages_dead_lettered",
    "messages_duplicated",
    "redeliveries",
    "writes_lost",
    "writes_duplicated",
    "writes_orphaned",
];

impl Analysis {
    /// The harm that pending work does after the end.
    fn later_harm(&self) -> Totals {
        let (now, later) = (self.run.totals(), &self.run.cooldown.metrics.ledger.totals);
        let rise = |read: fn(&Totals) -> u64| read(later).saturating_sub(read(now));
        Totals {
            lost: rise(|totals| totals.lost),
            expired: rise(|totals| totals.expired),
            dead_lettered: rise(|totals| totals.dead_lettered),
            duplicated: rise(|totals| totals.duplicated),
            writes_lost: rise(|totals| totals.writes_lost),
            writes_duplicated: rise(|totals| totals.writes_duplicated),
            ..Totals::default()
        }
    }

    fn later_harm_count(&self) -> u64 {
        let harm = self.later_harm();
        harm.discarded() + harm.duplicated + harm.writes_lost + harm.writes_duplicated
    }

    fn stranded_messages(&self) -> u64 {
        self.run.cooldown.stranded_messages.iter().sum()
    }

    fn has_later_redeliveries(&self) -> bool {
        self.run.cooldown.metrics.redeliveries > self.run.metrics.redeliveries
    }

    /// Messages and writes that come to harm after the end, or that never end.
    pub(crate) fn unsettled(&self) -> u64 {
        self.later_harm_count() + self.stranded_messages() + self.run.cooldown.stranded_writes
    }

    pub(crate) fn harm_to_come(&self) -> Option<Message> {
        (self.later_harm_count() > 0).then(|| {
            say!(
                "The figures stop when the run ends. The work that is still pending then adds this: {damage}.",
                "指标只统计到模拟结束，届时尚未完成的请求和消息还会造成：{damage}。",
                damage = list(damage(&self.later_harm()))
            )
        })
    }

    /// Why the run cannot show that its data is whole, if it cannot.
    pub(crate) fn open_question(&self) -> Option<Message> {
        let backs_up = self.availability.undrained.is_some_and(|backlog| backlog.of == Waiting::Messages);
        let waiting = match self.run.cooldown.stranded_writes {
            _ if backs_up => Some(counted(self.run.totals().waiting.max(self.stranded_messages()), MESSAGES)),
            0 => None,
            writes => Some(counted(writes, WRITES)),
        };
        self.harm_to_come().or(waiting.map(|count| {
            say!(
                "The run ends with {count} still waiting, so it cannot show what becomes of them.",
                "模拟结束时还有 {count}在等待，无法判断它们的结局。",
                count
            )
        }))
    }

    /// Whether a goal that the figures meet is missed once the pending work is counted too.
    fn misses_goal_later(&self) -> bool {
        let (now, later) = (figures::summary(self, Until::End), figures::summary(self, Until::Settled));
        let can_change = |name: &str| OF_DATA.contains(&name) || OF_ANSWERS.contains(&name);
        let mut bounds = self.run.design.all_bounds().filter(|bound| can_change(bound.figure_name()));
        bounds.any(|bound| {
            let own = clients::bounded(self, bound)
                .map(|client| [Until::End, Until::Settled].map(|until| clients::summary(self, client, until)));
            let [now, later] = own.as_ref().map_or([&now, &later], |own| own.each_ref());
            bound.missed(now, &[]).is_none() && bound.missed(later, &[]).is_some()
        })
    }

    /// The changes that extend a recovering run, with no new requests, until its pending work has ended. The extension
    /// is at most `most_locks` times the longest lock or the duration, whichever is longer.
    pub(crate) fn longer_run(&self, most_locks: u64) -> Option<Vec<Patch>> {
        let design = &self.run.design;
        let locks = design.with_role(Role::Queue).map(|queue| design.components[queue].queue().lock);
        let longest = design.duration() + locks.fold(design.duration(), SimTime::max).times(most_locks);
        let is_needed = self.later_harm_count() > 0 || self.has_later_redeliveries();
        let may_recover = self.availability.has_recovered() != Some(false);
        (is_needed && may_recover).then(|| self.run_on(self.settled_duration().min(longest)))
    }

    /// A duration, in whole seconds, within which the pending work ends.
    fn settled_duration(&self) -> SimTime {
        self.run.cooldown.settled_at.floor(SimTime::SECOND) + SimTime::SECOND
    }

    fn run_on(&self, duration: SimTime) -> Vec<Patch> {
        let design = &self.run.design;
        let senders = design.with_role(Role::Client).filter(|client| !design.sending_of(*client).is_empty());
        let stops = senders
            .map(|client| Patch::set_time(design.components[client].path.join("until"), design.sending_of(client).end));
        stops.chain([Patch::set_time(Path::of("duration"), duration)]).collect()
    }
}

pub(super) fn pending_work(analysis: &Analysis) -> Option<Finding> {
    let misses_goal = analysis.misses_goal_later();
    let is_stranded = analysis.stranded_messages() + analysis.run.cooldown.stranded_writes > 0;
    let is_unknown = is_stranded && analysis.has_goal_on(OF_DATA);
    let message = match analysis.harm_to_come() {
        Some(harm) => harm,
        None if misses_goal => say!(
            "The figures stop when the run ends. If the work that is still pending then is counted too, the goal is missed.",
            "指标只统计到模拟结束。算上届时尚未完成的请求和消息，就达不到目标。"
        ),
        None => analysis.open_question().filter(|_| is_unknown)?,
    };
    let code = if analysis.has_later_redeliveries() { "locks-outlast-run" } else { "work-outlasts-run" };
    let duration = analysis.settled_duration();
    let changes = analysis.run_on(duration);
    let label =
        say!("extend the run to {duration}, with no new requests", "不再发送新请求，继续模拟到 {duration}", duration);
    let finding = Finding::new(code, Severity::Warning, Path::of("duration"), message).fix(label, changes);
    Some(if misses_goal || is_unknown { finding.unproven() } else { finding })
}
