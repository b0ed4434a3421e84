//! One record of a MANIFEST: RocksDB's `VersionEdit`.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use dredge_core::lsm::{Key, KeyRange};

use super::field;
use crate::coding::varint;
use crate::options::HIDDEN_FAMILY;
use crate::sst::Tag;

pub(super) const COMPARATOR: u64 = 1;
pub(super) const LOG_NUMBER: u64 = 2;
pub(super) const NEXT_FILE: u64 = 3;
pub(super) const LAST_SEQUENCE: u64 = 4;
const COMPACT_CURSOR: u64 = 5;
pub(super) const DELETED_FILE: u64 = 6;
const PREVIOUS_LOG: u64 = 9;
const OLDEST_LOG: u64 = 10;
const NEW_FILE_2: u64 = 100;
pub(super) const NEW_FILE_4: u64 = 103;
pub(super) const FAMILY: u64 = 200;
pub(super) const FAMILY_ADD: u64 = 201;
pub(super) const FAMILY_DROP: u64 = 202;
pub(super) const MAX_FAMILY: u64 = 203;
const IN_ATOMIC_GROUP: u64 = 300;
const BLOB_ADDITION: u64 = 400;
const BLOB_GARBAGE: u64 = 401;
/// Tags with this bit are followed by a length, so that an older reader can skip them.
const SKIPPABLE: u64 = 1 << 13;
pub(super) const DATABASE_ID: u64 = SKIPPABLE + 1;
/// Tracked WALs, notes on timestamps and notes on the MANIFEST itself. Our RocksDB knows them.
const LAST_KNOWN_SKIPPABLE: u64 = SKIPPABLE + 11;

/// The hidden column family's name in a scratch DB. Under its real name, our RocksDB would ignore
/// the options that it is given, and write files in its newest format.
pub(super) const HIDDEN_ALIAS: &[u8; HIDDEN_FAMILY.len()] = b"___dredge_stats_stand_in___";

