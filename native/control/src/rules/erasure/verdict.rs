//! A bucket's verdict. Whatever was not seen counts against it.

use dredge_core::quoted;
use dredge_core::time::Millis;
use dredge_core::units::format_size;
use itertools::Itertools;

use super::{Evidence, RemoteState, Unseen, changelog};
use crate::api::{
    BucketInfo, BucketStatus, BucketVerdict, Erasure, LocalCopies, OldChangelog, OpenFolder,
    OperationId, Reason, Remains, ServerId, Verdict,
};
use crate::records::Operation;

impl Erasure {
    /// What a report looks for. Of a dropped bucket, nothing at all may be left.
    pub fn to_prove(operation: &Operation, bucket: &BucketInfo, is_dropped: bool) -> Option<Self> {
        let everything = Self {
            log_offset: i64::MAX,
            leader_epoch: i32::MAX,
            next_file: u64::MAX,
            ancestor_time: 0,
            snapshot_id: i64::MAX,
        };
        let erasure = bucket.erasure.or(is_dropped.then_some(everything));
        erasure.filter(|_| operation.request.options.erases)
    }
}

impl BucketVerdict {
    pub fn new(operation: &Operation, bucket: &BucketInfo, found: &Evidence, now: Millis) -> Self {
        let (reasons, changelog) = match Erasure::to_prove(operation, bucket, found.is_dropped) {
            None => (vec![not_erased(operation, bucket)], Vec::new()),
            // No row had been written, so none had been deleted.
            Some(Erasure { log_offset: 0, .. }) => (Vec::new(), Vec::new()),
            Some(erasure) => {
                let judge = Judge { operation: &operation.id, erasure, found };
                (judge.reasons(), judge.changelog(now))
            }
        };
        let verdict = match (reasons.is_empty(), changelog.is_empty()) {
            (false, _) => Verdict::NotProved,
            (true, false) => Verdict::StateErased,
            (true, true) => Verdict::Erased,
        };
        let times: Option<Vec<Millis>> = changelog.iter().map(|old| old.until).collect();
        let seen = found.servers.values().flatten();
        let unseen = found.servers.iter().filter(|(_, copies)| copies.is_err());
        Self {
            verdict,
            reasons,
            changelog_until: times.and_then(|times| times.into_iter().max()),
            changelog,
            unused_folders: seen.flat_map(|copies| copies.unused_folders.clone()).collect(),
            unseen_servers: unseen.map(|(server, _)| *server).collect(),
        }
    }
}

fn not_erased(operation: &Operation, bucket: &BucketInfo) -> Reason {
    let go_on = format!("run the option 'continue={}', and ask for its report", operation.id);
    match (bucket.bucket_status, &bucket.error, &bucket.no_snapshot_reason) {
        _ if !operation.request.options.erases => reason(
            "The operation did not erase, so other copies of the state can hold deleted rows.",
            "Run it with the option 'erase=true'.",
        ),
        (BucketStatus::Pending | BucketStatus::Running, ..) => {
            reason("The bucket's work has not ended.", "Ask again when the operation has ended.")
        }
        (_, Some(error), _) => reason(
            format!("The bucket has failed as {}.", error.code),
            format!("Mend what its error names. Then {go_on}."),
        ),
        (BucketStatus::Succeeded, _, Some(why)) => reason(
            format!("No snapshot holds the result, because {why}."),
            format!("Once the bucket can have a snapshot, {go_on}."),
        ),
        (BucketStatus::Succeeded, ..) => reason(
            "The bucket's leader ran an older Dredge, which does not erase.",
            format!("Upgrade it. Then {go_on}."),
        ),
        _ => reason("The bucket was cancelled.", format!("Repeat the erasure: {go_on}.")),
    }
}

struct Judge<'a> {
    operation: &'a OperationId,
    erasure: Erasure,
    found: &'a Evidence,
}

