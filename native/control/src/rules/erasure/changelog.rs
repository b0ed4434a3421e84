//! Where the changelog still has segments from before an erasure, and when Fluss drops them.

use dredge_core::time::Millis;

use super::RemoteSegment;
use crate::api::{LogRetention, OldChangelog, OldSegments, OperationId, ServerId, some_of};

const NEVER_EXPIRES: &str = "The table's changelog never expires, so Fluss keeps them.";
/// The continuation's own report also counts the writes since, and so would wait again.
const ASK_AGAIN: &str = "Then ask for this report again, and not for the new operation's.";
const WAITS_FOR_LAKE: &str = "Fluss also keeps them until the lake has their rows.";

pub(super) fn on_server(
    server: ServerId,
    old: OldSegments,
    retention: Option<LogRetention>,
    operation: &OperationId,
    now: Millis,
) -> OldChangelog {
    let write_and_continue = format!(
        "After the bucket's next write, run the option 'continue={operation}'. {ASK_AGAIN}"
    );
    let (until, note) = match retention {
        None => without_time(
            "The server is no replica of the bucket, so Fluss does not drop them. Remove the \
             bucket's log folder there while the server is stopped.",
        ),
        Some(_) if old.newer == 0 => without_time(format!(
            "The last of them is the active segment, which does not expire. Run the option \
             'continue={operation}' to roll it. {ASK_AGAIN}"
        )),
        Some(retention @ LogRetention { local_ttl_ms: Some(ttl_ms), .. }) => {
            expiry(old.last_write, ttl_ms.max(retention.ttl_ms), &retention, now)
        }
        Some(LogRetention { is_tiered: false, .. }) => without_time(
            "This Fluss drops only segments that it has copied to remote storage, and \
             remote.log.task-interval-duration turns that off.",
        ),
        Some(LogRetention { local_segments, .. }) if old.newer < local_segments => {
            without_time(format!(
                "This Fluss keeps a replica's newest {local_segments} segments, however old \
                 (table.log.tiered.local-segments). {write_and_continue}"
            ))
        }
        // They move to remote storage, and expire there.
        Some(retention) => expiry(old.last_write, retention.ttl_ms, &retention, now),
    };
    OldChangelog { server_id: Some(server), segments: old.count, bytes: old.bytes, until, note }
}

/// `None` if none of the `segments` begins below `log_offset`.
pub(super) fn in_remote_storage(
    segments: &[RemoteSegment],
    log_offset: i64,
    retention: Option<LogRetention>,
    now: Millis,
) -> Option<OldChangelog> {
    let old = || segments.iter().filter(|segment| segment.start_offset < log_offset);
    let last_write = old().map(|segment| segment.last_write).max()?;
    let unnamed: Vec<_> =
        old().filter(|segment| segment.last_write.is_none()).map(|it| &it.folder).collect();
    let (until, note) = match last_write.zip(retention) {
        _ if !unnamed.is_empty() => without_time(format!(
            "Fluss's manifest does not name the folders {}. Unless Fluss is copying or deleting \
             them now, it never drops them: remove them by hand.",
            some_of(&unnamed)
        )),
        Some((last_write, retention)) => expiry(last_write, retention.ttl_ms, &retention, now),
        None => without_time("No replica of the bucket was seen, and only its leader drops them."),
    };
    let bytes = old().map(|segment| segment.bytes).sum();
    Some(OldChangelog { server_id: None, segments: old().count() as u64, bytes, until, note })
}

fn expiry(
    last_write: Millis,
    ttl_ms: i64,
    retention: &LogRetention,
    now: Millis,
) -> (Option<Millis>, Option<String>) {
    if retention.ttl_ms <= 0 {
        return without_time(NEVER_EXPIRES);
    }
    let until = last_write.saturating_add_signed(ttl_ms);
    let note = match until {
        _ if retention.has_lake => Some(WAITS_FOR_LAKE),
        _ if until < now => Some("They are due, and wait for Fluss's next periodic clean-up."),
        _ => None,
    };
    (Some(until), note.map(str::to_owned))
}

fn without_time(note: impl Into<String>) -> (Option<Millis>, Option<String>) {
    (None, Some(note.into()))
}
