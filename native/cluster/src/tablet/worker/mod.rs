//! A thread that holds one bucket and obeys the executor's orders.

mod context;
mod host;
mod snapshotter;
mod thread;

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use dredge_control::api::Options;
use dredge_control::records::{Assignment, BucketProgress};
use dredge_control::rules::executor::{Order, WorkerReply};
use dredge_engine::{Limits, RunControl};

use crate::fluss::Threads;
use thread::WorkerThread;

pub use context::WorkerContext;

/// The executor's end of a worker. Dropping it makes the worker stop and clean up.
pub struct Worker {
    /// Each order comes with the control that interrupts it.
    orders: Sender<(Order, Arc<RunControl>)>,
    current: Arc<RunControl>,
    /// That of the latest steps.
    steps: Arc<RunControl>,
}

impl Worker {
    pub fn start(
        threads: &dyn Threads,
        assignment: Assignment,
        options: Options,
        limits: Arc<Limits>,
        shared: Arc<WorkerContext>,
        reply: impl Fn(WorkerReply) + Send + 'static,
    ) -> Self {
        let (orders, inbox) = channel();
        let work = WorkerThread::new(assignment, options, limits, shared, reply);
        threads.lend(Box::new(move |fluss| work.run(fluss, &inbox)));
        Self { orders, current: Arc::default(), steps: Arc::default() }
    }

    pub fn order(&mut self, order: Order) {
        self.current = Arc::default();
        if let Order::Compact(..) = order {
            self.steps = self.current.clone();
        }
        // A worker that has died has also replied that it has.
        drop(self.orders.send((order, self.current.clone())));
    }

    pub fn interrupt(&self) {
        self.current.stop();
    }

    pub fn progress(&self) -> BucketProgress {
        self.steps.progress().into()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.interrupt();
    }
}

#[cfg(test)]
mod tests;
