//! What neighbouring slices write twice.

use dredge_core::Mode;
use dredge_core::lsm::{Key, Span};
use dredge_core::planner::{Bounds, Plan, Planner, Sweep};

use crate::simulation::{KB, Simulation, Traits};

const FILE_KEYS: u64 = 400;

#[test]
fn a_seam_costs_a_small_part_of_a_file() {
    let mut simulation = Simulation::new(FILE_KEYS);
    simulation.add(2, 0..40_000, FILE_KEYS, Traits { clean: true, ..Traits::default() });
    // Most borders between bottom files lie inside one of these.
    simulation.add(1, (5..40_000).step_by(10), 7, Traits { deletes: true, ..Traits::default() });
    let mut planner = Planner::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let bounds = Bounds { step_bytes: 2000 * KB, disk_bytes: u64::MAX, lanes: 1 };
    let (mut written, mut steps) = (0, 0);
    while let Plan::Step(step) = planner.next(&simulation.lsm(), bounds, &[]).unwrap() {
        written += simulation.complete(&step, &mut planner);
        steps += 1;
    }
    let after = simulation.lsm();
    let waste = (written - after.bytes()) / KB / steps;
    assert!(steps > 15 && waste < FILE_KEYS / 5, "{waste} keys for each of {steps} steps");
    assert!(after.files().all(|file| file.bytes <= FILE_KEYS * KB && !after.is_tiny(file)));
}

#[test]
fn decimal_keys_are_placed_by_their_value() {
    let key = |text: &str| Key(text.into());
    let span = Span { first: key("user-1290"), last: key("user-1390") };
    assert_eq!(span.share_from(&key("user-1300")), 0.9);
    assert!((0.0..=1.0).contains(&span.share_from(&key("user-13"))));
}
