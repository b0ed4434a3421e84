//! Step sizes, and yielding to writers.

use std::time::Duration;

use dredge_core::Mode;
use dredge_core::lsm::LsmSettings;
use dredge_core::picker::{Backoff, Pick, Picker, Pressure, Step, StepLimits, StepSizer, Sweep};

use crate::simulation::{Simulation, Traits};

const MB: u64 = 1 << 20;

fn start() -> (StepSizer, Step) {
    let mut simulation = Simulation::new(20);
    simulation.add(2, 0..10, 10, Traits::default());
    let lsm = simulation.lsm();
    let limits = StepLimits { step_bytes: MB, disk_bytes: MB, lanes: 1, has_rate: false };
    match Picker::new(Sweep::begin(Mode::Reclaim, &lsm)).next(&lsm, limits, &[]) {
        Ok(Pick::Step(slice)) => (StepSizer::new(&lsm), slice),
        other => panic!("{other:?}"),
    }
}

#[test]
fn steps_settle_below_two_seconds_or_at_their_ceiling() {
    // The ceiling of this data is 192 MB.
    for (megabytes_per_second, expected) in [(5, 1.3..1.6), (100, 1.3..1.6), (500, 0.38..0.39)] {
        let (mut sizer, mut slice) = start();
        let mut seconds = 0.0;
        for _ in 0..12 {
            slice.input_bytes = sizer.step_bytes(MB, None);
            seconds = slice.input_bytes as f64 / (megabytes_per_second * MB) as f64;
            sizer.observe(&slice, Duration::from_secs_f64(seconds), 0, &LsmSettings::default());
        }
        assert!(expected.contains(&seconds), "{seconds}");
    }
}

#[test]
fn steps_shrink_when_l0_grows_under_them() {
    let (mut sizer, mut slice) = start();
    slice.input_bytes = sizer.step_bytes(MB, None);
    sizer.observe(&slice, Duration::from_secs(1), 11, &LsmSettings::default());
    assert_eq!(sizer.step_bytes(MB, None), slice.input_bytes / 2);
}

#[test]
fn a_low_rate_shrinks_steps_to_a_few_files() {
    let (sizer, _) = start();
    assert_eq!(sizer.step_bytes(MB, Some(10 * MB)), 10 * MB);
    assert_eq!(sizer.step_bytes(MB, Some(1)), 3 * MB);
}

#[test]
fn yields_more_as_the_writers_fall_behind() {
    let settings = LsmSettings::default();
    let at = |l0_files| Pressure { l0_files, ..Pressure::default() };
    assert_eq!(at(3).verdict(&settings), Backoff::No);
    assert_eq!(at(4).verdict(&settings), Backoff::Briefly);
    assert!(matches!(at(9).verdict(&settings), Backoff::Until(_)));
    let indebted = Pressure { compaction_debt_bytes: 50 << 30, ..at(0) };
    assert!(matches!(indebted.verdict(&settings), Backoff::Until(_)));

    let manual = LsmSettings { auto_compactions: false, ..settings };
    assert_eq!(at(900).verdict(&manual), Backoff::No, "nothing else would ever empty L0");
    assert!(matches!(
        Pressure { writes_stopped: true, ..at(0) }.verdict(&manual),
        Backoff::Until(_)
    ));
}
