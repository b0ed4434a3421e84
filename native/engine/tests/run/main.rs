//! The step loop, under faults and limits that a real database cannot be made to show.

#![cfg(test)]

mod mock;

use std::thread;
use std::time::Duration;

use dredge_core::picker::{Note, Wait, WaitKind};
use dredge_core::{ErrorCode, Mode, Result};
use dredge_engine::{ColumnFamily, Job, Limits, RunContext, RunControl, RunOutcome};

use mock::{Fault, MB, Mock};

fn run(mock: &Mock, job: &Job, limits: &Limits, control: &RunControl) -> Result<RunOutcome> {
    dredge_engine::run(&RunContext {
        family: mock,
        compactor: mock,
        host: mock,
        job,
        limits,
        control,
    })
}

fn job() -> Job {
    Job { max_wait: Duration::from_secs(20), ..Job::new(Mode::Reclaim) }
}

fn reclaim(mock: &Mock) -> Result<RunOutcome> {
    run(mock, &job(), &Limits::new(None, 10 * MB), &RunControl::default())
}

/// Runs until the run waits for `kind`, calls `then`, and runs to the end.
fn when_waiting(
    mock: &Mock,
    limits: &Limits,
    kind: WaitKind,
    then: impl FnOnce(&RunControl, Wait),
) -> RunOutcome {
    try_when_waiting(mock, limits, kind, then).unwrap()
}

fn try_when_waiting(
    mock: &Mock,
    limits: &Limits,
    kind: WaitKind,
    then: impl FnOnce(&RunControl, Wait),
) -> Result<RunOutcome> {
    let control = RunControl::default();
    thread::scope(|scope| {
        let running = scope.spawn(|| run(mock, &job(), limits, &control));
        let wait = loop {
            assert!(!running.is_finished(), "it never waited");
            match control.progress().waiting {
                Some(wait) if wait.kind == kind => break wait,
                _ => thread::sleep(Duration::from_millis(1)),
            }
        };
        then(&control, wait);
        running.join().unwrap()
    })
}

#[test]
fn names_every_input_and_verifies_it_first() {
    let mock = Mock::new(30);
    let outcome = reclaim(&mock).unwrap();
    assert!(outcome.finished);
    assert_eq!(outcome.inputs, (1..=30).collect());
    assert_eq!(outcome.report().bytes_read, 30 * MB);
}

#[test]
fn a_conflict_is_planned_again() {
    let mock = Mock::new(5);
    mock.state().faults.extend([
        Fault::Status("Aborted: Necessary compaction input file 7 is currently being compacted."),
        Fault::Status("InvalidArgument: input file 7 does not exist in column family default."),
    ]);
    assert_eq!(reclaim(&mock).unwrap().report().steps, 1);
    assert_eq!(mock.state().calls, 3);
    assert_eq!(mock.dirty_files(), 0);
}

#[test]
fn endless_conflicts_end_the_run() {
    let mock = Mock::new(5);
    mock.state().faults.extend((0..999).map(|_| Fault::Status("is already being compacted")));
    let job = Job { max_wait: Duration::from_millis(30), ..job() };
    let error = run(&mock, &job, &Limits::default(), &RunControl::default()).unwrap_err();
    assert_eq!(error.code, ErrorCode::WaitExceeded);
}

#[test]
fn any_other_failure_ends_the_run_at_once() {
    for (fault, code) in [
        (Fault::Status("IOError: No space left on device"), ErrorCode::StepFailed),
        (Fault::Lie, ErrorCode::StepFailed),
        (Fault::Closed, ErrorCode::Interrupted),
        (Fault::Panic, ErrorCode::Internal),
    ] {
        let mock = Mock::new(30);
        mock.state().faults.push_back(fault);
        assert_eq!(reclaim(&mock).unwrap_err().code, code);
        assert_eq!(mock.state().calls, 1);
    }
}

