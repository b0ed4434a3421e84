//! What neighbouring slices write twice.

use dredge_core::Mode;
use dredge_core::lsm::{Key, KeyRange, Lsm};
use dredge_core::picker::{Pick, Picker, Step, StepKind, StepLimits, Sweep};

use crate::simulation::{KB, Simulation, Traits};

const FILE_KEYS: u64 = 400;

/// Reclaims bottom files, five to a step. Gives the steps, the bytes written and the result.
fn reclaim(files: u64, file_keys: u64, upper_file_keys: u64) -> (Vec<Step>, u64, Lsm) {
    let mut simulation = Simulation::new(file_keys);
    let end = (files * file_keys) as u32;
    simulation.add(2, 0..end, file_keys, Traits { clean: true, ..Traits::default() });
    // Most borders between bottom files lie inside one of these.
    let deletes = Traits { deletes: true, ..Traits::default() };
    simulation.add(1, (5..end).step_by(10), upper_file_keys, deletes);
    let mut picker = Picker::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let limits = StepLimits { step_bytes: 5 * file_keys * KB, disk_bytes: u64::MAX, lanes: 1 };
    let (mut written, mut steps) = (0, Vec::new());
    while let Pick::Step(step) = picker.next(&simulation.lsm(), limits, &[]).unwrap() {
        written += simulation.complete(&step, &mut picker);
        steps.push(step);
    }
    (steps, written, simulation.lsm())
}

#[test]
fn a_seam_costs_a_small_part_of_a_file() {
    let (steps, written, after) = reclaim(100, FILE_KEYS, 7);
    let steps = steps.len() as u64;
    let waste = (written - after.bytes()) / KB / steps;
    assert!(steps > 15 && waste < FILE_KEYS / 5, "{waste} keys for each of {steps} steps");
    assert!(after.files().all(|file| file.bytes <= FILE_KEYS * KB && !after.is_tiny(file)));
}

#[test]
fn cuts_are_aimed_only_in_files_of_up_to_8_mb() {
    let aims = |file_keys: u64| {
        let (steps, ..) = reclaim(16, file_keys, 37);
        steps.iter().any(|step| step.kind == StepKind::Slice && step.file_bytes < file_keys * KB)
    };
    assert!(aims(8 * 1024));
    assert!(!aims(9 * 1024));
}

#[test]
fn decimal_keys_are_placed_by_their_value() {
    let key = |text: &str| Key(text.into());
    let range = KeyRange { first: key("user-1290"), last: key("user-1390") };
    assert_eq!(range.share_from(&key("user-1300")), 0.9);
    assert!((0.0..=1.0).contains(&range.share_from(&key("user-13"))));
}
