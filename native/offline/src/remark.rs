//! What people should know about a database or a run, beside the figures.

use dredge_core::quoted;
use dredge_core::units::format_size;
use dredge_engine::shown;
use serde::Serialize;

use crate::folder::Database;
use crate::setup::Setup;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Remark {
    /// A stable name, for scripts.
    pub code: &'static str,
    pub message: String,
}

impl Remark {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn on_filter(name: &str) -> Self {
        let message = format!(
            "Expired rows are not removed: only the owner can run the compaction filter {}. \
             Dredge's embedded API would run it.",
            quoted(name)
        );
        Self::new("FILTER_NOT_RUN", message)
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
