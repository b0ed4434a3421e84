//! Files through Fluss's own `FileSystem`, on threads that Java lends.

use std::sync::Arc;

use dredge_core::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::{Semaphore, oneshot};

use super::{Files, unavailable};
use crate::host::{FileSystem, Threads};

/// A call that hangs keeps its thread, even after we have stopped waiting for it.
const MAX_THREADS: usize = 8;

pub(super) struct Hosted {
    root: String,
    threads: Arc<dyn Threads>,
    permits: Arc<Semaphore>,
}

impl Hosted {
    pub fn new(root: String, threads: Arc<dyn Threads>) -> Self {
        Self { root, threads, permits: Arc::new(Semaphore::new(MAX_THREADS)) }
    }

    fn call<T: Send + 'static>(
        &self,
        path: &str,
        call: impl FnOnce(&dyn FileSystem, &str) -> Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        let uri = format!("{}/{path}", self.root);
        async move {
            let permit = self.permits.clone().acquire_owned().await.map_err(unavailable)?;
            let (sender, receiver) = oneshot::channel();
            self.threads.lend(Box::new(move |fluss| {
                drop(sender.send(call(fluss, &uri)));
                drop(permit);
            }));
            receiver.await.map_err(unavailable)?.map_err(unavailable)
        }
        .boxed()
    }
}

impl Files for Hosted {
    fn write(&self, path: String, bytes: Vec<u8>) -> BoxFuture<'_, Result<()>> {
        self.call(&path, move |files, uri| files.write(uri, &bytes))
    }

    fn read(&self, path: String) -> BoxFuture<'_, Result<Option<Vec<u8>>>> {
        self.call(&path, |files, uri| files.read(uri))
    }

    fn folders(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.call("", |files, uri| files.list(uri))
    }

    fn remove_folder(&self, name: String) -> BoxFuture<'_, Result<()>> {
        self.call(&name, |files, uri| files.remove(uri))
    }
}
