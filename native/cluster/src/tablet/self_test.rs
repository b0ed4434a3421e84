//! Proves, before a TabletServer says READY, that Dredge can compact with the server's RocksDB.

use std::time::Duration;

use dredge_control::rules::servers::describe_layout;
use dredge_core::{Error, ErrorCode, Mode, Result};
use dredge_engine::{Job, Limits, NoHost, RunContext, RunControl};

use crate::fluss::{LiveFamily, RowTtl, Rows};
use crate::tablet::{expiry, manifest};

/// Only a lack of disk makes the scratch database wait.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// Fluss has opened the scratch database as it opens a bucket's, and it holds rows and tombstones.
/// Gives the layout that its files, and so the buckets' files, are written in.
pub fn self_test(scratch: &dyn LiveFamily, rows: &dyn Rows) -> Result<String> {
    let outcome = dredge_engine::run(&RunContext {
        family: scratch,
        compactor: scratch,
        host: &NoHost,
        job: &Job { max_wait: MAX_WAIT, ..Job::new(Mode::Reclaim) },
        limits: &Limits::default(),
        control: &RunControl::default(),
    })?;
    let report = outcome.report();
    if report.steps == 0 || report.after.tombstones > 0 || report.after.files == 0 {
        return Err(failed(&format!(
            "The compaction took {} steps, and left {} files with {} tombstones.",
            report.steps, report.after.files, report.after.tombstones
        )));
    }
    if expiry::sample(rows, RowTtl { millis: 0, timestamp_offset: 0 }, 0)?.is_none() {
        return Err(failed("No row could be read back."));
    }
    // Fluss then opens the database again, which shows that its RocksDB accepts the MANIFEST. One
    // that Dredge cannot read stops only erasures.
    if let Err(error) = manifest::scrub(scratch, &|_| Ok(()))
        && error.code != ErrorCode::Unsupported
    {
        return Err(error);
    }
    Ok(describe_layout(&scratch.settings()?))
}

fn failed(what: &str) -> Error {
    let message = format!("{what} Install a Dredge version that supports this RocksDB.");
    Error::unsupported(message)
}
