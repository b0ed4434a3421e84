//! Reads files that follow each other in key order, within a range of keys.

use std::cmp::Ordering;
use std::fs::File;
use std::ops::Range;

use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_format::sst::{BlockIndex, DataBlock, Entry, StoredBlock, TableOptions, TableReader};

use super::codecs::Codecs;
use super::input::Input;

/// What the runs of one merge share.
pub(super) struct Reading<'a> {
    pub keys: &'a Range<Key>,
    pub read_ahead: usize,
    pub codecs: Codecs,
    /// Both of the blocks read so far. Only entries within the keys count.
    pub entries: u64,
    pub bytes: u64,
    /// The same bytes after decompression, which is what the work's time follows.
    pub raw_bytes: u64,
}

/// Always stands on an entry.
pub(super) struct SortedRun<'a> {
    file: OpenFile<'a>,
    later_files: &'a [Input<'a>],
    block: DataBlock,
    /// The entries of the block that are still to come.
    rest: Range<usize>,
}

struct OpenFile<'a> {
    input: &'a Input<'a>,
    table: TableReader<File>,
    index: BlockIndex,
    next_block: usize,
}

impl<'a> OpenFile<'a> {
    /// Takes the next of `files` that may have one of the keys.
    fn next(files: &mut &'a [Input<'a>], reading: &mut Reading) -> Result<Option<Self>> {
        let Range { start, end } = reading.keys;
        let input = std::iter::from_fn(|| files.split_off_first())
            .find(|input| input.file.range.last >= *start)
            .filter(|input| input.file.range.first < *end);
        let Some(input) = input else { return Ok(None) };
        let mut table = input.open()?;
        let index = input.reading(table.index(&mut reading.codecs))?;
        let next_block = index.seek(&start.0);
        Ok(Some(Self { input, table, index, next_block }))
    }

    fn read_next(&mut self, block: &mut DataBlock, reading: &mut Reading) -> Result<bool> {
        let Self { input, table, index, next_block } = self;
        let read =
            table.read_block((index, *next_block), reading.read_ahead, &mut reading.codecs, block);
        reading.bytes +=
            index.bytes_before(*next_block + 1).saturating_sub(index.bytes_before(*next_block));
        reading.raw_bytes += block.raw_bytes() as u64;
        *next_block += 1;
        input.reading(read)
    }
}

impl<'a> SortedRun<'a> {
    /// `None` if the files have none of the keys.
    pub fn open(mut files: &'a [Input<'a>], reading: &mut Reading) -> Result<Option<Box<Self>>> {
        let Some(file) = OpenFile::next(&mut files, reading)? else { return Ok(None) };
        let mut run = Self { file, later_files: files, block: DataBlock::default(), rest: 0..0 };
        Ok(run.next_block(reading)?.then(|| Box::new(run)))
    }

    pub fn input(&self) -> &Input<'a> {
        self.file.input
    }

    #[inline]
    pub fn entry(&self) -> Entry<'_> {
        self.block.at(self.rest.start)
    }

    /// The block, if all of it is still to come.
    #[inline]
    pub fn whole_block(&self) -> Option<&DataBlock> {
        (self.rest.len() == self.block.len()).then_some(&self.block)
    }

    /// The block as it lies in its file, if a file with these options could hold it so.
    pub fn stored_as(&self, options: &TableOptions) -> Option<StoredBlock<'_>> {
        self.file.table.stored_as(options.layout.compression, options.compression_level)
    }

    /// False at the end of the run.
    #[inline]
    pub fn next_entry(&mut self, reading: &mut Reading) -> Result<bool> {
        self.rest.start += 1;
        if self.rest.is_empty() { self.next_block(reading) } else { Ok(true) }
    }

    /// False at the end of the run.
    pub fn next_block(&mut self, reading: &mut Reading) -> Result<bool> {
        let Range { start, end } = reading.keys;
        let mut is_past_the_end = self.rest.end < self.block.len();
        while !is_past_the_end {
            if !self.file.read_next(&mut self.block, reading)? {
                match OpenFile::next(&mut self.later_files, reading)? {
                    Some(file) => self.file = file,
                    None => break,
                }
                continue;
            }
            self.rest = self.block.seek(&start.0)..self.block.seek(&end.0);
            reading.entries += self.rest.len() as u64;
            if !self.rest.is_empty() {
                return Ok(true);
            }
            is_past_the_end = self.rest.end < self.block.len();
        }
        Ok(false)
    }
}

/// The run with the first entry is the greatest, as a heap needs it.
impl Ord for SortedRun<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        other.entry().order(&self.entry())
    }
}

impl PartialOrd for SortedRun<'_> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SortedRun<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SortedRun<'_> {}
