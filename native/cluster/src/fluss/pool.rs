//! Blocking calls into Fluss from async code, on threads that Java lends.

use std::sync::Arc;

use dredge_core::{Error, Result};
use tokio::sync::{Semaphore, oneshot};

use super::{Fluss, Threads};

/// A call that hangs keeps its thread, even after we have stopped waiting for it.
const MAX_THREADS: usize = 8;

/// Clones share their threads. Each use has its own, so that one that hangs starves no other.
#[derive(Clone)]
pub struct JvmThreadPool {
    threads: Arc<dyn Threads>,
    permits: Arc<Semaphore>,
}

impl JvmThreadPool {
    pub fn new(threads: Arc<dyn Threads>) -> Self {
        Self { threads, permits: Arc::new(Semaphore::new(MAX_THREADS)) }
    }

    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn Fluss) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let no_thread =
            || Error::unavailable("A call into Fluss got no thread. See the server's log.");
        let permit = self.permits.clone().acquire_owned().await.map_err(|_| no_thread())?;
        let (sender, receiver) = oneshot::channel();
        self.threads.lend(Box::new(move |fluss| {
            drop(sender.send(call(fluss)));
            drop(permit);
        }));
        receiver.await.map_err(|_| no_thread())?
    }
}
