//! A folder that goes when its user does.

use std::path::PathBuf;

use crate::folder::disk;

pub(super) struct TempFolder(pub PathBuf);

impl Drop for TempFolder {
    fn drop(&mut self) {
        drop(disk::remove(&self.0));
    }
}
