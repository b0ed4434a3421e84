//! Going on from a place that names no key.

use dredge_core::Mode;
use dredge_core::picker::{Bookmark, Pick, Picker, StepLimits, Sweep};

use crate::simulation::{KB, Simulation, Traits};

/// Under a compaction filter every file is due, so only the cursor keeps work from being repeated.
fn after_two_steps() -> (Simulation, Picker) {
    let mut simulation = Simulation::new(20);
    simulation.settings.has_compaction_filter = true;
    simulation.add(2, 0x7777_0000..0x7777_0200, 20, Traits::default());
    let mut picker = Picker::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let limits =
        StepLimits { step_bytes: 100 * KB, disk_bytes: u64::MAX, lanes: 1, has_rate: false };
    for _ in 0..2 {
        let Pick::Step(step) = picker.next(&simulation.lsm(), limits, &[]).unwrap() else {
            panic!()
        };
        simulation.complete(&step, &mut picker);
    }
    (simulation, picker)
}

#[test]
fn a_bookmark_holds_no_key_and_repeats_no_work() {
    let (simulation, picker) = after_two_steps();
    let lsm = simulation.lsm();
    let bookmark = Bookmark::of(picker.sweep(), &lsm);

    assert!(serde_json::to_string(picker.sweep()).unwrap().contains("7777"));
    assert!(!serde_json::to_string(&bookmark).unwrap().contains("7777"));
    assert!(picker.bytes_to_do(&lsm) < lsm.bytes());
    assert_eq!(Picker::new(bookmark.sweep_in(&lsm)).bytes_to_do(&lsm), picker.bytes_to_do(&lsm));
}

#[test]
fn without_its_files_a_bookmark_starts_again() {
    let (mut simulation, picker) = after_two_steps();
    let bookmark = Bookmark::of(picker.sweep(), &simulation.lsm());
    simulation.merge_level(2);

    let lsm = simulation.lsm();
    assert_eq!(Picker::new(bookmark.sweep_in(&lsm)).bytes_to_do(&lsm), lsm.bytes());
}
