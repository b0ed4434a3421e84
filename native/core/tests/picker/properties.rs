//! What holds for any LSM.

use dredge_core::Mode;
use dredge_core::picker::{Bookmark, LsmAnalysis, Pick, Picker, StepLimits, Sweep};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::simulation::{KB, Simulation, Traits};

/// Start, length, stride, keys in a file, and whether they are deletions.
type Run = (u32, u32, usize, u64, bool);

fn runs() -> impl Strategy<Value = Vec<Option<Run>>> {
    let run = (0..600u32, 1..900u32, prop_oneof![1..3usize, 3..200usize], 1..60u64, any::<bool>());
    prop::collection::vec(prop::option::weighted(0.7, run), 7)
}

/// The first four runs fill L4 to L1, and the others are files in L0.
fn build(runs: &[Option<Run>], is_universal: bool) -> Simulation {
    let mut simulation = Simulation::new(20);
    simulation.settings.is_universal = is_universal;
    for (age, run) in runs.iter().enumerate() {
        if let Some((start, length, stride, cut, deletes)) = *run {
            let level = 4usize.saturating_sub(age);
            let traits = Traits { deletes, stale: cut % 2 == 0, ..Traits::default() };
            let keys = (start..start + length).step_by(stride);
            simulation.add(level, keys, if level == 0 { u64::MAX } else { cut }, traits);
        }
    }
    simulation
}

/// Runs to the end. After every `resume_every` steps it goes on from the saved sweep alone, or in
/// turn from its bookmark.
/// False if a step was too large for the disk.
fn complete(
    simulation: &mut Simulation,
    mode: Mode,
    limits: StepLimits,
    resume_every: usize,
) -> bool {
    let mut picker = Picker::new(Sweep::begin(mode, &simulation.lsm()));
    for count in 1..2000 {
        match picker.next(&simulation.lsm(), limits, &[]).unwrap() {
            Pick::Step(step) => {
                assert!(
                    step.input_bytes <= step.disk_bytes && step.disk_bytes <= limits.disk_bytes
                );
                simulation.complete(&step, &mut picker);
            }
            Pick::TooLarge { disk_bytes } => {
                assert!(disk_bytes > limits.disk_bytes);
                return false;
            }
            Pick::Busy => panic!("nothing else is running"),
            Pick::Done => return true,
        }
        if count % (2 * resume_every) == 0 {
            let lsm = simulation.lsm();
            picker = Picker::new(Bookmark::of(picker.sweep(), &lsm).sweep_in(&lsm));
        } else if count % resume_every == 0 {
            picker = Picker::new(picker.sweep().clone());
        }
    }
    panic!("the run does not end");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_shape_can_be_analysed(
        runs in runs(),
        is_universal: bool,
        live_rows in any::<Option<u16>>(),
        disk in 1..1500u64,
    ) {
        let lsm = build(&runs, is_universal).lsm();
        let analysis = LsmAnalysis::of(&lsm, live_rows.map(u64::from), disk * KB).unwrap();
        for estimate in [analysis.optimize, analysis.reclaim, analysis.migrate] {
            let bytes = estimate.bytes_freed + estimate.bytes_new;
            prop_assert!(bytes <= lsm.bytes() + KB, "{analysis:?}");
            // In a budget of less than three files, a slice is mostly edge.
            let is_bounded = estimate.bytes_rewritten <= 20 * lsm.bytes();
            prop_assert!(is_bounded || disk < 60, "{analysis:?}");
        }
        prop_assert!(analysis.migrate.bytes_rewritten + KB >= analysis.stale_bytes, "{analysis:?}");
    }

    #[test]
    fn every_mode_ends_with_the_same_rows_in_the_promised_shape(
        runs in runs(),
        is_universal: bool,
        mode in prop::sample::select(vec![Mode::Optimize, Mode::Reclaim, Mode::Migrate]),
        step in 60..400u64,
        disk in 150..1500u64,
        resume_every in 1..30usize,
    ) {
        let mut simulation = build(&runs, is_universal);
        let rows = simulation.rows();
        let had_l0 = !simulation.lsm().level(0).is_empty();
        let step_bytes = step.min(disk) * KB;
        let limits = StepLimits { step_bytes, disk_bytes: disk * KB, lanes: 1, has_rate: false };

        let lsm = simulation.lsm();
        let foretold = Picker::new(Sweep::begin(mode, &lsm)).unbounded_disk_bytes(&lsm);

        let done = complete(&mut simulation, mode, limits, resume_every);

        prop_assert!(!done || foretold <= limits.disk_bytes, "a run that fits would be refused");

        prop_assert_eq!(simulation.rows(), rows);
        prop_assert!(done || had_l0, "only a step out of L0 cannot shrink");
        let lsm = simulation.lsm();
        prop_assert!(!done || lsm.files().all(|file| match mode {
            Mode::Optimize => file.level == lsm.deepest_level() && file.level > 0,
            Mode::Reclaim => file.level == lsm.deepest_level() && file.is_clean(),
            Mode::Migrate => !lsm.is_stale(file),
        }), "{:?}", lsm);
        if done {
            let again = Picker::new(Sweep::begin(mode, &lsm)).next(&lsm, limits, &[]);
            prop_assert_eq!(again.unwrap(), Pick::Done);
        }
    }
}
