//! L0 files that must wait for the sweep to make room for them.

use dredge_core::Mode;
use dredge_core::picker::{Pick, Picker, Step, StepKind, StepLimits, Sweep};

use crate::simulation::{KB, Simulation, Traits};

fn next(picker: &mut Picker, simulation: &Simulation, disk_bytes: u64) -> Option<Step> {
    let limits = StepLimits { step_bytes: 100 * KB, disk_bytes, lanes: 1, has_rate: false };
    match picker.next(&simulation.lsm(), limits, &[]).unwrap() {
        Pick::Step(step) => Some(step),
        Pick::Done => None,
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_rocksdb_drains_behind_the_cursor_is_swept_too() {
    let mut simulation = Simulation::new(20);
    simulation.add(2, 0..400, 20, Traits::default());
    simulation.add(1, 0..400, 20, Traits::default());
    simulation.add(0, (0..400).step_by(10), 400, Traits { deletes: true, ..Traits::default() });
    let begin =
        |simulation: &Simulation| Picker::new(Sweep::begin(Mode::Reclaim, &simulation.lsm()));
    let mut picker = begin(&simulation);

    let mut steps = 0;
    while let Some(step) = next(&mut picker, &simulation, 200 * KB) {
        simulation.complete(&step, &mut picker);
        steps += 1;
        if steps == 3 {
            // RocksDB's own compaction knows no budget.
            let drain = next(&mut begin(&simulation), &simulation, u64::MAX).unwrap();
            assert_eq!((step.kind, drain.kind), (StepKind::Slice, StepKind::Drain));
            simulation.apply(&drain);
        }
    }

    assert!(simulation.lsm().files().all(|file| file.level == 2 && file.is_clean()));
    assert_eq!(simulation.rows().len(), 360);
}
