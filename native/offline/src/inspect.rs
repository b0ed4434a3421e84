//! Describes a database without changing anything in it.

use std::path::Path;

use dredge_core::lsm::{File, Layout, Lsm};
use dredge_core::picker::{DEFAULT_DISK_BUDGET, LsmAnalysis};
use dredge_core::{Error, ErrorCode, Mode, Result};
use dredge_engine::read_lsm;
use dredge_format::manifest::Family;
use itertools::Itertools;
use serde::Serialize;

use crate::column_family::ClosedFamily;
use crate::folder::{Database, Locks, WORK_FOLDER};
use crate::native::EngineChoice;
use crate::setup::{Setup, check_files_are_here};
use crate::{Overrides, Space, WantedEngine, Warning};

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub rocksdb_version: String,
    /// Writes that may not be in any SST file yet.
    pub wal_bytes: u64,
    pub space: Space,
    /// Why `compact` would refuse the whole database.
    pub refusal: Option<Error>,
    pub column_families: Vec<FamilyInspection>,
    pub notes: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct FamilyInspection {
    pub name: String,
    /// Those in use.
    pub levels: Vec<Level>,
    pub blob_bytes: u64,
    pub layouts: Vec<LayoutUse>,
    /// `None` for a kind of column family that the picker does not know.
    #[serde(rename = "survey")]
    pub analysis: Option<LsmAnalysis>,
    pub advice: Option<Mode>,
    /// Why `compact` would refuse this column family.
    pub refusal: Option<Error>,
}

#[derive(Debug, Serialize)]
pub struct Level {
    pub level: usize,
    pub files: u64,
    pub bytes: u64,
    /// Known together with the analysis.
    pub entries: Option<u64>,
    pub tombstones: Option<u64>,
    pub range_deletions: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct LayoutUse {
    #[serde(flatten)]
    pub layout: Layout,
    /// Whether the OPTIONS file asks for another one where these files lie.
    pub stale: bool,
    pub files: u64,
    pub bytes: u64,
}

pub fn inspect(path: &Path) -> Result<Inspection> {
    let folder = Database::locate(path)?;
    let Err(in_use) = Locks::check(&folder) else { return describe(&folder) };
    // Its owner removes files while we read them, and that must not pass for damage.
    let attempts = std::iter::repeat_with(|| describe(&folder)).take(3);
    let mut inspection = attempts.flatten().next().ok_or_else(|| in_use.clone())?;
    inspection.refusal = Some(in_use);
    Ok(inspection)
}

fn describe(folder: &Path) -> Result<Inspection> {
    let mut database = Database::read(folder, None)?;
    // As RECLAIM does.
    database.options.collects_all_blobs = true;
    let setup = Setup::of(&database, &Overrides::default());
    let mut notes = Vec::new();
    let mut column_families = Vec::new();
    for family in database.manifest.families.values() {
        column_families.push(describe_family(&database, family, setup.as_ref().ok(), &mut notes)?);
    }
    let space = Space::of(&database)?;
    notes.extend(Warning::on_space(&database, &space)?);
    notes.extend(setup.as_ref().ok().and_then(|setup| Warning::on_wal(&database, setup)));
    notes.extend(Warning::on_fluss_bucket(&database.folder));
    if folder.join(WORK_FOLDER).exists() {
        let message = "A dredge compact is unfinished here. The same command goes on with it.";
        notes.push(Warning::new("UNFINISHED", message));
    }
    Ok(Inspection {
        rocksdb_version: database.options.writer.clone(),
        wal_bytes: database.wal.bytes,
        space,
        refusal: setup.err(),
        column_families,
        notes: notes.into_iter().unique().collect(),
    })
}

fn describe_family(
    database: &Database,
    family: &Family,
    setup: Option<&Setup>,
    notes: &mut Vec<Warning>,
) -> Result<FamilyInspection> {
    let is_scattered = check_files_are_here(database, family).is_err();
    let (lsm, refusal) = match (!is_scattered).then(|| read_lsm(&ClosedFamily { database, family }))
    {
        None => (None, None),
        Some(Ok(lsm)) => {
            let refusal = setup.and_then(|setup| setup.check(database, family, &lsm).err());
            notes.extend(setup.iter().flat_map(|setup| Warning::on_family(setup, family, &lsm)));
            let choose =
                |setup| EngineChoice::of(WantedEngine::Auto, database, setup, family, &lsm);
            // Damage is for a run to report.
            match setup.and_then(|setup| choose(setup).ok()) {
                Some(engine) => (Some(engine.adapt(lsm)), refusal),
                None => (Some(lsm), refusal),
            }
        }
        Some(Err(error)) if error.code == ErrorCode::Unsupported => (None, Some(error)),
        Some(Err(error)) => return Err(error),
    };
    let level = |(level, (files, bytes))| {
        let sum = |count: fn(&File) -> u64| {
            Some(lsm.as_ref()?.level(level).iter().map(count).fold(0, u64::saturating_add))
        };
        Level {
            level,
            files,
            bytes,
            entries: sum(|file| file.properties.entries),
            tombstones: sum(File::tombstones),
            range_deletions: sum(|file| file.properties.range_deletions),
        }
    };
    let analysis =
        lsm.as_ref().map(|lsm| LsmAnalysis::of(lsm, None, DEFAULT_DISK_BUDGET)).transpose()?;
    Ok(FamilyInspection {
        name: family.label(),
        levels: family.levels().into_iter().map(level).collect(),
        blob_bytes: family.blob_bytes(),
        layouts: lsm.as_ref().map(layouts).unwrap_or_default(),
        advice: analysis.and_then(|analysis| analysis.advice()),
        analysis,
        refusal,
    })
}

fn layouts(lsm: &Lsm) -> Vec<LayoutUse> {
    let mut uses: Vec<LayoutUse> = Vec::new();
    for file in lsm.files() {
        let layout = file.properties.layout;
        let stale = lsm.is_stale(file);
        match uses.iter_mut().find(|found| (found.layout, found.stale) == (layout, stale)) {
            Some(found) => {
                found.files += 1;
                found.bytes += file.bytes;
            }
            None => uses.push(LayoutUse { layout, stale, files: 1, bytes: file.bytes }),
        }
    }
    uses
}
