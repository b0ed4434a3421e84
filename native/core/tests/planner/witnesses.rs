//! Telling whether a database holds the work that was saved.

use dredge_core::Mode;
use dredge_core::planner::{Bounds, Plan, Planner, Sweep};
use dredge_core::protocol::Witnesses;

use crate::simulation::{KB, Simulation, Traits};

#[test]
fn only_the_database_after_the_last_step_has_its_witnesses() {
    let mut simulation = Simulation::new(20);
    simulation.add(2, 0..400, 20, Traits::default());
    let mut planner = Planner::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let bounds = Bounds { step_bytes: 100 * KB, disk_bytes: u64::MAX, lanes: 1 };
    let (mut earlier, mut newest_input) = (Vec::new(), 0);
    for _ in 0..2 {
        earlier.push(simulation.lsm());
        let Plan::Step(step) = planner.next(&simulation.lsm(), bounds, &[]).unwrap() else {
            panic!()
        };
        newest_input = step.inputs.iter().copied().fold(newest_input, u64::max);
        simulation.complete(&step, &mut planner);
    }
    let witnesses = Witnesses::of(&simulation.lsm(), newest_input);

    simulation.add(0, 0..400, u64::MAX, Traits::default());
    assert!(witnesses.are_in(&simulation.lsm()));
    assert!(!earlier.iter().any(|lsm| witnesses.are_in(lsm)));
}
