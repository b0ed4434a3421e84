//! When to stop giving work to a server that keeps failing.
//!
//! Most failures could be the server's or the table's. So a server first loses the table in which
//! it fails, and all work only when it fails in one table after another.

use dredge_core::{Error, ErrorCode};

use crate::api::ServerId;
use crate::records::{BucketResult, Operation, Outcome, Target};

const MAX_STRIKES: u32 = 3;

pub(super) fn record(operation: &mut Operation, target: &Target, result: &BucketResult) {
    let Some(server) = result.server.filter(|server| !is_banned(operation, *server)) else {
        return;
    };
    match &result.outcome {
        Outcome::Succeeded => {
            operation.strikes.remove(&server);
            operation.table_strikes.remove(&server);
        }
        Outcome::Failed(error) if !is_the_buckets_own(error.code) => {
            let tables = operation.table_strikes.entry(server).or_default();
            let in_table = tables.entry(target.group.table_id).or_default();
            *in_table += 1;
            if *in_table == 1 {
                *operation.strikes.entry(server).or_default() += 1;
            }
        }
        _ => {}
    }
}

/// Such a failure says nothing about the next bucket.
fn is_the_buckets_own(code: ErrorCode) -> bool {
    matches!(
        code,
        ErrorCode::Interrupted
            | ErrorCode::DiskBudgetTooSmall
            | ErrorCode::DamagedFile
            | ErrorCode::StillStale
            | ErrorCode::Unsupported
    )
}

pub(super) fn is_banned(operation: &Operation, server: ServerId) -> bool {
    operation.strikes.get(&server).is_some_and(|strikes| *strikes >= MAX_STRIKES)
}

/// Why the server is not given this bucket.
pub(super) fn bar(operation: &Operation, server: ServerId, target: &Target) -> Option<Error> {
    let tables = operation.table_strikes.get(&server);
    let in_table = tables.and_then(|tables| tables.get(&target.group.table_id));
    let cause = if is_banned(operation, server) {
        format!("failed in {MAX_STRIKES} tables in a row and was given no more work")
    } else if *in_table? >= MAX_STRIKES {
        format!("failed {MAX_STRIKES} buckets of this table in a row and was given no more of it")
    } else {
        return None;
    };
    let message = format!(
        "Its leader, server {server}, {cause}. Mend what those buckets' errors name, then go on \
         with the option 'continue={}'.",
        operation.id
    );
    Some(Error::new(ErrorCode::ServerFailing, message))
}
