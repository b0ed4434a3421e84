//! Decides, before anything is changed, whether a database can be compacted and how it is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use dredge_core::lsm::Lsm;
use dredge_core::{Error, Result, quoted};
use dredge_engine::read_lsm;
use dredge_format::manifest::Family;
use dredge_format::{FileName, sst};

use crate::column_family::ClosedFamily;
use crate::errors::{Doing, EMBED};
use crate::folder::Database;
use crate::options::translated;
use crate::options::translated::TranslatedOptions;
use crate::{Overrides, replay};

pub(crate) struct Setup {
    /// An option string for the whole database.
    pub database: String,
    families: BTreeMap<u64, TranslatedOptions>,
    /// Why the WALs are left for the owner to replay: a clause that can follow "because".
    pub unread_wal: Option<String>,
    /// The column families to which a replay of the WALs adds merge operands.
    replayed_operands: BTreeSet<u64>,
    overrides: Overrides,
}

impl Setup {
    /// Fails if our RocksDB cannot open the database. All column families are opened.
    pub fn of(database: &Database, overrides: &Overrides) -> Result<Self> {
        let Database { folder, manifest, options, wal, .. } = database;
        options.check_not_too_old()?;
        let mut families = BTreeMap::new();
        for family in manifest.families.values() {
            let translated = check_name(family)
                .and_then(|()| check_files_are_here(database, family))
                .and_then(|()| TranslatedOptions::of(options, family, folder, overrides));
            families.insert(family.id, translated.map_err(|error| about(family, error))?);
        }
        let text = translated::of_database(options, overrides)?;
        let scan = wal.scan()?;
        replay::check_transactions(database, &scan)?;
        let unread_wal = replay::why_not(database, &scan, &families, overrides)?;
        let replayed_operands =
            if unread_wal.is_none() { scan.writes.families_with_operands } else { BTreeSet::new() };
        let overrides = overrides.clone();
        Ok(Self { database: text, families, unread_wal, replayed_operands, overrides })
    }

    pub fn family(&self, family: &Family) -> Result<&TranslatedOptions> {
        let unknown = || Error::internal("A column family has appeared.");
        self.families.get(&family.id).ok_or_else(|| about(family, unknown()))
    }

    /// The column family's files, unless rewriting them would change its rows or its layout.
    pub fn admit(&self, database: &Database, family: &Family) -> Result<Lsm> {
        let lsm = read_lsm(&ClosedFamily { database, family });
        lsm.and_then(|lsm| self.check(database, family, &lsm).map(|()| lsm))
            .map_err(|error| about(family, error))
    }

    pub fn check(&self, database: &Database, family: &Family, lsm: &Lsm) -> Result<()> {
        if let Some(obstacle) = &self.family(family)?.obstacle {
            return Err(obstacle.clone());
        }
        if lsm.settings().layout.format_version < 2 {
            return Err(Error::unsupported(format!(
                "Its files have format version {}, which RocksDB no longer writes. {EMBED}",
                lsm.settings().layout.format_version
            )));
        }
        let mut marked = lsm.files().filter(|file| file.properties.has_custom_properties);
        marked.try_for_each(|file| self.check_properties(database, file.number))
    }

    /// The name of the owner's operator, if the column family has operands that stay unmerged.
    pub fn unmerged_operator(&self, family: &Family, lsm: &Lsm) -> Option<&str> {
        let translated = self.families.get(&family.id)?;
        (self.has_operands(family, lsm) && !translated.merges).then_some(&translated.operator)
    }

    pub fn has_operands(&self, family: &Family, lsm: &Lsm) -> bool {
        self.replayed_operands.contains(&family.id)
            || lsm.files().any(|file| file.properties.merge_operands > 0)
    }

    fn check_properties(&self, database: &Database, number: u64) -> Result<()> {
        let path = FileName::Table(number).within(&database.folder);
        let names = File::open(&path).and_then(|mut file| sst::custom_properties(&mut file));
        let mut names = names.doing("read", &path)?;
        names.retain(|name| !self.overrides.ignores(name));
        if names.is_empty() {
            return Ok(());
        }
        Err(Error::unsupported(format!(
            "Its owner adds properties to each file, and new files would lack them: {}. If it can \
             do without them, name each with --ignore-option. Or: {EMBED}",
            names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
        )))
    }
}

/// No file records `db_paths` or `cf_paths`, and the MANIFEST marks only paths after the first.
pub(crate) fn check_files_are_here(database: &Database, family: &Family) -> Result<()> {
    let is_here = |number: &u64| FileName::Table(*number).within(&database.folder).exists();
    let is_leveldbs = |number: &u64| database.folder.join(format!("{number:06}.ldb")).exists();
    if family.tables.keys().any(|number| !is_here(number) && is_leveldbs(number)) {
        return Err(Error::unsupported(
            "It still has .ldb files from LevelDB. Let its owner's compactRange rewrite them.",
        ));
    }
    let problem = if family.tables.values().any(|table| table.is_on_other_path) {
        "It has files in other folders"
    } else if !family.tables.is_empty() && !family.tables.keys().any(is_here) {
        "None of its SST files is in this folder. Unless they are lost, they lie in another one"
    } else {
        return Ok(());
    };
    Err(Error::unsupported(format!(
        "{problem} (db_paths or cf_paths), which Dredge does not support. Use RocksDB's own \
         compactRange, in the program that owns it."
    )))
}

fn check_name(family: &Family) -> Result<()> {
    match str::from_utf8(&family.name) {
        Ok(name) if !name.contains('\0') => Ok(()),
        _ => Err(Error::unsupported(format!("Its name is not text in UTF-8. {EMBED}"))),
    }
}

pub(crate) fn about(family: &Family, error: Error) -> Error {
    Error::new(error.code, format!("Column family {}: {error}", quoted(&family.label())))
}
