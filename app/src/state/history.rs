//! Undo and redo.

use std::sync::Arc;

use drillboard_core::internal::Example;

use super::drafts::Draft;

const MOST_STEPS: usize = 200;
/// Changes from one control merge unless they are this far apart.
const PAUSE_MS: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Example(&'static str),
    Link,
    /// The user's own, stored under this id.
    Draft(String),
}

/// A scenario's folded text. Imported rows are not in it, so undo never copies them.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub text: Arc<str>,
    pub origin: Origin,
}

impl Snapshot {
    pub fn example(example: &Example) -> Self {
        Self { text: example.file.into(), origin: Origin::Example(example.name) }
    }

    pub fn work(text: &str) -> Self {
        Self { text: text.into(), origin: Origin::Draft(Draft::new_id()) }
    }

    /// The first change to an example or a link starts a draft of its own, so it overwrites nothing.
    pub fn edited(&self, text: &str) -> Self {
        match self.origin {
            Origin::Draft(_) => Self { text: text.into(), origin: self.origin.clone() },
            _ => Self::work(text),
        }
    }
}

pub struct History<T> {
    past: Vec<T>,
    present: T,
    future: Vec<T>,
    /// The control that made the present, and when.
    last_change: Option<(String, f64)>,
}

impl<T: PartialEq> History<T> {
    pub fn new(present: T) -> Self {
        Self { past: Vec::new(), present, future: Vec::new(), last_change: None }
    }

    pub fn present(&self) -> &T {
        &self.present
    }

    pub fn record(&mut self, next: T, change: Option<(String, f64)>) {
        if next == self.present {
            return;
        }
        let continues = self
            .last_change
            .as_ref()
            .zip(change.as_ref())
            .is_some_and(|(last, now)| last.0 == now.0 && now.1 - last.1 < PAUSE_MS);
        let before = std::mem::replace(&mut self.present, next);
        if !continues {
            self.past.push(before);
            self.past.drain(..self.past.len().saturating_sub(MOST_STEPS));
        }
        self.future.clear();
        self.last_change = change;
    }

    /// Changes the present without making a step.
    pub fn amend(&mut self, present: T) {
        self.present = present;
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        self.future.extend(self.past.pop().map(|earlier| std::mem::replace(&mut self.present, earlier)));
        self.last_change = None;
    }

    pub fn redo(&mut self) {
        self.past.extend(self.future.pop().map(|later| std::mem::replace(&mut self.present, later)));
        self.last_change = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drag_is_one_step_and_a_pause_or_another_control_starts_the_next() {
        let mut history = History::new(0);
        for (value, control, at) in
            [(1, "a", 0.0), (2, "a", 900.0), (3, "a", 1800.0), (4, "a", 3000.0), (5, "b", 3001.0)]
        {
            history.record(value, Some((control.into(), at)));
        }
        let undone = [(); 4].map(|()| {
            history.undo();
            *history.present()
        });
        assert_eq!(undone, [4, 3, 0, 0]);
        history.redo();
        assert_eq!(*history.present(), 3);
        history.record(9, None);
        assert!(!history.can_redo());
    }
}
