//! Whether our RocksDB would make of the WALs just what their owner does.
//!
//! Leaving a WAL alone is always safe: its writes are newer than all that a compaction touches.

use std::collections::BTreeMap;

use dredge_core::{Error, Result, quoted};

use crate::Overrides;
use crate::errors::EMBED;
use crate::folder::{Database, Scan};
use crate::options::translated::TranslatedOptions;

/// Why the WALs are left to the owner: a clause that can follow "because".
pub(crate) fn why_not(
    database: &Database,
    scan: &Scan,
    families: &BTreeMap<u64, TranslatedOptions>,
    overrides: &Overrides,
) -> Result<Option<String>> {
    let own = database.options.database()?;
    if own.is_on("allow_2pc") {
        return Ok(Some("only it knows its transactions' write policy".into()));
    }
    if let Some(name) = ["recycle_log_file_num", "wal_filter"].iter().find(|n| own.is_set(n)) {
        return Ok(Some(format!("the owner sets {name}")));
    }
    if scan.doubt.is_some() {
        return Ok(scan.doubt.clone());
    }
    let may_have_paths = !overrides.is_checkpoint;
    for (family, translated) in database.manifest.families.values().zip(families.values()) {
        let name = quoted(&family.label());
        let updates_in_place = database.options.family(family)?.is_on("inplace_update_support");
        if translated.obstacle.is_some() || updates_in_place {
            return Ok(Some(format!("the column family {name} needs the owner's code for that")));
        }
        if may_have_paths && family.tables.is_empty() && scan.writes.families.contains(&family.id) {
            return Ok(Some(format!(
                "the column family {name} has no SST file yet that shows where they belong"
            )));
        }
    }
    Ok(None)
}

/// Under two write policies, the files hold rows of transactions that may yet roll back. A
/// compaction would drop the rows under them. Only the WAL shows such a transaction.
pub(crate) fn check_transactions(database: &Database, scan: &Scan) -> Result<()> {
    const POLICIES: &str = "transactions that write before they commit (WritePrepared or \
                            WriteUnprepared)";
    let problem = if scan.writes.has_early_writes {
        format!("Its WAL holds {POLICIES}.")
    } else if !database.options.database()?.is_on("allow_2pc") {
        return Ok(());
    } else if scan.is_opaque {
        format!("Its WAL cannot be read here, and may hold {POLICIES}.")
    } else if database.wal.elsewhere.is_some() {
        format!("Its WAL lies in another folder, and may hold {POLICIES}. Give --wal-dir. Or:")
    } else {
        return Ok(());
    };
    Err(Error::unsupported(format!("{problem} {EMBED}")))
}
