//! Files as amounts spread evenly over their key ranges, and what a step makes of them.
//!
//! Keys become places on a line, on which equal distances hold about equal data.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::places::places;
use crate::Result;
use crate::lsm::{Compression, Covered, File, Key, KeyRange, Layout, Lsm, TableProperties};
use crate::picker::Step;

const MAX_OUTPUTS: f64 = 4096.0;
const BLOCK_BYTES: u64 = 4096;

pub(super) struct Model<'a> {
    real: &'a Lsm,
    /// In the order of a listing.
    tables: Vec<ModelFile>,
    first_new_number: u64,
    next_number: u64,
}

struct ModelFile {
    file: File,
    places: RangeInclusive<u64>,
    amounts: Amounts,
}

#[derive(Clone, Copy, Default)]
struct Amounts {
    puts: f64,
    put_bytes: f64,
    raw_bytes: f64,
    tombstones: f64,
    tombstone_bytes: f64,
    /// How many older puts these entries delete or overwrite.
    kills: f64,
}

impl Amounts {
    fn add(&mut self, other: &Self, share: f64) {
        self.puts += other.puts * share;
        self.put_bytes += other.put_bytes * share;
        self.raw_bytes += other.raw_bytes * share;
        self.tombstones += other.tombstones * share;
        self.tombstone_bytes += other.tombstone_bytes * share;
        self.kills += other.kills * share;
    }

    fn bytes(&self) -> f64 {
        self.put_bytes + self.tombstone_bytes
    }

    /// Drops the dead puts. They are as likely to be among the `puts_below` as among these.
    fn merge(&mut self, puts_below: f64) {
        let dead = (self.kills * self.puts / (self.puts + puts_below).max(1e-9)).min(self.puts);
        let kept = 1.0 - dead / self.puts.max(1e-9);
        self.puts *= kept;
        self.put_bytes *= kept;
        self.raw_bytes *= kept;
        self.kills -= dead;
        if puts_below == 0.0 {
            self.tombstones = 0.0;
            self.tombstone_bytes = 0.0;
            self.kills = 0.0;
        }
    }
}

impl<'a> Model<'a> {
    pub fn of(real: &'a Lsm, live_rows: Option<u64>) -> Self {
        let places = places(real);

        // Tombstones explain as many of the dead puts as they can, and newer puts the rest.
        let may_overwrite = |file: &File| file.level < real.deepest_level() || file.level == 0;
        let sum = |count: &dyn Fn(&File) -> u64| real.files().map(|f| count(f) as f64).sum::<f64>();
        let puts = sum(&File::puts);
        let tombstones = sum(&File::tombstones);
        let dead = live_rows.map_or(tombstones, |live| puts - live as f64).clamp(0.0, puts);
        let per_tombstone = (dead / tombstones.max(1.0)).min(1.0);
        let newer_puts = sum(&|file| if may_overwrite(file) { file.puts() } else { 0 });
        let per_put = ((dead - tombstones).max(0.0) / newer_puts.max(1.0)).min(1.0);

        let table = |file: &File| {
            let puts = file.puts() as f64;
            let tombstones = file.tombstones() as f64;
            let amounts = Amounts {
                puts,
                put_bytes: (file.bytes - file.tombstone_bytes()) as f64,
                raw_bytes: file.properties.raw_bytes as f64,
                tombstones,
                tombstone_bytes: file.tombstone_bytes() as f64,
                kills: tombstones * per_tombstone
                    + if may_overwrite(file) { puts * per_put } else { 0.0 },
            };
            let places = places[&file.range.first]..=places[&file.range.last];
            // Without an open database nothing is proved, though the run will prove it.
            let covered = file.covered.map(|c| Covered { proved_bytes: c.bytes, ..c });
            ModelFile {
                file: File {
                    range: range(&places),
                    being_compacted: false,
                    covered,
                    ..file.clone()
                },
                places,
                amounts,
            }
        };
        let next_number = real.files().map(|file| file.number).max().unwrap_or(0).saturating_add(1);
        let tables = real.files().map(table).collect();
        Self { real, tables, first_new_number: next_number, next_number }
    }

