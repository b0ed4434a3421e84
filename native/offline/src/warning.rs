//! What people should know about a database or a run, beside the figures.

use std::path::Path;

use dredge_core::lsm::Lsm;
use dredge_core::units::format_size;
use dredge_core::{Result, quoted, shown};
use dredge_format::manifest::Family;
use serde::Serialize;

use crate::Space;
use crate::folder::Database;
use crate::setup::Setup;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Warning {
    /// A stable name, for scripts.
    pub code: &'static str,
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// On what only the owner's code could do for a column family.
    pub(crate) fn on_family(setup: &Setup, family: &Family, lsm: &Lsm) -> Vec<Self> {
        let filter = setup.family(family).ok().and_then(|own| own.compaction_filter.as_deref());
        let operands =
            setup.unmerged_operator(family, lsm).map(|name| Self::on_operands(family, name));
        filter.map(Self::on_filter).into_iter().chain(operands).collect()
    }

    fn on_filter(name: &str) -> Self {
        let message = format!(
            "Expired rows are not removed: only the owner can run the compaction filter {}. \
             Dredge's embedded API would run it.",
            quoted(name)
        );
        Self::new("FILTER_NOT_RUN", message)
    }

    fn on_operands(family: &Family, operator: &str) -> Self {
        let message = format!(
            "The merge operands of {} are kept unmerged, with the rows under them: only the owner \
             knows what its operator {} does. The embedded API merges them. So does \
             --trust-merge-operator, if that is RocksDB's own and the OPTIONS file records it \
             fully.",
            quoted(&family.label()),
            quoted(operator)
        );
        Self::new("OPERANDS_KEPT", message)
    }

    /// On the space that no step frees.
    pub(crate) fn on_space(database: &Database, space: &Space) -> Result<Vec<Self>> {
        let mut warnings = Vec::new();
        if space.unlisted > 0 {
            let size = format_size(space.unlisted);
            let fate = match database.has_torn_manifest()? {
                true => "They stay, because a MANIFEST is cut short. The owner removes them",
                false => "dredge compact removes them, as the owner's next open would",
            };
            let message = format!("The database no longer lists {size} of its files. {fate}.");
            warnings.push(Self::new("UNLISTED_FILES", message));
        }
        warnings.extend(Self::on_archive(space));
        Ok(warnings)
    }

    fn on_archive(space: &Space) -> Option<Self> {
        let message = format!(
            "{} of archived WALs are never removed: replicas or backups may need them. The owner's \
             WAL_ttl_seconds and WAL_size_limit_MB limit them.",
            format_size(space.archived_wals)
        );
        (space.archived_wals > 0).then(|| Self::new("ARCHIVED_WALS", message))
    }

    /// On a folder such as `kv-3/db`, where a TabletServer keeps a bucket.
    pub(crate) fn on_fluss_bucket(folder: &Path) -> Option<Self> {
        let bucket = folder.parent()?.file_name()?.to_str()?.strip_prefix("kv-")?;
        let message = "This looks like a Fluss server's bucket. When that server starts, it \
                       restores the latest snapshot, and so discards changes to this folder. \
                       Compact the table with dredge cluster compact.";
        (folder.ends_with("db") && bucket.parse::<u32>().is_ok())
            .then(|| Self::new("FLUSS_BUCKET", message))
    }

    /// On writes that a compaction leaves where they are.
    pub(crate) fn on_wal(database: &Database, setup: &Setup) -> Option<Self> {
        let wal = &database.wal;
        let message = match (&wal.elsewhere, &setup.unread_wal) {
            (Some(path), _) => format!(
                "The OPTIONS file puts the WAL in {}, outside this folder. It is neither read nor \
                 changed. If it is this database's own, --wal-dir takes its writes in.",
                shown(path)
            ),
            (None, Some(reason)) if wal.bytes > 0 => format!(
                "{} of WAL is left for the owner to replay, because {reason}.",
                format_size(wal.bytes)
            ),
            _ => return None,
        };
        Some(Self::new("WAL_NOT_READ", message))
    }
}