#[test]
fn output_in_the_wrong_layout_is_an_error() {
    let mock = Mock::new(3);
    let job = Job::new(Mode::Migrate);
    let error = run(&mock, &job, &Limits::default(), &RunControl::default()).unwrap_err();
    assert_eq!(error.code, ErrorCode::StillStale);
    assert!(error.message.contains("Lz4") && error.message.contains("Zstd"), "{error}");
}

#[test]
fn a_short_disk_first_shrinks_steps_and_then_stops_them() {
    let mock = Mock::new(12);
    mock.state().free_disk = Some(2 * MB);
    let outcome = when_waiting(&mock, &Limits::default(), WaitKind::Disk, |_, wait| {
        assert_eq!(wait.reason, "the next step needs 4.2 MB of free disk");
        assert_eq!(mock.state().calls, 0);
        mock.state().free_disk = Some(7 * MB);
    });
    // Half of what is free holds two files, and the third that RocksDB may allocate.
    assert_eq!(outcome.report().steps, 6);
}

#[test]
fn the_host_can_hold_the_run_back() {
    let mock = Mock::new(5);
    mock.state().guard = Some("the disk is 84% full".into());
    let outcome = when_waiting(&mock, &Limits::default(), WaitKind::Host, |_, wait| {
        assert_eq!(wait.reason, "the disk is 84% full");
        assert_eq!(mock.state().calls, 0);
        mock.state().guard = None;
    });
    assert!(outcome.finished);
}

#[test]
fn a_run_of_one_step_waits_for_its_rate_and_is_finished_if_stopped_then() {
    let mock = Mock::new(3);
    let limits = Limits::new(Some(1), 100 * MB);
    let outcome = when_waiting(&mock, &limits, WaitKind::Rate, |control, _| {
        assert_eq!(mock.dirty_files(), 0);
        control.stop();
    });
    assert!(outcome.finished);
    // The debt is not that of a run that moves nothing.
    assert!(run(&mock, &job(), &limits, &RunControl::default()).unwrap().finished);
}

#[test]
fn a_database_that_closes_ends_the_wait_after_the_last_step() {
    let mock = Mock::new(3);
    let limits = Limits::new(Some(1), 100 * MB);
    let close = |_: &RunControl, _| mock.state().is_closed = true;
    let error = try_when_waiting(&mock, &limits, WaitKind::Rate, close).unwrap_err();
    assert_eq!(error.code, ErrorCode::Interrupted);
}

#[test]
fn a_new_rate_ends_a_wait_and_the_rate_is_shared() {
    let (first, second) = (Mock::new(3), Mock::new(30));
    let limits = Limits::new(Some(1), 100 * MB);
    when_waiting(&first, &limits, WaitKind::Rate, |control, _| control.stop());
    let outcome = when_waiting(&second, &limits, WaitKind::Rate, |_, _| {
        assert_eq!(second.state().calls, 0);
        limits.set_rate(None);
    });
    assert!(outcome.finished);
}

#[test]
fn a_stopped_run_continues_from_its_saved_position() {
    let mock = Mock::new(30);
    let slow = Limits::new(Some(1), 100 * MB);
    let stopped = when_waiting(&mock, &slow, WaitKind::Rate, |control, _| control.stop());
    assert!(!stopped.finished);
    assert_eq!(mock.dirty_files(), 27);

    let saved = serde_json::to_string(&stopped.position).unwrap();
    assert!(saved.len() < 1000, "{saved}");
    let resumed = Job { resume: Some(serde_json::from_str(&saved).unwrap()), ..job() };
    let outcome = run(&mock, &resumed, &Limits::default(), &RunControl::default()).unwrap();

    assert_eq!(mock.dirty_files(), 0);
    assert_eq!(outcome.inputs, (4..=30).collect());
    assert_eq!(outcome.report().bytes_read, 30 * MB);
    let other_mode = Job { mode: Mode::Migrate, ..resumed };
    assert!(run(&mock, &other_mode, &Limits::default(), &RunControl::default()).is_err());
}