impl Judge<'_> {
    fn reasons(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for (server, copies) in &self.found.servers {
            match copies {
                Ok(copies) => reasons.extend(self.on_server(*server, copies)),
                Err(why) => reasons.push(unseen(*server, why)),
            }
        }
        match (&self.found.state, &self.found.segments) {
            (Some(Ok(state)), Some(Ok(_))) => reasons.extend(self.in_remote_storage(state)),
            (Some(Err(error)), _) | (_, Some(Err(error))) => reasons.push(unlisted(&error.message)),
            _ => reasons.push(unlisted("it was not looked at")),
        }
        reasons
    }

    fn on_server(&self, server: ServerId, copies: &LocalCopies) -> Vec<Reason> {
        let unused = copies.unused_folders.iter().map(|folder| {
            reason(
                format!("Server {server} has the unused folder {}.", quoted(&folder.path)),
                match self.found.is_dropped {
                    true => self.repeat("Remove it"),
                    false => self.repeat("Remove it") + " If it stays, that server's log says why.",
                },
            )
        });
        unused.chain(copies.open_folder.and_then(|open| self.in_open(server, open))).collect()
    }

    fn in_open(&self, server: ServerId, open: OpenFolder) -> Option<Reason> {
        if open.leader_epoch < self.erasure.leader_epoch {
            return Some(reason(
                format!("Server {server} still has the bucket open, from an earlier leadership."),
                "Ask again. If that lasts, restart the server and repeat the erasure.",
            ));
        }
        if open.snapshot_offset < self.erasure.log_offset || open.next_file < self.erasure.next_file
        {
            return Some(self.rebuilt(format!(
                "Server {server} has restored the bucket from the changelog or an older snapshot."
            )));
        }
        // A rebuilt database soon overtakes those two numbers. Only a new leader rebuilds one.
        let descends = open.ancestor_time.is_none_or(|time| time <= self.erasure.ancestor_time);
        if open.leader_epoch > self.erasure.leader_epoch && !descends {
            return Some(self.rebuilt(format!(
                "No file on server {server} descends from the erased ones, so Fluss may have \
                 restored the bucket from the changelog."
            )));
        }
        open.oldest_dead_file.filter(|number| *number < self.erasure.next_file).map(|_| {
            reason(
                format!("Server {server} still has replaced files, which a scan may be reading."),
                "Ask again when the scan has ended.",
            )
        })
    }

    fn in_remote_storage(&self, RemoteState { snapshots, remains }: &RemoteState) -> Vec<Reason> {
        let Remains { unreferenced_remote_files: files, unreferenced_remote_bytes, .. } = remains;
        let first_clean = self.erasure.snapshot_id;
        let mut reasons = Vec::new();
        if snapshots.range(first_clean..).next().is_none() && !self.found.is_dropped {
            let cause = "Fluss has lost the snapshots of the result, so a new leader would bring \
                         the deleted rows back into its files.";
            reasons.push(self.rebuilt(cause.to_owned()));
        }
        let old = snapshots.range(..first_clean).join(", ");
        if !old.is_empty() {
            reasons.push(reason(
                format!("Fluss keeps the earlier snapshot {old}: it is leased, or not released."),
                format!(
                    "End the reader's lease. The snapshot then goes within \
                     kv.snapshot.interval. {}",
                    self.repeat("Or release it at once")
                ),
            ));
        }
        if *files > 0 {
            let size = format_size(*unreferenced_remote_bytes);
            reasons.push(reason(
                format!("Remote storage has {files} files ({size}) that are in no snapshot."),
                format!(
                    "Ask again, as Fluss may be uploading them. {}",
                    self.repeat("If they stay, remove them")
                ),
            ));
        }
        reasons
    }

    fn changelog(&self, now: Millis) -> Vec<OldChangelog> {
        let seen = || self.found.servers.iter().flat_map(|(id, it)| Some((*id, it.as_ref().ok()?)));
        let local = seen().filter_map(|(server, copies)| {
            let old = copies.old_segments?;
            Some(changelog::on_server(server, old, copies.retention, self.operation, now))
        });
        let retention = seen().find_map(|(_, copies)| copies.retention);
        let remote = self.found.segments.iter().flatten().filter_map(|segments| {
            changelog::in_remote_storage(segments, self.erasure.log_offset, retention, now)
        });
        local.chain(remote).collect()
    }

    /// A dropped bucket is in no later operation.
    fn repeat(&self, to: &str) -> String {
        match self.found.is_dropped {
            true => format!("{to} by hand, since the bucket was dropped."),
            false => format!("{to} with the option 'continue={}'.", self.operation),
        }
    }

    fn rebuilt(&self, cause: String) -> Reason {
        reason(
            cause,
            format!("{} Then ask for that operation's report.", self.repeat("Erase again")),
        )
    }
}

fn unseen(server: ServerId, why: &Unseen) -> Reason {
    match why {
        Unseen::Down => reason(
            format!("Server {server} is down, and its disks can hold a copy."),
            format!(
                "Start it. If it is gone for good and its disks are wiped, move its replicas away, \
                 and delete the ZooKeeper node dredge/slots/{server} with its children."
            ),
        ),
        Unseen::WithoutDredge => reason(
            format!("Dredge is not ready on server {server}, so its disks were not seen."),
            "list_compaction_servers, or 'dredge cluster servers', says why.",
        ),
        Unseen::TooOld => reason(
            format!("Server {server} runs a Dredge that is too old to show its disks."),
            "Upgrade Dredge there.",
        ),
        Unseen::Failed(error) => reason(
            format!("Server {server} did not show its disks: {}.", quoted(error)),
            "Ask again. If that lasts, see the server's log.",
        ),
    }
}

fn unlisted(error: &str) -> Reason {
    reason(
        format!("Remote storage could not be listed: {}.", quoted(error)),
        "Check remote storage, and ask again.",
    )
}

fn reason(cause: impl Into<String>, remedy: impl Into<String>) -> Reason {
    Reason { cause: cause.into(), remedy: remedy.into() }
}
