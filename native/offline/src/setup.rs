//! Decides, before anything is changed, whether a database can be compacted and how it is opened.

use std::collections::BTreeMap;

use dredge_core::lsm::Lsm;
use dredge_core::{Error, ErrorCode, Result, quoted};
use dredge_engine::look;

use crate::bucket::ClosedBucket;
use crate::errors::{EMBED, unsupported};
use crate::folder::Database;
use crate::manifest::Family;
use crate::options::carried::{self, Carried};

pub(crate) struct Setup {
    /// An option string for the whole database.
    pub database: String,
    families: BTreeMap<u64, Carried>,
    /// Why the WALs are left for the owner to replay: a clause that can follow "because".
    pub unread_wal: Option<String>,
}

impl Setup {
    /// Fails if our RocksDB cannot open the database. All column families are opened.
    pub fn of(database: &Database) -> Result<Self> {
        let Database { folder, manifest, options, .. } = database;
        options.check_not_too_old()?;
        if manifest.tables().any(|table| table.is_on_other_path) {
            return Err(unsupported(
                "This database has files in other folders (db_paths or cf_paths), which Dredge \
                 does not support. Use RocksDB's own compactRange, in the program that owns it."
                    .into(),
            ));
        }
        let mut families = BTreeMap::new();
        for family in manifest.families.values() {
            let carried = check_name(family).and_then(|()| Carried::of(options, family, folder));
            families.insert(family.id, carried.map_err(|error| about(family, error))?);
        }
        let unread_wal = why_unread(database, &families)?;
        if unread_wal.is_none() {
            database.wal.verify(|_| {})?;
        }
        Ok(Self { database: carried::of_database(options)?, families, unread_wal })
    }

    pub fn family(&self, family: &Family) -> Result<&Carried> {
        let unknown = || Error::new(ErrorCode::Internal, "A column family has appeared.");
        self.families.get(&family.id).ok_or_else(|| about(family, unknown()))
    }

    /// The column family's files, unless rewriting them would change its rows or its layout.
    pub fn admit(&self, database: &Database, family: &Family) -> Result<Lsm> {
        let lsm = look(&ClosedBucket { database, family });
        lsm.and_then(|lsm| self.check(database, family, &lsm).map(|()| lsm))
            .map_err(|error| about(family, error))
    }

    pub fn check(&self, database: &Database, family: &Family, lsm: &Lsm) -> Result<()> {
        let carried = self.family(family)?;
        if let Some(obstacle) = &carried.obstacle {
            return Err(obstacle.clone());
        }
        if lsm.settings().layout.format_version < 2 {
            return Err(unsupported(format!(
                "Its files have format version {}, which RocksDB no longer writes. {EMBED}",
                lsm.settings().layout.format_version
            )));
        }
        let has_operator = database.options.family(family)?.is_set("merge_operator");
        let problem = match &carried.unknown_operator {
            _ if lsm.files().all(|file| file.contents.merge_operands == 0) => return Ok(()),
            None if has_operator => return Ok(()),
            None => "its OPTIONS file names no merge operator".into(),
            Some(name) if name.contains("StringAppend") => {
                format!("its OPTIONS file does not give the delimiter of {} exactly", quoted(name))
            }
            Some(name) => format!("the merge operator {} is the owner's own code", quoted(name)),
        };
        Err(unsupported(format!(
            "It holds merge operands, and {problem}. A guess would change its rows. {EMBED}"
        )))
    }
}

/// Replaying a WAL writes a file in every column family, and runs their merge operators.
fn why_unread(database: &Database, families: &BTreeMap<u64, Carried>) -> Result<Option<String>> {
    let own = database.options.database()?;
    if let Some(name) = ["recycle_log_file_num", "wal_filter"].iter().find(|n| own.is_set(n)) {
        return Ok(Some(format!("the owner sets {name}")));
    }
    for (family, carried) in database.manifest.families.values().zip(families.values()) {
        let updates_in_place = database.options.family(family)?.is_on("inplace_update_support");
        if carried.unknown_operator.is_some() || carried.obstacle.is_some() || updates_in_place {
            let name = quoted(&family.label());
            return Ok(Some(format!("the column family {name} needs the owner's code for that")));
        }
    }
    Ok(None)
}

fn check_name(family: &Family) -> Result<()> {
    match str::from_utf8(&family.name) {
        Ok(name) if !name.contains('\0') => Ok(()),
        _ => Err(unsupported(format!("Its name is not text in UTF-8. {EMBED}"))),
    }
}

pub(crate) fn about(family: &Family, error: Error) -> Error {
    Error::new(error.code, format!("Column family {}: {error}", quoted(&family.label())))
}
