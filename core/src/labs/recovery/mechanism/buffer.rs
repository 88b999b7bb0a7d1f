//! Messages kept in order until their target takes them.

use std::collections::VecDeque;

#[derive(Clone)]
pub(crate) struct Buffer<T> {
    kept: VecDeque<T>,
    /// The number of failed attempts to forward the first message.
    failures: u64,
    has_forwarder: bool,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { kept: VecDeque::new(), failures: 0, has_forwarder: false }
    }
}

impl<T: Copy> Buffer<T> {
    /// Adds a message, and returns whether a forwarder must be started.
    pub fn keep(&mut self, message: T) -> bool {
        self.kept.push_back(message);
        !std::mem::replace(&mut self.has_forwarder, true)
    }

    /// The message to forward. If there is none, the forwarder stops.
    pub fn next(&mut self) -> Option<T> {
        self.has_forwarder = !self.kept.is_empty();
        self.first()
    }

    pub fn first(&self) -> Option<T> {
        self.kept.front().copied()
    }

    /// Counts a failure of the first message, and says whether it has had all of its attempts.
    pub fn fail(&mut self, attempts: Option<u64>) -> bool {
        self.failures += 1;
        attempts.is_some_and(|most| self.failures >= most)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.failures = 0;
        self.kept.pop_front()
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_forwarder_serves_in_order_and_each_message_has_its_own_attempts() {
        let mut buffer = Buffer::default();
        assert_eq!([buffer.keep('a'), buffer.keep('b')], [true, false]);
        assert_eq!([buffer.fail(Some(2)), buffer.fail(Some(2))], [false, true]);
        assert_eq!((buffer.pop(), buffer.next(), buffer.fail(Some(2))), (Some('a'), Some('b'), false));
        assert_eq!((buffer.pop(), buffer.next(), buffer.keep('c')), (Some('b'), None, true));
    }
}
