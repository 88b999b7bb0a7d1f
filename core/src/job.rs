//! Long work in slices, so that a front end can show progress, and cancel by dropping the job.

use crate::problem::Problem;

pub enum Step<T> {
    /// The share of the work that is done, from 0 to 1.
    Working(f64),
    Done(T),
}

pub trait Job {
    type Output;

    /// Does about `budget` small pieces of work (events, rows). The result does not depend on the budget.
    /// A job is spent once it is done or has failed.
    fn advance(&mut self, budget: usize) -> Result<Step<Self::Output>, Problem>;

    fn finish(mut self, mut progress: impl FnMut(f64)) -> Result<Self::Output, Problem>
    where
        Self: Sized,
    {
        loop {
            match self.advance(100_000)? {
                Step::Working(share) => progress(share),
                Step::Done(output) => return Ok(output),
            }
        }
    }
}
