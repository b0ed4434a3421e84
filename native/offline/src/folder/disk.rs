//! Writing files so that they survive a crash, and belong to the database's owner.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use dredge_core::Result;
use rustix::fs::{Mode, OFlags};

use crate::errors::Doing;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ownership {
    user: u32,
    group: u32,
    mode: u32,
}

impl Ownership {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).doing("read", path)?;
        Ok(Self { user: metadata.uid(), group: metadata.gid(), mode: metadata.mode() & 0o7777 })
    }

    /// For copies and temporary folders. Only root can give files away; anyone else keeps them.
    pub fn if_possible(self) -> Self {
        let user = rustix::process::geteuid();
        let group = rustix::process::getegid();
        let groups = rustix::process::getgroups().unwrap_or_default();
        if user.is_root() {
            return self;
        }
        let is_member = groups.iter().any(|group| group.as_raw() == self.group);
        let group = if is_member { self.group } else { group.as_raw() };
        Self { user: user.as_raw(), group, mode: self.mode | 0o200 }
    }

    pub fn give(self, path: &Path) -> Result<()> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = rustix::fs::open(path, flags, Mode::empty()).doing("open", path)?;
        self.give_open(&file.into()).doing("set the owner of", path)
    }

    fn give_open(self, file: &File) -> io::Result<()> {
        let now = file.metadata()?;
        if (now.uid(), now.gid()) != (self.user, self.group) {
            fchown(file, Some(self.user), Some(self.group))?;
        }
        if now.mode() & 0o7777 != self.mode {
            file.set_permissions(Permissions::from_mode(self.mode))?;
        }
        Ok(())
    }

    /// Fails if there is such a file, so it never writes through a link.
    pub fn create(self, path: &Path) -> Result<File> {
        let file = File::create_new(path).doing("create", path)?;
        self.give_open(&file)
            .inspect_err(|_| drop(remove(path)))
            .doing("set the owner of", path)?;
        Ok(file)
    }

    /// Replaces `path` in one step. The file is first written in the folder `scratch`.
    pub fn replace(self, path: &Path, bytes: &[u8], scratch: &Path) -> Result<()> {
        self.swap_in(path, scratch, |file| file.write_all(bytes))?;
        sync(path.parent().unwrap_or(scratch))
    }

    /// The caller syncs the folder.
    pub fn copy(self, from: &Path, to: &Path, scratch: &Path) -> Result<()> {
        let mut source = File::open(from).doing("read", from)?;
        self.swap_in(to, scratch, |file| io::copy(&mut source, file).map(drop))
    }

    fn swap_in(
        self,
        path: &Path,
        scratch: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let temporary = scratch.join("unfinished");
        remove(&temporary)?;
        let mut file = self.create(&temporary)?;
        let done = fill(&mut file).and_then(|()| file.sync_all());
        let done = done.and_then(|()| fs::rename(&temporary, path));
        done.inspect_err(|_| drop(remove(&temporary))).doing("write", path)
    }
}

pub(crate) fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).doing("sync", path)
}

/// Removes a file, a link or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(e) => Err(e),
    };
    match removed {
        Err(e) if e.kind() == ErrorKind::NotFound => Ok(()),
        other => other.doing("remove", path),
    }
}

/// With all links resolved, though its last parts need not exist yet.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).doing("find", path)?.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        if real.symlink_metadata().is_ok() {
            real = fs::canonicalize(&real).doing("follow", &real)?;
        }
    }
    Ok(real)
}
