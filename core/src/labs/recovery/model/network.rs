//! The network between instances: the time between zones, and partitions.
//!
//! A partition holds requests and replies up, as TCP does. They go on when it heals, unless the caller has given up.

use super::state::{Attempt, Instance, Reply};
use super::{Engine, Immediate};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, Leg};
use crate::labs::recovery::scenario::{Balance, FaultKind};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::Failure;

#[derive(Clone, Copy)]
pub(super) enum HeldPacket {
    Request(Handle),
    Reply(Handle, Result<Reply, Failure>),
}

impl HeldPacket {
    fn attempt(self) -> Handle {
        let (Self::Request(attempt) | Self::Reply(attempt, _)) = self;
        attempt
    }
}

impl Instance {
    fn partitions(&self, design: &Design) -> impl Iterator<Item = usize> {
        self.faults.iter().copied().filter(|fault| design.faults[*fault].kind == FaultKind::Partition)
    }

    pub fn is_partitioned(&self, design: &Design) -> bool {
        self.partitions(design).next().is_some()
    }

    /// Instances behind the same partition, as in one zone, still reach each other.
    pub fn is_cut_off_from(&self, other: &Self, design: &Design) -> bool {
        !self.partitions(design).eq(other.partitions(design))
    }
}

impl Engine {
    /// The time that the attempt's current try spends on the network.
    #[inline(always)]
    pub(super) fn network_time(&self, leg: &Leg, attempt: &Attempt) -> SimTime {
        let place = |component: usize, instance: usize| self.components[component].instances[instance].place;
        let crossing = attempt.server().map(|server| place(leg.from, attempt.instance).crossing(place(leg.to, server)));
        leg.network + crossing.unwrap_or_default()
    }

    /// Keeps the packet if a partition lies between the two ends of its attempt, and returns whether it did.
    #[inline(never)]
    pub(super) fn holds_up(&mut self, design: &Design, packet: HeldPacket) -> bool {
        let attempt = &self.attempts[packet.attempt()];
        let leg = &design.legs[attempt.leg];
        let caller = &self.components[leg.from].instances[attempt.instance];
        let is_cut_off = |server: usize| caller.is_cut_off_from(&self.components[leg.to].instances[server], design);
        let is_held = attempt.server().is_some_and(is_cut_off);
        if is_held && self.held.len() == self.held.capacity() {
            self.held.retain(|packet| self.attempts.holds(packet.attempt()));
            self.held.reserve(self.held.len());
        }
        self.held.extend(is_held.then_some(packet));
        let counts_load = design.components[leg.to].service().is_some_and(|it| it.balance == Balance::LeastBusy);
        if let Some(server) = attempt.server().filter(|_| is_held && counts_load) {
            self.components[leg.to].instances[server].held.push_back(packet.attempt());
        }
        is_held
    }

    /// Stops counting the held attempts that their callers have given up.
    pub(super) fn forget_held(&mut self, component: usize) {
        for instance in &mut self.components[component].instances {
            while instance.held.pop_front_if(|attempt| !self.attempts.holds(*attempt)).is_some() {}
        }
    }

    /// By component: whether a partition holds up a call to it that has not been given up.
    pub(super) fn awaited_across_partitions(&self, design: &Design) -> Vec<bool> {
        let mut is_awaited = vec![false; self.components.len()];
        let attempts = self.held.iter().filter_map(|packet| self.attempts.get(packet.attempt()));
        attempts.for_each(|attempt| is_awaited[design.legs[attempt.leg].to] = true);
        is_awaited
    }

    /// Sends on the packets that no partition holds up any more.
    pub(super) fn release_packets(&mut self, design: &Design) {
        self.components.iter_mut().flat_map(|state| &mut state.instances).for_each(|instance| instance.held.clear());
        for packet in std::mem::take(&mut self.held) {
            if self.attempts.holds(packet.attempt()) && !self.holds_up(design, packet) {
                self.immediate.push_back(match packet {
                    HeldPacket::Request(attempt) => Immediate::Receive(attempt),
                    HeldPacket::Reply(attempt, reply) => Immediate::Reply(attempt, reply),
                });
            }
        }
    }
}
