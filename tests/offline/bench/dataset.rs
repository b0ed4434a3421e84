//! The benchmarks' databases. Each is built once, and copied for every measurement.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rocksdb::{
    BottommostLevelCompaction, CompactOptions, DB, DBCompressionType, Options,
    WaitForCompactOptions, WriteBatch,
};

use crate::{Bench, Result};

/// Fluss's defaults, with all sizes scaled to `file_bytes`.
pub fn options(file_bytes: u64) -> Result<Options> {
    let mut options = Options::default();
    options.create_if_missing(true);
    options.set_level_compaction_dynamic_level_bytes(false);
    let codecs = [[DBCompressionType::Lz4; 5].as_slice(), &[DBCompressionType::Zstd; 2]].concat();
    options.set_compression_per_level(&codecs);
    options.set_write_buffer_size(file_bytes as usize);
    options.set_target_file_size_base(file_bytes);
    options.set_max_bytes_for_level_base(4 * file_bytes);
    // As text, so that the OPTIONS file has the filter's size.
    let table = "block_based_table_factory={filter_policy=bloomfilter:10:false;format_version=5}";
    Ok(options.get_options_from_string(table)?)
}

pub fn cached(bench: &Bench, name: &str, build: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let (folder, unfinished) = (bench.cache.join(name), bench.cache.join("unfinished"));
    if !folder.exists() {
        eprintln!("Building the dataset {}", folder.display());
        remove(&unfinished)?;
        build(&unfinished)?;
        fs::rename(unfinished, &folder)?;
    }
    Ok(folder)
}

pub fn settle(db: &DB) -> Result {
    Ok(db.wait_for_compact(&WaitForCompactOptions::default())?)
}

pub fn load(db: &DB, rows: u64, values: Values, random: &mut Rng) -> Result {
    write(db, rows, |batch, row| batch.put(key(row), values.draw(random)))
}

/// Updates and deletions, in equal parts.
pub fn change(db: &DB, rows: u64, changes: u64, values: Values, random: &mut Rng) -> Result {
    write(db, changes, |batch, _| match (key(random.u64(..rows)), random.bool()) {
        (key, true) => batch.put(key, values.draw(random)),
        (key, false) => batch.delete(key),
    })
}

fn write(db: &DB, count: u64, mut add: impl FnMut(&mut WriteBatch, u64)) -> Result {
    for start in (0..count).step_by(1000) {
        let mut batch = WriteBatch::default();
        (start..count.min(start + 1000)).for_each(|index| add(&mut batch, index));
        db.write_without_wal(batch)?;
    }
    Ok(db.flush()?)
}

pub fn key(row: u64) -> String {
    format!("{row:016}")
}

/// Of 184 bytes.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Half of it compresses away.
    HalfRandom,
    /// Words of a made-up language, some far more common than others.
    Text,
}

impl Values {
    const BYTES: usize = 184;

    fn draw(self, random: &mut Rng) -> Vec<u8> {
        let mut value = Vec::new();
        match self {
            Self::HalfRandom => {
                value.resize(Self::BYTES / 2, 0);
                random.fill(&mut value);
                value.extend_from_within(..);
            }
            Self::Text => {
                while value.len() < Self::BYTES {
                    let rank = 2000f64.powf(random.f64()) as u64;
                    let mut word = Rng::with_seed(rank);
                    value.extend((0..word.u8(3..10)).map(|_| word.lowercase() as u8));
                    value.push(b' ');
                }
                value.truncate(Self::BYTES);
            }
        }
        value
    }
}

pub fn compact_fully(db: &DB) {
    let mut forced = CompactOptions::default();
    forced.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
    db.compact_range_opt(None::<&[u8]>, None::<&[u8]>, &forced);
}

pub fn compact_range(folder: &Path, mut options: Options, threads: u32) -> Result {
    options.set_disable_auto_compactions(true);
    options.set_max_subcompactions(threads);
    options.set_max_background_jobs(2 * threads as i32);
    compact_fully(&DB::open(&options, folder)?);
    Ok(())
}

/// A fresh copy that is on disk, so that no measurement pays for writing it.
pub fn copy(bench: &Bench, original: &Path) -> Result<PathBuf> {
    let folder = bench.cache.join("work");
    remove(&folder)?;
    fs::create_dir(&folder)?;
    for entry in fs::read_dir(original)? {
        let entry = entry?;
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    rustix::fs::syncfs(fs::File::open(&folder)?)?;
    Ok(folder)
}

pub fn rename(from: &Path, to: &Path) -> Result {
    remove(to)?;
    Ok(fs::rename(from, to)?)
}

pub fn remove(folder: &Path) -> Result {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
