//! Files in a mounted folder, through `object_store`, which syncs them. Fluss's own would not.

use std::sync::Arc;

use dredge_core::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::sync::Semaphore;

use super::files::{Files, unavailable};

/// A call to a network disk that hangs keeps its thread. The runtime has more than this, so that
/// it can still look up ZooKeeper's address.
pub const MAX_THREADS: usize = 16;

pub(super) struct Local {
    store: Arc<LocalFileSystem>,
    root: Path,
    permits: Arc<Semaphore>,
}

impl Local {
    /// `None` for a location that is left to Fluss's file system.
    pub fn open(uri: &str) -> Option<Self> {
        let path = uri.strip_prefix("file:").unwrap_or(uri).strip_prefix('/')?;
        // The JVM's locale decides which bytes stand for other characters in a file's name.
        let root = Path::parse(path).ok().filter(|_| path.is_ascii() && !path.starts_with('/'))?;
        let store = Arc::new(LocalFileSystem::new().with_fsync(true));
        Some(Self { store, root, permits: Arc::new(Semaphore::new(MAX_THREADS)) })
    }

    /// The call keeps its permit until it ends, even if nobody waits for it any more.
    fn call<T: Send + 'static, Call: Future<Output = Result<T>> + Send + 'static>(
        &self,
        path: &str,
        call: impl FnOnce(Arc<LocalFileSystem>, Path) -> Call,
    ) -> BoxFuture<'_, Result<T>> {
        let path = path.split_terminator('/').fold(self.root.clone(), Path::join);
        let call = call(self.store.clone(), path);
        async move {
            let permit = self.permits.clone().acquire_owned().await.map_err(unavailable)?;
            tokio::spawn(call.inspect(|_| drop(permit))).await.map_err(unavailable)?
        }
        .boxed()
    }
}

impl Files for Local {
    fn write(&self, path: String, bytes: Vec<u8>) -> BoxFuture<'_, Result<()>> {
        self.call(&path, |store, path| async move {
            store.put(&path, bytes.into()).await.map(drop).map_err(unavailable)
        })
    }

    fn read(&self, path: String) -> BoxFuture<'_, Result<Option<Vec<u8>>>> {
        self.call(&path, |store, path| async move {
            match store.get(&path).await {
                Ok(found) => Ok(Some(found.bytes().await.map_err(unavailable)?.into())),
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Err(cause) => Err(unavailable(cause)),
            }
        })
    }

    fn folders(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.call("", |store, root| async move {
            let listing = store.list_with_delimiter(Some(&root)).await;
            let folders = listing.map_err(unavailable)?.common_prefixes;
            Ok(folders.iter().filter_map(|path| Some(path.filename()?.to_owned())).collect())
        })
    }

    fn files_in(&self, folder: String) -> BoxFuture<'_, Result<Vec<String>>> {
        self.call(&folder, |store, folder| async move {
            let files =
                store.list_with_delimiter(Some(&folder)).await.map_err(unavailable)?.objects;
            Ok(files.iter().filter_map(|file| Some(file.location.filename()?.to_owned())).collect())
        })
    }

    /// `object_store` would follow links out of the folder, and would leave the folder itself.
    fn remove_folder(&self, name: String) -> BoxFuture<'_, Result<()>> {
        self.call(&name, |_, folder| async move {
            let remove = move || std::fs::remove_dir_all(format!("/{folder}"));
            match tokio::task::spawn_blocking(remove).await.map_err(unavailable)? {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    Err(unavailable(cause))
                }
                _ => Ok(()),
            }
        })
    }
}
