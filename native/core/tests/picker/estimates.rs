//! Estimates beside what the same picker then does to a simulated LSM.

use dredge_core::Mode;
use dredge_core::picker::{Estimate, LsmAnalysis, Pick, Picker, StepSizer, Sweep};

use crate::simulation::{KB, Simulation, Traits};

const BUDGET: u64 = 1000 * KB;

fn clean_bottom() -> Simulation {
    let mut simulation = Simulation::new(50);
    simulation.add(3, 0..8000, 50, Traits { clean: true, ..Traits::default() });
    simulation
}

fn analysis(simulation: &Simulation, knows_rows: bool) -> LsmAnalysis {
    let live_rows = knows_rows.then(|| simulation.rows().len() as u64);
    LsmAnalysis::of(&simulation.lsm(), live_rows, BUDGET).unwrap()
}

fn run(simulation: &mut Simulation, mode: Mode) -> Estimate {
    let before = simulation.lsm();
    let (sizer, mut picker) = (StepSizer::new(&before), Picker::new(Sweep::begin(mode, &before)));
    let mut actual = Estimate::default();
    loop {
        let lsm = simulation.lsm();
        let limits = sizer.limits(&lsm, picker.sweep(), 1, None, BUDGET);
        let Pick::Step(step) = picker.next(&lsm, limits, &[]).unwrap() else {
            return Estimate { bytes_freed: before.bytes() - lsm.bytes(), ..actual };
        };
        actual.bytes_rewritten += step.input_bytes;
        simulation.complete(&step, &mut picker);
    }
}

fn assert_foreseen(mut simulation: Simulation, knows_rows: bool, mode: Mode) {
    let estimate = analysis(&simulation, knows_rows).estimate(mode);
    let actual = run(&mut simulation, mode);
    let is_close = |guess: u64, truth: u64| guess.abs_diff(truth) <= truth / 10;
    assert!(is_close(estimate.bytes_rewritten, actual.bytes_rewritten), "{estimate:?} {actual:?}");
    assert!(is_close(estimate.bytes_freed, actual.bytes_freed), "{estimate:?} {actual:?}");
    assert!((1..=BUDGET).contains(&estimate.peak_disk_bytes), "{estimate:?}");
}

#[test]
fn deletions_are_foreseen_from_the_files_alone() {
    let mut simulation = clean_bottom();
    let deletes = Traits { deletes: true, ..Traits::default() };
    simulation.add(2, (0..4000).step_by(2), 100, deletes);
    simulation.add(0, (1..8000).step_by(40), u64::MAX, deletes);
    assert_eq!(analysis(&simulation, false).advice(), Some(Mode::Reclaim));
    assert_foreseen(simulation, false, Mode::Reclaim);
}

#[test]
fn overwritten_rows_show_only_in_the_row_count() {
    let mut simulation = clean_bottom();
    simulation.add(2, (0..8000).step_by(3), 100, Traits::default());
    assert_eq!(analysis(&simulation, false).advice(), None);
    assert_eq!(analysis(&simulation, true).advice(), Some(Mode::Reclaim));
    assert_foreseen(simulation, true, Mode::Reclaim);
}

#[test]
fn stale_files_are_foreseen() {
    let mut simulation = clean_bottom();
    simulation.add(2, 9000..12_000, 50, Traits { stale: true, ..Traits::default() });
    assert_eq!(analysis(&simulation, true).advice(), Some(Mode::Migrate));
    assert_foreseen(simulation, true, Mode::Migrate);
}

#[test]
fn a_clean_database_gets_no_advice_and_tiny_files_do() {
    let mut simulation = clean_bottom();
    let clean = analysis(&simulation, true);
    assert_eq!((clean.advice(), clean.reclaim), (None, Estimate::default()));

    simulation.add(3, 9000..9600, 2, Traits { clean: true, ..Traits::default() });
    assert_eq!(analysis(&simulation, true).advice(), Some(Mode::Optimize));
}

#[test]
fn deletions_in_the_memtable_count() {
    let lsm = clean_bottom().lsm().with_unflushed(4000, 4000, 4000 * 40).unwrap();
    let freed = LsmAnalysis::of(&lsm, Some(4000), BUDGET).unwrap().reclaim.bytes_freed;
    assert!(freed.abs_diff(4000 * KB) < 200 * KB, "{freed}");
}

#[test]
fn a_run_too_long_to_play_through_is_scaled_up() {
    let mut simulation = Simulation::new(10);
    simulation.add(3, 0..60_000, 10, Traits::default());
    let estimate = LsmAnalysis::of(&simulation.lsm(), None, 100 * KB).unwrap().reclaim;
    assert!(estimate.bytes_rewritten.abs_diff(60_000 * KB) < 3000 * KB, "{estimate:?}");
}

#[test]
fn deletions_just_inside_one_large_file_cover_nearly_all_of_it() {
    let mut simulation = Simulation::new(1000);
    simulation.add(1, 0..800, 1000, Traits { clean: true, ..Traits::default() });
    simulation.add(0, 1..799, u64::MAX, Traits { deletes: true, ..Traits::default() });
    let freed = LsmAnalysis::of(&simulation.lsm(), None, u64::MAX).unwrap().reclaim.bytes_freed;
    assert!(freed.abs_diff(2 * 798 * KB) < 10 * KB, "{freed}");
}
