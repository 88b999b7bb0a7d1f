//! The peek-lock on one message.

#[derive(Clone, Copy, Default)]
pub(crate) struct Lock {
    pub deliveries: u32,
    is_held: bool,
}

impl Lock {
    /// Locks the message. Returns the delivery count, which identifies the holder.
    pub fn take(&mut self) -> u32 {
        (self.deliveries, self.is_held) = (self.deliveries + 1, true);
        self.deliveries
    }

    pub fn is_held(&self) -> bool {
        self.is_held
    }

    pub fn is_held_by(&self, delivery: u32) -> bool {
        self.is_held && self.deliveries == delivery
    }

    pub fn release(&mut self) {
        self.is_held = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_outlives_its_lock_does_not_hold_the_next() {
        let mut lock = Lock::default();
        let first = lock.take();
        lock.release();
        assert!(!lock.is_held_by(first));
        let second = lock.take();
        assert!(!lock.is_held_by(first) && lock.is_held_by(second));
    }
}
