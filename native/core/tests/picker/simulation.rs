//! An LSM of numbered keys that compacts as RocksDB does. Every entry weighs one kilobyte.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use dredge_core::lsm::{
    Compression, File, Key, KeyRange, Layout, Lsm, LsmSettings, TableProperties,
};
use dredge_core::picker::{Picker, Step};

pub const KB: u64 = 1024;
const ENTRIES_PER_BLOCK: u64 = 4;

/// The sequence number of each key, and whether it is a deletion.
type Entries = BTreeMap<u32, (u64, bool)>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub deletes: bool,
    /// Its sequence numbers are zero.
    pub clean: bool,
    pub stale: bool,
    pub being_compacted: bool,
}

#[derive(Debug)]
struct Table {
    number: u64,
    entries: Entries,
    traits: Traits,
}

#[derive(Debug)]
pub struct Simulation {
    pub settings: LsmSettings,
    levels: Vec<Vec<Table>>,
    counter: u64,
}

impl Table {
    fn keys(&self) -> RangeInclusive<u32> {
        *self.entries.keys().next().unwrap()..=*self.entries.keys().next_back().unwrap()
    }
}

impl Simulation {
    pub fn new(file_entries: u64) -> Self {
        let settings = LsmSettings { file_base_bytes: file_entries * KB, ..LsmSettings::default() };
        let levels = (0..settings.levels).map(|_| Vec::new()).collect();
        Self { settings, levels, counter: 0 }
    }

    /// Adds newer data than any so far, in files of `cut` keys.
    pub fn add(&mut self, level: usize, keys: impl Iterator<Item = u32>, cut: u64, traits: Traits) {
        let seqno = if traits.clean { 0 } else { self.counter + 1 };
        self.write(level, keys.map(|key| (key, (seqno, traits.deletes))).collect(), cut, traits);
    }

    pub fn lsm(&self) -> Lsm {
        let files = self.levels.iter().enumerate().flat_map(|(level, tables)| {
            tables.iter().map(move |table| {
                let seqnos = || table.entries.values().map(|(seqno, _)| *seqno);
                let entries = table.entries.len() as u64;
                let compression =
                    if table.traits.stale { Compression::Lz4 } else { Compression::None };
                File {
                    number: table.number,
                    level,
                    bytes: entries * KB,
                    range: KeyRange {
                        first: key(*table.keys().start()),
                        last: key(*table.keys().end()),
                    },
                    smallest_seqno: seqnos().min().unwrap(),
                    largest_seqno: seqnos().max().unwrap(),
                    being_compacted: table.traits.being_compacted,
                    covered: None,
                    properties: TableProperties {
                        entries,
                        deletions: table.entries.values().filter(|entry| entry.1).count() as u64,
                        data_blocks: entries.div_ceil(ENTRIES_PER_BLOCK),
                        data_bytes: entries * KB,
                        raw_bytes: entries * KB,
                        layout: Layout { compression, ..Layout::default() },
                        ..TableProperties::default()
                    },
                }
            })
        });
        Lsm::new(self.settings.clone(), 1, Default::default(), files).unwrap()
    }

    /// The keys that a reader finds.
    pub fn rows(&self) -> Vec<u32> {
        let newest = merged(self.levels.iter().flatten());
        newest.into_iter().filter(|(_, (_, deleted))| !deleted).map(|(key, _)| key).collect()
    }

    /// Carries out the step, and tells the picker. Returns the bytes written.
    pub fn complete(&mut self, step: &Step, picker: &mut Picker) -> u64 {
        let outputs = self.apply(step);
        let written = self.levels.iter().flatten().filter(|table| outputs.contains(&table.number));
        let bytes = written.map(|table| table.entries.len() as u64 * KB).sum();
        picker.completed(step, &outputs);
        bytes
    }

