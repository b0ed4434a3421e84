//! Files through Fluss's own `FileSystem`, on threads that Java lends.

use dredge_core::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::files::{Files, unavailable};
use crate::fluss::{FileSystem, JvmThreadPool};

pub(super) struct Hosted {
    pub root: String,
    pub pool: JvmThreadPool,
}

impl Hosted {
    fn call<T: Send + 'static>(
        &self,
        path: &str,
        call: impl FnOnce(&dyn FileSystem, &str) -> Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        let uri = format!("{}/{path}", self.root);
        async move { self.pool.call(move |fluss| call(fluss, &uri)).await.map_err(unavailable) }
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
        self.call("", |files, uri| files.folders(uri))
    }

    fn files_in(&self, folder: String) -> BoxFuture<'_, Result<Vec<String>>> {
        self.call(&folder, |files, uri| {
            Ok(files.files(uri)?.into_iter().map(|it| it.name).collect())
        })
    }

    fn remove_folder(&self, name: String) -> BoxFuture<'_, Result<()>> {
        self.call(&name, |files, uri| files.remove(uri))
    }
}
