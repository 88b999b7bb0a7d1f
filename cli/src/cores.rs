//! Sharing jobs among the cores.

use std::sync::Mutex;

use drillboard_core::Problem;
use drillboard_core::base::Job;
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::CommandError;
use crate::output::TerminalProgress;

pub struct Cores(ThreadPool);

impl Cores {
    pub fn new(threads: Option<u16>) -> Result<Self, CommandError> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
        pool.map(Self).map_err(|error| {
            error!("Cannot start threads: {error}", "无法启动线程：{error}", error = error.to_string())
        })
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// The results come in order, however the tasks were shared out. `work` may report the share that it has done.
    pub fn map<T: Send, R: Send>(&self, tasks: Vec<T>, work: impl Fn(T, &mut dyn FnMut(f64)) -> R + Sync) -> Vec<R> {
        let (count, progress, sum) = (tasks.len() as f64, TerminalProgress::new(), Mutex::new(0.0));
        let run = |task| {
            let mut done = 0.0;
            let mut reach = |share: f64| {
                let mut sum = sum.lock().expect("no thread panics");
                *sum += share - std::mem::replace(&mut done, share);
                progress.show(*sum / count);
            };
            let result = work(task, &mut reach);
            reach(1.0);
            result
        };
        self.0.install(|| tasks.into_par_iter().with_max_len(1).map(run).collect())
    }

    pub fn finish<T: Send, J: Job<Output: Send>>(
        &self,
        tasks: Vec<T>,
        job: impl Fn(T) -> J + Sync,
    ) -> Result<Vec<J::Output>, Problem> {
        self.map(tasks, |task, reach| job(task).finish(reach)).into_iter().collect()
    }
}
