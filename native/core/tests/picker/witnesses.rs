//! Telling whether a database holds the work that was saved.

use dredge_core::Mode;
use dredge_core::picker::{Pick, Picker, StepLimits, Sweep, Witnesses};

use crate::simulation::{KB, Simulation, Traits};

#[test]
fn only_the_database_after_the_last_step_has_its_witnesses() {
    let mut simulation = Simulation::new(20);
    simulation.add(2, 0..400, 20, Traits::default());
    let mut picker = Picker::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let limits =
        StepLimits { step_bytes: 100 * KB, disk_bytes: u64::MAX, lanes: 1, has_rate: false };
    let (mut earlier, mut newest_input) = (Vec::new(), 0);
    for _ in 0..2 {
        earlier.push(simulation.lsm());
        let Pick::Step(step) = picker.next(&simulation.lsm(), limits, &[]).unwrap() else {
            panic!()
        };
        newest_input = step.inputs.iter().copied().fold(newest_input, u64::max);
        simulation.complete(&step, &mut picker);
    }
    let witnesses = Witnesses::of(&simulation.lsm(), newest_input);

    simulation.add(0, 0..400, u64::MAX, Traits::default());
    assert!(witnesses.are_in(&simulation.lsm()));
    assert!(!earlier.iter().any(|lsm| witnesses.are_in(lsm)));
}