    pub fn lsm(&self) -> Result<Lsm> {
        self.real.with_files(self.tables.iter().map(|table| table.file.clone()))
    }

    pub fn bytes_new(&self) -> u64 {
        let files = self.tables.iter().map(|table| &table.file);
        files.filter(|file| file.number >= self.first_new_number).map(|file| file.bytes).sum()
    }

    /// Of the real files.
    pub fn bytes_replaced(&self) -> u64 {
        let all: u64 = self.tables.iter().map(|table| table.file.bytes).sum();
        self.real.bytes().saturating_sub(all - self.bytes_new())
    }

    /// Gives the numbers of the step's outputs, and their bytes.
    pub fn apply(&mut self, step: &Step, before: &Lsm) -> (Vec<u64>, u64) {
        let numbers: BTreeSet<u64> = step.inputs.iter().copied().collect();
        let is_input = |table: &ModelFile| numbers.contains(&table.file.number);
        let inputs: Vec<ModelFile> = self.tables.extract_if(.., |table| is_input(table)).collect();
        let level = step.output_level;
        let layout = before.layout_for(step.output_level);

        let stretches = self.merge(&inputs, level, layout.compression);
        let total: f64 = stretches.iter().map(|(_, amounts)| amounts.bytes()).sum();
        let file_bytes = match level {
            0 => f64::INFINITY,
            _ => (step.file_bytes as f64).max(total / MAX_OUTPUTS).max(1.0),
        };
        let is_bottom = level >= before.deepest_level() && level > 0;
        let seqnos = inputs.iter().flat_map(|t| [t.file.smallest_seqno, t.file.largest_seqno]);
        let seqnos = seqnos.map(|seqno| if is_bottom { 0 } else { seqno });
        let seqnos = (seqnos.clone().min().unwrap_or(0), seqnos.max().unwrap_or(0));

        let mut outputs = (Vec::new(), 0);
        for (places, amounts) in cut(stretches, file_bytes) {
            let file = file(self.next_number, level, layout, seqnos, &places, &amounts);
            outputs.0.push(file.number);
            outputs.1 += file.bytes;
            self.next_number += 1;
            self.tables.push(ModelFile { file, places, amounts });
        }
        self.follow_range_deletions(&numbers, outputs.0.len());
        self.tables.sort_by_key(|ModelFile { file, places, .. }| match file.level {
            0 => (0, Reverse(file.largest_seqno), 0),
            level => (level, Reverse(0), *places.start()),
        });
        outputs
    }

    /// The range deletions of the `inputs` now lie in the last `outputs` tables.
    fn follow_range_deletions(&mut self, inputs: &BTreeSet<u64>, outputs: usize) {
        let first_output = self.tables.len() - outputs;
        let (others, outputs) = self.tables.split_at_mut(first_output);
        for ModelFile { file, places, .. } in others {
            if let Some(covered) = file.covered.filter(|covered| inputs.contains(&covered.by)) {
                let holder = outputs.iter().find(|output| share(places, &output.places) > 0.0);
                file.covered = holder.map(|holder| Covered { by: holder.file.number, ..covered });
            }
        }
    }

