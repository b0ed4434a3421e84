//! Files through `object_store`.

use std::collections::BTreeMap;
use std::sync::Arc;

use dredge_core::Result;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

use super::{Files, s3, unavailable};

pub(super) struct Objects {
    store: Arc<dyn ObjectStore>,
    root: Path,
    is_local: bool,
}

impl Objects {
    /// `None` for a location that is left to Fluss's file system.
    pub fn open(uri: &str, configuration: &BTreeMap<String, String>) -> Option<Self> {
        let (scheme, rest) =
            uri.split_once(':').filter(|_| !uri.starts_with('/')).unwrap_or(("file", uri));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/')?,
            None => ("", rest.strip_prefix('/')?),
        };
        let store: Arc<dyn ObjectStore> = match (scheme, authority) {
            ("file", "") => Arc::new(LocalFileSystem::new().with_fsync(true)),
            ("s3" | "s3a", bucket) if !bucket.contains([':', '@']) => {
                Arc::new(s3::client(bucket, configuration)?.build().ok()?)
            }
            _ => return None,
        };
        Some(Self { store, root: Path::parse(path).ok()?, is_local: scheme == "file" })
    }

    fn at(&self, path: &str) -> Path {
        path.split('/').fold(self.root.clone(), Path::join)
    }
}

impl Files for Objects {
    fn write(&self, path: String, bytes: Vec<u8>) -> BoxFuture<'_, Result<()>> {
        let path = self.at(&path);
        async move { self.store.put(&path, bytes.into()).await.map(drop).map_err(unavailable) }
            .boxed()
    }

    fn read(&self, path: String) -> BoxFuture<'_, Result<Option<Vec<u8>>>> {
        async move {
            match self.store.get(&self.at(&path)).await {
                Ok(found) => Ok(Some(found.bytes().await.map_err(unavailable)?.into())),
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Err(cause) => Err(unavailable(cause)),
            }
        }
        .boxed()
    }

    fn folders(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        async move {
            let listing = self.store.list_with_delimiter(Some(&self.root)).await;
            let folders = listing.map_err(unavailable)?.common_prefixes;
            Ok(folders.iter().filter_map(|path| Some(path.filename()?.to_owned())).collect())
        }
        .boxed()
    }

    fn remove_folder(&self, name: String) -> BoxFuture<'_, Result<()>> {
        async move {
            let folder = self.at(&name);
            if self.is_local {
                return remove_local_folder(format!("/{folder}")).await;
            }
            let files = self.store.list(Some(&folder)).map_ok(|file| file.location).boxed();
            let deleted = self.store.delete_stream(files);
            deleted.try_for_each(|_| async { Ok(()) }).await.map_err(unavailable)
        }
        .boxed()
    }
}

/// `object_store` would follow links out of the folder, and would leave the folder itself.
async fn remove_local_folder(path: String) -> Result<()> {
    let removal = tokio::task::spawn_blocking(|| std::fs::remove_dir_all(path));
    match removal.await.map_err(unavailable)? {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unavailable(cause)),
        _ => Ok(()),
    }
}