/// RocksDB 11 gives this key type to a file that starts where a range deletion was cut. Versions
/// before 9.2 reject the whole MANIFEST for it.
const CUT_TYPE: u8 = 0x1a;
/// The type that sorts first among those that every version accepts. A boundary's type only orders
/// it among entries of the same key and sequence number, and the range deletion has removed those.
const PORTABLE_TYPE: u8 = 0x14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileMetadata {
    pub number: u64,
    pub level: usize,
    pub bytes: u64,
    pub range: KeyRange,
    /// Orders the files of a level that share their first key.
    pub first_tag: Tag,
    /// The last key is only the end of a range deletion.
    pub excludes_last: bool,
    pub smallest_seqno: u64,
    pub largest_seqno: u64,
    /// The order of L0. Versions before 7.10 leave it 0.
    pub epoch: u64,
    /// 0 for none.
    pub oldest_blob: u64,
    /// The second in which the oldest of the files that it descends from began. 0 if unknown.
    pub oldest_ancestor_time: u64,
    pub is_on_other_path: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Blobs {
    pub count: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct VersionEdit {
    pub family: u64,
    pub added_family: Option<Vec<u8>>,
    pub drops_family: bool,
    pub comparator: Option<Vec<u8>>,
    pub database_id: Option<Vec<u8>>,
    pub log_number: u64,
    pub oldest_log: u64,
    pub next_file: u64,
    pub max_family: u64,
    pub last_sequence: u64,
    pub deleted: Vec<u64>,
    pub added: Vec<FileMetadata>,
    pub added_blobs: Vec<(u64, Blobs)>,
    pub dead_blobs: Vec<(u64, Blobs)>,
    /// How many more edits must follow before this one counts.
    pub left_in_group: u64,
    /// Where the record holds a user key, and the number of that key's file. Its type follows it.
    keys: Vec<(Range<usize>, Option<u64>)>,
    /// Where it holds the name of the hidden column family.
    hidden_name: Option<usize>,
}

/// A record has passed its checksum, so one that cannot be read is no damage.
pub(super) fn decode(record: &[u8]) -> io::Result<VersionEdit> {
    let problem = "it holds a record that Dredge does not know";
    VersionEdit::decode(record).ok_or_else(|| io::Error::new(io::ErrorKind::Unsupported, problem))
}

impl VersionEdit {
    /// `None` for malformed bytes, and for a tag that is not known.
    pub fn decode(record: &[u8]) -> Option<Self> {
        let mut edit = Self::default();
        let mut input = Decoder { rest: record, length: record.len() };
        while !input.rest.is_empty() {
            match input.number()? {
                COMPARATOR => edit.comparator = Some(input.bytes()?.to_vec()),
                LOG_NUMBER => edit.log_number = input.number()?,
                NEXT_FILE => edit.next_file = input.number()?,
                LAST_SEQUENCE => edit.last_sequence = input.number()?,
                COMPACT_CURSOR => drop((input.number()?, edit.key(&mut input, None)?)),
                DELETED_FILE => edit.deleted.push(input.number().and_then(|_| input.number())?),
                PREVIOUS_LOG => drop(input.number()?),
                MAX_FAMILY => edit.max_family = input.number()?,
                OLDEST_LOG => edit.oldest_log = input.number()?,
                tag @ (NEW_FILE_2 | NEW_FILE_4) => edit.add_table(&mut input, tag == NEW_FILE_4)?,
                FAMILY => edit.family = input.number()?,
                FAMILY_ADD => edit.add_family(&mut input)?,
                FAMILY_DROP => edit.drops_family = true,
                IN_ATOMIC_GROUP => edit.left_in_group = input.number()?,
                BLOB_ADDITION => edit.added_blobs.push(input.blobs(2)?),
                BLOB_GARBAGE => edit.dead_blobs.push(input.blobs(0)?),
                DATABASE_ID => edit.database_id = Some(input.bytes()?.to_vec()),
                SKIPPABLE..=LAST_KNOWN_SKIPPABLE => drop(input.bytes()?),
                _ => return None,
            }
        }
        Some(edit)
    }

    /// Changes the `record` that this edit came from, so that older versions can read it.
    pub fn make_portable(&self, record: &mut [u8]) {
        self.name_hidden_family(record, HIDDEN_FAMILY);
        for (key, _) in &self.keys {
            if let Some(kind) = record.get_mut(key.end).filter(|kind| **kind == CUT_TYPE) {
                *kind = PORTABLE_TYPE;
            }
        }
    }

    /// A key of no file is a cursor, which only says where RocksDB compacts next.
    pub fn zero_keys(&self, record: &mut [u8], of_files: &BTreeSet<u64>) {
        for (key, file) in &self.keys {
            if file.is_none_or(|number| of_files.contains(&number)) {
                record[key.clone()].fill(0);
            }
        }
    }

    pub fn name_hidden_family(&self, record: &mut [u8], name: &[u8]) {
        if let Some(old) = self.hidden_name.and_then(|at| record.get_mut(at..at + name.len())) {
            old.copy_from_slice(name);
        }
    }

    fn add_family(&mut self, input: &mut Decoder) -> Option<()> {
        let mut name = input.bytes()?;
        if name == HIDDEN_FAMILY || name == HIDDEN_ALIAS {
            self.hidden_name = Some(input.length - input.rest.len() - name.len());
            name = HIDDEN_FAMILY;
        }
        self.added_family = Some(name.to_vec());
        Some(())
    }

    fn add_table(&mut self, input: &mut Decoder, has_fields: bool) -> Option<()> {
        let level = input.number()?.try_into().ok()?;
        let number = input.number()?;
        let bytes = input.number()?;
        let (first, first_tag) = self.key(input, Some(number))?;
        let (last, last_tag) = self.key(input, Some(number))?;
        let mut table = FileMetadata {
            level,
            number,
            bytes,
            range: KeyRange { first, last },
            first_tag,
            excludes_last: last_tag.seqno() == Tag::MAX_SEQNO,
            smallest_seqno: input.number()?,
            largest_seqno: input.number()?,
            epoch: 0,
            oldest_blob: 0,
            oldest_ancestor_time: 0,
            is_on_other_path: false,
        };
        while let tag = (if has_fields { input.number()? } else { field::END })
            && tag != field::END
        {
            let mut value = input.bytes()?;
            match tag {
                field::OLDEST_LOG => self.oldest_log = u64::from_le_bytes(*value.first_chunk()?),
                field::OLDEST_BLOB => table.oldest_blob = varint(&mut value)?,
                field::OLDEST_ANCESTOR => table.oldest_ancestor_time = varint(&mut value)?,
                field::EPOCH => table.epoch = varint(&mut value)?,
                field::PATH => table.is_on_other_path = value != [0],
                ..=field::LAST_KNOWN => {}
                _ => return None,
            }
        }
        self.added.push(table);
        Some(())
    }

    fn key(&mut self, input: &mut Decoder, file: Option<u64>) -> Option<(Key, Tag)> {
        let (key, tag) = input.bytes()?.split_last_chunk::<8>()?;
        let end = input.length - input.rest.len() - 8;
        self.keys.push((end - key.len()..end, file));
        Some((Key(key.to_vec()), Tag::from_bytes(*tag)))
    }
}

struct Decoder<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Decoder<'a> {
    fn number(&mut self) -> Option<u64> {
        varint(&mut self.rest)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.rest.split_off(..length)
    }

    fn blobs(&mut self, checksum_fields: usize) -> Option<(u64, Blobs)> {
        let found = (self.number()?, Blobs { count: self.number()?, bytes: self.number()? });
        for _ in 0..checksum_fields {
            self.bytes()?;
        }
        while self.number()? != 0 {
            self.bytes()?;
        }
        Some(found)
    }
}
