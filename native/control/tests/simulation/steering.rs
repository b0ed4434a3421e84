//! Stories of an operator who pauses, abandons and continues.

use dredge_control::api::{CompactionStatus, Options, Stop};
use dredge_control::rules::admission::Steering;
use dredge_core::ErrorCode;

use crate::stories::{pass, world};
use crate::world::World;

const STEPS: u64 = 200;

fn until(world: &mut World, state: CompactionStatus) {
    assert!(
        world.settle(|world| world.last_status().compaction_status == state),
        "{:?}",
        world.last_status()
    );
}

/// One server, in the middle of the first of two buckets.
fn under_way(options: Options) -> World {
    let (mut world, _) = world(1, 1, 2);
    world.env.steps_per_bucket = STEPS;
    world.submit(options);
    for _ in 0..STEPS / 2 {
        world.step_all();
        world.env.now += 100;
    }
    assert_eq!(world.last_status().running, 1);
    world
}

fn saved_steps(world: &World) -> Vec<Vec<u64>> {
    world.env.fluss.buckets.values().map(|bucket| bucket.saved_steps.clone()).collect()
}

fn continue_last(world: &mut World) {
    world.submit(Options {
        continues: Some(world.last_status().operation_id),
        ..Options::default()
    });
    assert!(world.settle(World::is_idle));
}

#[test]
fn paused_means_saved_and_nothing_starts_until_the_resume() {
    let mut world = under_way(Options { max_wait_ms: 1000, ..Options::default() });
    world.steer(Steering::Pause);
    until(&mut world, CompactionStatus::Paused);
    let saved = saved_steps(&world);
    assert!(matches!(saved[0][..], [1..STEPS]) && saved[1].is_empty(), "{saved:?}");

    pass(&mut world, 3_600_000);
    let status = world.last_status();
    assert_eq!(
        (status.compaction_status, status.pending, status.estimated_end_time),
        (CompactionStatus::Paused, 1, None)
    );

    world.steer(Steering::Resume);
    until(&mut world, CompactionStatus::Succeeded);
    assert_eq!(saved_steps(&world), [vec![saved[0][0], STEPS], vec![STEPS]]);
}

#[test]
fn the_deadline_runs_during_a_pause() {
    let mut world = under_way(Options { timeout_ms: 3_600_000, ..Options::default() });
    world.steer(Steering::Pause);
    until(&mut world, CompactionStatus::Cancelled);
    assert_eq!(world.last_status().end_reason, Some(Stop::Deadline));
    assert_eq!(saved_steps(&world)[0].len(), 1);
}

#[test]
fn a_paused_bucket_that_loses_its_leader_is_continued_where_it_was() {
    for is_restart in [false, true] {
        let mut world = under_way(Options::default());
        world.steer(Steering::Pause);
        until(&mut world, CompactionStatus::Paused);
        let bucket = world.env.fluss.buckets.values_mut().next().unwrap();
        let saved = bucket.saved_steps[0];
        match is_restart {
            true => world.restart_server(0),
            false => bucket.elect(Some(0)),
        }
        assert!(world.settle(|world| world.last_status().failed == 1));
        assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::Interrupted);
        world.steer(Steering::Resume);
        until(&mut world, CompactionStatus::Failed);

        continue_last(&mut world);
        let status = world.last_status();
        assert_eq!((status.total, status.succeeded, status.bytes_done), (1, 1, STEPS - saved));
    }
}

#[test]
fn saved_work_outlives_a_continuation_that_never_reaches_it() {
    let mut world = under_way(Options::default());
    world.steer(Steering::Pause);
    until(&mut world, CompactionStatus::Paused);
    world.steer(Steering::Cancel);
    until(&mut world, CompactionStatus::Cancelled);
    let saved = saved_steps(&world)[0][0];

    let continues = Some(world.last_status().operation_id);
    world.submit(Options { continues, timeout_ms: 1, ..Options::default() });
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().bytes_done, 0);

    continue_last(&mut world);
    assert_eq!(world.last_status().bytes_done, 2 * STEPS - saved);
}

#[test]
fn abandoning_ends_what_a_cancel_cannot() {
    let (mut world, buckets) = world(1, 1, 1);
    world.env.endless = buckets;
    world.submit(Options::default());
    pass(&mut world, 10_000);
    world.steer(Steering::Cancel);
    pass(&mut world, 60_000);
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Cancelling);

    world.steer(Steering::Abandon);
    pass(&mut world, 3000);
    let status = world.last_status();
    assert_eq!(
        (status.compaction_status, status.first_error.unwrap().code),
        (CompactionStatus::Cancelled, ErrorCode::Abandoned)
    );
}

#[test]
fn releasing_takes_as_many_snapshots_as_fluss_retains() {
    let mut world = under_way(Options { releases_snapshots: true, ..Options::default() });
    until(&mut world, CompactionStatus::Succeeded);
    assert_eq!(saved_steps(&world), [[STEPS; 2]; 2]);
}

#[test]
fn the_estimate_counts_the_pending_bucket_as_an_average_one() {
    let status = under_way(Options::default()).last_status();
    assert_eq!(status.bytes_done + status.bytes_remaining, 2 * STEPS);
    assert!(status.estimated_end_time > Some(status.observed_time));
}

#[test]
fn a_bucket_that_has_lost_its_saved_work_starts_again() {
    let mut world = under_way(Options { timeout_ms: 11_000, ..Options::default() });
    until(&mut world, CompactionStatus::Cancelled);
    let saved = saved_steps(&world)[0][0];
    world.env.loses_snapshots = true;
    world.env.checks.seen.clear();
    continue_last(&mut world);
    assert!(!world.env.checks.seen.contains("continued"));
    assert_eq!(saved_steps(&world)[0], [saved, STEPS]);
}

#[test]
fn work_that_sticks_after_a_pause_is_abandoned_by_name() {
    let mut world = under_way(Options::default());
    world.steer(Steering::Pause);
    until(&mut world, CompactionStatus::Paused);
    world.env.endless = world.env.fluss.buckets.keys().copied().collect();
    world.steer(Steering::Resume);
    pass(&mut world, 1000);
    world.steer(Steering::Abandon);
    until(&mut world, CompactionStatus::Cancelled);
    assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::Abandoned);
}

#[test]
fn a_hiccup_of_storage_at_the_deadline_loses_no_work() {
    let mut world = under_way(Options { timeout_ms: 10_100, ..Options::default() });
    world.env.storage.is_down = true;
    pass(&mut world, 5000);
    world.env.storage.is_down = false;
    until(&mut world, CompactionStatus::Cancelled);
    assert_eq!((world.last_status().failed, saved_steps(&world)[0].len()), (0, 1));
}

#[test]
fn a_leader_that_moves_during_the_release_leaves_a_success() {
    let mut world = under_way(Options { releases_snapshots: true, ..Options::default() });
    assert!(world.settle(|world| !saved_steps(world)[0].is_empty()));
    world.env.fluss.buckets.values_mut().next().unwrap().elect(Some(0));
    until(&mut world, CompactionStatus::Succeeded);
    assert_eq!(saved_steps(&world)[0], [STEPS]);
}

#[test]
fn an_ended_operation_shows_the_rate_that_it_was_given_last() {
    let mut world = under_way(Options::default());
    world.steer(Steering::Rate(Some(2048)));
    until(&mut world, CompactionStatus::Succeeded);
    assert!(world.last_status().options.starts_with("rate=2kb,"));
}