    /// Returns the output files. Panics if RocksDB would have to add a file to the step.
    pub fn apply(&mut self, step: &Step) -> Vec<u64> {
        self.check_closed(step);
        if self.settings.is_universal {
            self.check_holds_oldest_run(step);
        }
        let is_input = |table: &mut Table| step.inputs.contains(&table.number);
        let l0_position = self.levels[0].iter_mut().position(is_input);
        let inputs: Vec<Table> =
            self.levels.iter_mut().flat_map(|level| level.extract_if(.., is_input)).collect();
        assert_eq!(inputs.len(), step.inputs.len(), "an input is not live");
        assert!(inputs.iter().all(|table| !table.traits.being_compacted), "an input is busy");

        let mut entries = merged(inputs.iter());
        let level = step.output_level;
        if let (0, Some(position)) = (level, l0_position) {
            self.counter += 1;
            let table = Table { number: self.counter, entries, traits: Traits::default() };
            self.levels[0].insert(position, table);
            return vec![self.counter];
        }
        let below = || self.levels[level + 1..].iter().flatten();
        entries.retain(|key, entry| !entry.1 || below().any(|table| table.keys().contains(key)));
        if below().next().is_none() {
            entries.values_mut().for_each(|entry| entry.0 = 0);
        }
        // RocksDB notices the size limit only after a block and one more key.
        let cut = match step.file_bytes.div_ceil(KB) {
            0 => 1,
            entries => entries.max(ENTRIES_PER_BLOCK + 1),
        };
        self.write(level, entries, cut, Traits::default())
    }

    /// What a background compaction does to the pieces of a split.
    pub fn merge_level(&mut self, level: usize) {
        let entries = merged(std::mem::take(&mut self.levels[level]).iter());
        self.write(level, entries, u64::MAX, Traits::default());
    }

    /// RocksDB could merge a run that the step leaves free into the step's output level.
    fn check_holds_oldest_run(&self, step: &Step) {
        let on_the_way = self.levels.iter().take(step.output_level + 1);
        let oldest = on_the_way.rev().find(|tables| !tables.is_empty()).unwrap();
        let is_held = oldest.iter().any(|table| step.inputs.contains(&table.number));
        assert!(is_held, "universal compaction could overlap the output of {step:?}");
    }

    fn check_closed(&self, step: &Step) {
        let mut range: Option<(u32, u32)> = None;
        for (level, tables) in self.levels.iter().enumerate().take(step.output_level + 1) {
            let taken = |table: &&Table| step.inputs.contains(&table.number);
            for keys in tables.iter().filter(taken).map(Table::keys) {
                let (first, last) = range.unwrap_or((*keys.start(), *keys.end()));
                range = Some((first.min(*keys.start()), last.max(*keys.end())));
            }
            let needed = |table: &&Table| {
                let keys = table.keys();
                range.is_some_and(|(first, last)| *keys.start() <= last && first <= *keys.end())
            };
            let complete = match level {
                0 if step.output_level == 0 => tables.iter().filter(taken).count() == 1,
                0 => tables.iter().skip_while(|table| !taken(table)).all(|table| taken(&table)),
                _ => tables.iter().filter(needed).all(|table| taken(&table)),
            };
            assert!(complete, "RocksDB would widen {step:?} in L{level}");
        }
    }

    fn write(&mut self, level: usize, entries: Entries, cut: u64, traits: Traits) -> Vec<u64> {
        let entries: Vec<_> = entries.into_iter().collect();
        let first = self.counter + 1;
        for chunk in entries.chunks(cut as usize) {
            self.counter += 1;
            let entries = chunk.iter().copied().collect();
            self.levels[level].insert(0, Table { number: self.counter, entries, traits });
        }
        if level > 0 {
            self.levels[level].sort_by_key(|table| *table.keys().start());
        }
        (first..=self.counter).collect()
    }
}

/// `tables` come newest first.
fn merged<'a>(tables: impl DoubleEndedIterator<Item = &'a Table>) -> Entries {
    tables.rev().fold(Entries::new(), |mut all, table| {
        all.extend(&table.entries);
        all
    })
}

fn key(number: u32) -> Key {
    Key(number.to_be_bytes().to_vec())
}

pub fn number(key: &Key) -> u32 {
    u32::from_be_bytes(key.0[..].try_into().unwrap())
}
