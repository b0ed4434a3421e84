//! Each file in `cases/` holds an LSM, then `----`, then the steps chosen for it.
//! `DREDGE_REWRITE=1 cargo test` writes the steps anew.
//!
//! Before the dashes, `set NAME VALUE` changes a setting, with sizes in keys, and
//! `L2 0..900/3 cut=20 deletes` adds every third key to L2, in files of 20. Oldest data first.

#![allow(clippy::disallowed_methods, reason = "the cases are files")]

use std::fmt::Write;
use std::fs;

use dredge_core::Mode;
use dredge_core::lsm::Lsm;
use dredge_core::picker::{Pick, Picker, Step, StepKind, StepLimits, Sweep};

use crate::simulation::{KB, Simulation, Traits, number};

struct Case {
    simulation: Simulation,
    mode: Mode,
    limits: StepLimits,
    /// A level in which RocksDB undoes every split.
    churned_level: Option<usize>,
}

#[test]
fn steps_are_as_written_down() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/picker/cases");
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once("----\n").unwrap();
        let actual = run(parse(input));
        if std::env::var_os("DREDGE_REWRITE").is_some() {
            fs::write(&path, format!("{input}----\n{actual}")).unwrap();
        } else {
            assert!(actual == expected, "{} now gives:\n{actual}", path.display());
        }
    }
}

fn parse(input: &str) -> Case {
    let mut case = Case {
        simulation: Simulation::new(20),
        mode: Mode::Reclaim,
        limits: StepLimits {
            step_bytes: 200 * KB,
            disk_bytes: 10_000 * KB,
            lanes: 1,
            has_rate: false,
        },
        churned_level: None,
    };
    for line in input.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let size = |text: &str| text.parse::<u64>().unwrap() * KB;
        let settings = &mut case.simulation.settings;
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["set", "mode", mode] => case.mode = mode.parse().unwrap(),
            ["set", "step", keys] => case.limits.step_bytes = size(keys),
            ["set", "rate", "on"] => case.limits.has_rate = true,
            ["set", "disk", keys] => case.limits.disk_bytes = size(keys),
            ["set", "file", keys] => settings.file_base_bytes = size(keys),
            ["set", "level-base", keys] => settings.level_base_bytes = size(keys),
            ["set", "filter", "on"] => settings.has_compaction_filter = true,
            ["set", "style", "universal"] => settings.is_universal = true,
            ["set", "threads", count] => case.limits.lanes = count.parse().unwrap(),
            ["set", "churn", level] => case.churned_level = Some(level[1..].parse().unwrap()),
            [level, keys, ref words @ ..] => add_files(&mut case.simulation, level, keys, words),
            _ => panic!("cannot read {line:?}"),
        }
    }
    case
}

fn add_files(simulation: &mut Simulation, level: &str, keys: &str, words: &[&str]) {
    let (range, stride) = keys.split_once('/').unwrap_or((keys, "1"));
    let (from, to) = range.split_once("..").unwrap();
    let keys = (from.parse().unwrap()..to.parse().unwrap()).step_by(stride.parse().unwrap());
    let (mut cut, mut traits) = (u64::MAX, Traits::default());
    for word in words {
        match *word {
            "deletes" => traits.deletes = true,
            "clean" => traits.clean = true,
            "stale" => traits.stale = true,
            "busy" => traits.being_compacted = true,
            _ => cut = word.strip_prefix("cut=").unwrap().parse().unwrap(),
        }
    }
    simulation.add(level[1..].parse().unwrap(), keys, cut, traits);
}

/// Starts as many steps as there are threads, and then completes the oldest.
fn run(Case { mut simulation, mode, limits, churned_level }: Case) -> String {
    let rows = simulation.rows();
    let mut picker = Picker::new(Sweep::begin(mode, &simulation.lsm()));
    let mut running: Vec<Step> = Vec::new();
    let mut text = format!("before   {}\n", shape(&simulation.lsm(), |_| true));
    let end = loop {
        assert!(text.lines().count() < 200, "no end:\n{text}");
        let lsm = simulation.lsm();
        let claimed: Vec<_> = running.iter().map(|step| step.range.clone()).collect();
        match picker.next(&lsm, limits, &claimed).unwrap() {
            Pick::Step(step) if running.len() < limits.lanes => {
                writeln!(text, "{}", describe(&step, &lsm, !running.is_empty())).unwrap();
                running.push(step);
            }
            _ if !running.is_empty() => {
                let step = running.remove(0);
                simulation.complete(&step, &mut picker);
                if step.kind == StepKind::Split && Some(step.output_level) == churned_level {
                    simulation.merge_level(step.output_level);
                }
            }
            Pick::TooLarge { disk_bytes } => break format!("needs {} of disk", disk_bytes / KB),
            end => break format!("{end:?}").to_lowercase(),
        }
    };
    assert_eq!(simulation.rows(), rows);
    format!("{text}after    {}: {end}\n", shape(&simulation.lsm(), |_| true))
}

fn describe(step: &Step, lsm: &Lsm, beside_another: bool) -> String {
    format!(
        "{:<8} {} -> L{}, keys {} to {}, size {}, cut at {}{}",
        format!("{:?}", step.kind).to_lowercase(),
        shape(lsm, |number| step.inputs.contains(&number)),
        step.output_level,
        number(&step.range.first),
        number(&step.range.last),
        step.input_bytes / KB,
        step.file_bytes.div_ceil(KB),
        if beside_another { ", beside another" } else { "" }
    )
}

/// The number of files in each level.
fn shape(lsm: &Lsm, counts: impl Fn(u64) -> bool) -> String {
    let files = |level| lsm.level(level).iter().filter(|file| counts(file.number)).count();
    let levels = (0..7).filter(|level| files(*level) > 0);
    let words: Vec<_> = levels.map(|level| format!("L{level}:{}", files(level))).collect();
    if words.is_empty() { "empty".into() } else { words.join(" ") }
}