    /// The merged inputs, as stretches within which nothing begins or ends.
    fn merge(&self, inputs: &[ModelFile], level: usize, compression: Compression) -> Vec<Stretch> {
        let edges: BTreeSet<u64> =
            inputs.iter().flat_map(|t| [*t.places.start(), t.places.end() + 1]).collect();
        let edges: Vec<u64> = edges.into_iter().collect();
        let mut stretches: Vec<Stretch> =
            edges.windows(2).map(|pair| (pair[0]..=pair[1] - 1, Amounts::default())).collect();
        let touched = |table: &ModelFile| {
            let start =
                edges.partition_point(|edge| edge <= table.places.start()).saturating_sub(1);
            start
                ..edges
                    .partition_point(|edge| edge <= table.places.end())
                    .min(edges.len().saturating_sub(1))
        };
        let ratio = self.ratio(compression);
        for table in inputs {
            let mut amounts = table.amounts;
            if let Some(ratio) =
                ratio.filter(|_| table.file.properties.layout.compression != compression)
            {
                amounts.put_bytes = (amounts.raw_bytes * ratio - amounts.tombstone_bytes).max(0.0);
            }
            let is_input = |covered: &Covered| inputs.iter().any(|t| t.file.number == covered.by);
            let deleted = table.file.covered.filter(is_input).map_or(0, |covered| covered.bytes);
            let kept = 1.0 - deleted as f64 / table.file.bytes.max(1) as f64;
            for (places, sum) in &mut stretches[touched(table)] {
                sum.add(&amounts, kept * share(&table.places, places));
            }
        }
        let mut puts_below = vec![0.0; stretches.len()];
        for table in self.tables.iter().filter(|table| table.file.level > level || level == 0) {
            for index in touched(table) {
                puts_below[index] += table.amounts.puts * share(&table.places, &stretches[index].0);
            }
        }
        stretches.iter_mut().zip(puts_below).for_each(|((_, sum), below)| sum.merge(below));
        stretches
    }

    /// How well this data shrinks in `compression`, if some file shows it.
    fn ratio(&self, compression: Compression) -> Option<f64> {
        let samples = self.real.files().filter(|file| {
            file.properties.layout.compression == compression
                && file.tombstones() == 0
                && file.properties.data_blocks > 0
        });
        let (bytes, raw_bytes) = samples.fold((0.0, 0.0), |(bytes, raw), file| {
            (bytes + file.bytes as f64, raw + file.properties.raw_bytes as f64)
        });
        (raw_bytes > 0.0)
            .then(|| bytes / raw_bytes)
            .or((compression == Compression::None).then_some(1.0))
    }
}

type Stretch = (RangeInclusive<u64>, Amounts);

/// The share of `whole` that lies in `part`.
fn share(whole: &RangeInclusive<u64>, part: &RangeInclusive<u64>) -> f64 {
    let common = (whole.end().min(part.end()) + 1).saturating_sub(*whole.start().max(part.start()));
    common as f64 / (whole.end() - whole.start() + 1) as f64
}

/// Joins and divides the stretches into files of `file_bytes`.
fn cut(stretches: Vec<Stretch>, file_bytes: f64) -> Vec<Stretch> {
    let mut files: Vec<Stretch> = Vec::new();
    let mut is_full = true;
    for (whole, amounts) in stretches.into_iter().filter(|(_, amounts)| amounts.bytes() > 0.0) {
        let mut start = *whole.start();
        while start <= *whole.end() {
            if is_full {
                files.push((start..=start, Amounts::default()));
            }
            let Some((places, sum)) = files.last_mut() else { break };
            let room =
                (file_bytes - sum.bytes()) / amounts.bytes() / share(&whole, &(start..=start));
            let end = start.saturating_add(room as u64);
            is_full = end <= *whole.end();
            let end = end.min(*whole.end());
            sum.add(&amounts, share(&whole, &(start..=end)));
            *places = *places.start()..=end;
            start = end + 1;
        }
    }
    files
}

fn file(
    number: u64,
    level: usize,
    layout: Layout,
    (smallest_seqno, largest_seqno): (u64, u64),
    places: &RangeInclusive<u64>,
    amounts: &Amounts,
) -> File {
    let bytes = amounts.bytes().round() as u64;
    let properties = TableProperties {
        entries: (amounts.puts + amounts.tombstones).ceil() as u64,
        deletions: amounts.tombstones.round() as u64,
        data_blocks: bytes.div_ceil(BLOCK_BYTES),
        data_bytes: bytes,
        raw_bytes: amounts.raw_bytes as u64,
        layout,
        ..TableProperties::default()
    };
    File {
        number,
        level,
        bytes,
        range: range(places),
        smallest_seqno,
        largest_seqno,
        being_compacted: false,
        covered: None,
        properties,
    }
}

fn range(places: &RangeInclusive<u64>) -> KeyRange {
    let key = |place: &u64| Key(place.to_be_bytes().to_vec());
    KeyRange { first: key(places.start()), last: key(places.end()) }
}