#[test]
fn many_files_are_not_listed_for_every_step() {
    let mock = Mock::new(4500);
    let job = job();
    let limits = Limits::new(None, 200 * MB);
    let steps = run(&mock, &job, &limits, &RunControl::default()).unwrap().report().steps;
    assert_eq!(mock.dirty_files(), 0);
    let listings = mock.state().listings as u64;
    assert!(steps > 20 && listings <= 3, "{listings} listings for {steps} steps");
}

#[test]
fn a_flush_waits_for_room() {
    let mock = Mock::new(3);
    mock.state().memtable_bytes = 16 * MB;
    mock.state().free_disk = Some(8 * MB);

    let impatient = Job { max_wait: Duration::from_millis(10), ..job() };
    let error = run(&mock, &impatient, &Limits::default(), &RunControl::default()).unwrap_err();
    assert_eq!(error.code, ErrorCode::WaitExceeded);

    let outcome = when_waiting(&mock, &Limits::new(None, 10 * MB), WaitKind::Disk, |_, wait| {
        assert_eq!(wait.reason, "flushing the memtables needs 32.0 MB of free disk");
        mock.state().free_disk = Some(33 * MB);
    });
    assert!(outcome.finished && mock.state().memtable_bytes == 0);
}

#[test]
fn a_flush_that_meets_stopped_writes_waits_and_is_tried_again() {
    let mock = Mock::new(3);
    mock.state().memtable_bytes = MB;
    mock.state().refused_flushes = usize::MAX;
    let impatient = Job { max_wait: Duration::from_millis(10), ..job() };
    let error = run(&mock, &impatient, &Limits::default(), &RunControl::default()).unwrap_err();
    assert_eq!(error.code, ErrorCode::WaitExceeded, "{error}");

    mock.state().refused_flushes = 2;
    assert!(reclaim(&mock).unwrap().finished);
    assert_eq!(mock.state().memtable_bytes, 0);
}

#[test]
fn what_was_pinned_before_a_stop_is_remembered() {
    let mock = Mock::new(30);
    mock.state().has_snapshot = true;
    let slow = Limits::new(Some(1), 100 * MB);
    let stopped = when_waiting(&mock, &slow, WaitKind::Rate, |control, _| control.stop());
    mock.state().has_snapshot = false;

    let resumed = Job { resume: Some(stopped.position), ..job() };
    let outcome = run(&mock, &resumed, &Limits::default(), &RunControl::default()).unwrap();

    assert_eq!(mock.dirty_files(), 3);
    assert_eq!(outcome.report().pinned_bytes, 3 * MB);
    assert!(outcome.report().notes.contains(&Note::PinnedBySnapshot));
}

#[test]
fn it_stops_before_a_checkpoints_links_outgrow_the_budget() {
    let mock = Mock::new(30);
    let folder = mock.location().unwrap().folder;
    let checkpoint = tempfile::tempdir_in(&folder).unwrap();
    for file in mock.live_files().unwrap() {
        let link = checkpoint.path().join(file.path.file_name().unwrap());
        // As large as the listing says. The footer stays at the end.
        let mut bytes = std::fs::read(&file.path).unwrap();
        let footer = bytes.split_off(bytes.len() - 53);
        bytes.resize(MB as usize - footer.len(), 0);
        std::fs::write(&file.path, [bytes, footer].concat()).unwrap();
        std::fs::hard_link(&file.path, link).unwrap();
    }
    let job = Job { stops_for_hard_links: true, ..job() };
    let limits = Limits::new(None, 10 * MB);

    let first = run(&mock, &job, &limits, &RunControl::default()).unwrap();

    assert!(!first.finished);
    assert!((1..=10).contains(&first.inputs.len()), "{:?}", first.inputs);
    drop(checkpoint);
    let job = Job { resume: Some(first.position), ..job };
    assert!(run(&mock, &job, &limits, &RunControl::default()).unwrap().finished);
    assert_eq!(mock.dirty_files(), 0);
}
