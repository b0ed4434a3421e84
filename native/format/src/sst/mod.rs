//! SST files. The functions here read what a file says about itself, mostly without its checksums.
//! A [`TableReader`] reads its rows and checks every block, and a [`TableWriter`] writes one.

mod block;
mod block_builder;
mod block_reader;
mod checksum;
mod codec;
mod counts;
mod data_block;
mod entry;
mod filter;
mod footer;
mod index;
mod properties;
mod reader;
mod tail;
mod writer;

use std::io::{self, Read, Seek};

use dredge_core::lsm::{Key, RangeDeletion, TableProperties};

use block::scan;
use block_reader::BlockReader;
use tail::{RANGE_DELETIONS, read_tail, read_unchecked};

pub use block_reader::StoredBlock;
pub use checksum::ChecksumType;
pub use codec::{Codec, DEFAULT_LEVEL};
pub use counts::Counts;
pub use data_block::DataBlock;
pub use entry::{Entry, InternalKey, Tag, compare_keys};
pub use filter::{FilterKind, FilterShape, filter_shape};
pub use index::BlockIndex;
pub use reader::TableReader;
pub use writer::{FilterBits, Prefix, Provenance, TableOptions, TableWriter, WrittenTable};

/// Of one file. The others then count as single tombstones.
const MAX_RANGE_DELETIONS: usize = 256;

/// Malformed bytes give [`io::ErrorKind::InvalidData`], a newer format
/// [`io::ErrorKind::Unsupported`].
pub fn read(file: &mut (impl Read + Seek)) -> io::Result<TableProperties> {
    read_tail(file).map(|tail| tail.table_properties)
}

/// The id of the database that wrote the file. Errors are those of [`read`].
pub fn database_id(file: &mut (impl Read + Seek)) -> io::Result<Option<Vec<u8>>> {
    let id = read_tail(file)?.property("rocksdb.creating.db.identity");
    // A file that was written for ingestion names no database.
    Ok(id.filter(|id| !id.is_empty() && id != b"SST Writer"))
}

/// The names of the properties that the owner's collectors have added.
pub fn custom_properties(file: &mut (impl Read + Seek)) -> io::Result<Vec<String>> {
    let tail = read_tail(file)?;
    let mut names = Vec::new();
    scan(&tail.properties, |name, _| {
        names.extend(properties::is_custom(name).then(|| String::from_utf8_lossy(name).into()));
        Some(())
    });
    // Damage can make up such a name.
    if !names.is_empty() {
        reader::verify_tail(&tail, &mut BlockReader::new(file, &tail))?;
    }
    Ok(names)
}

/// Enough of them for an estimate. Errors are those of [`read`].
pub fn range_deletions(file: &mut (impl Read + Seek)) -> io::Result<Vec<RangeDeletion>> {
    let tail = read_tail(file)?;
    let Some(place) = tail.meta_block(RANGE_DELETIONS) else { return Ok(Vec::new()) };
    let block = read_unchecked(file, place, tail.file_bytes, "list of range deletions")?;
    let mut deletions = Vec::new();
    scan(&block, |key, end| {
        let (start, tag) = key.split_last_chunk()?;
        let seqno = Tag::from_bytes(*tag).seqno();
        deletions.push(RangeDeletion { from: Key(start.to_vec()), to: Key(end.to_vec()), seqno });
        (deletions.len() < MAX_RANGE_DELETIONS).then_some(())
    });
    Ok(deletions)
}
