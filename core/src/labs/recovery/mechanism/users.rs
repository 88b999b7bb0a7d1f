//! What a service knows of its users: their throttles, their bans, and who is busiest.

use std::collections::BTreeMap;

use crate::base::SimTime;
use crate::labs::recovery::scenario::ErrorKind;

#[derive(Clone, Default)]
pub(crate) struct Users {
    users: BTreeMap<u32, User>,
    second: SimTime,
    /// The busiest user in this second, and in the second before.
    busiest: UserCount,
    last_busiest: UserCount,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct UserCount {
    requests: u64,
    id: u32,
}

#[derive(Clone, Default)]
struct User {
    /// Tokens that are spent and not yet earned back.
    debt: f64,
    seen_at: SimTime,
    this_second: u64,
    is_banned: bool,
}

impl Users {
    /// `rate` is the throttle, in requests per second.
    #[inline(never)]
    pub fn admit(&mut self, id: u32, rate: Option<f64>, now: SimTime) -> Result<(), ErrorKind> {
        self.roll_over(now);
        let user = self.users.entry(id).or_default();
        if user.is_banned {
            return Err(ErrorKind::Banned);
        }
        user.this_second = if user.seen_at < self.second { 1 } else { user.this_second + 1 };
        self.busiest = self.busiest.max(UserCount { requests: user.this_second, id });
        let passed = now - std::mem::replace(&mut user.seen_at, now);
        let Some(rate) = rate else { return Ok(()) };
        user.debt = (user.debt - rate * passed.seconds()).max(0.0);
        if user.debt + 1.0 > rate.max(1.0) + 1e-9 {
            return Err(ErrorKind::Throttled);
        }
        user.debt += 1.0;
        Ok(())
    }

    /// The requests of the busiest user in the last whole second.
    pub fn most_in_a_second(&mut self, now: SimTime) -> u64 {
        self.roll_over(now);
        self.last_busiest.requests
    }

    /// Returns the banned user, if any user sent requests in this second or the last.
    pub fn ban_busiest(&mut self, now: SimTime) -> Option<u32> {
        self.roll_over(now);
        let UserCount { requests, id } = std::mem::take(&mut self.busiest).max(std::mem::take(&mut self.last_busiest));
        self.users.entry(id).or_default().is_banned |= requests > 0;
        (requests > 0).then_some(id)
    }

    fn roll_over(&mut self, now: SimTime) {
        let second = now.floor(SimTime::SECOND);
        if second > self.second {
            let busiest = std::mem::take(&mut self.busiest);
            self.last_busiest = if second == self.second + SimTime::SECOND { busiest } else { UserCount::default() };
            self.second = second;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::labs::recovery::mechanism::millis;

    #[test]
    fn a_throttle_allows_a_burst_and_then_its_rate_to_each_user() {
        let mut users = Users::default();
        let mut admitted = |id, at| (0..100).filter(|_| users.admit(id, Some(10.0), millis(at)).is_ok()).count();
        assert_eq!([admitted(1, 0), admitted(2, 0), admitted(1, 500)], [10, 10, 5]);
    }

    #[test]
    fn a_ban_falls_on_the_busiest_user_alone() {
        let mut users = Users::default();
        [1, 2, 2, 2, 3].into_iter().try_for_each(|id| users.admit(id, None, millis(0))).unwrap();
        assert_eq!(users.most_in_a_second(millis(1000)), 3);
        assert_eq!(users.ban_busiest(millis(1000)), Some(2));
        assert_eq!([1, 2].map(|id| users.admit(id, None, millis(1000))), [Ok(()), Err(ErrorKind::Banned)]);
    }
}
