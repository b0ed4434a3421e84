//! Single stories without random faults, for what a seed would rarely reach or could not judge.

use dredge_control::api::{CompactionStatus, Options};
use dredge_control::records::Node;
use dredge_control::rules::admission::Steering;
use dredge_core::ErrorCode;

use crate::fluss::BucketId;
use crate::world::World;

const MINUTE: u64 = 60_000;

pub fn world(servers: u32, threads: u32, buckets: u32) -> (World, Vec<BucketId>) {
    let mut world = World::new(1, servers, threads, None);
    world.create_table("a", buckets);
    let ids = world.env.fluss.buckets.keys().copied().collect();
    (world, ids)
}

pub fn pass(world: &mut World, millis: u64) {
    let until = world.env.now + millis;
    assert!(world.settle(|world| world.env.now >= until));
}

#[test]
fn dispatch_and_completion_do_not_wait_for_the_clock() {
    let (mut world, _) = world(2, 1, 20);
    world.submit(Options::default());
    (0..500).for_each(|_| world.step_all());
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Succeeded);
}

#[test]
fn buckets_behind_abandoned_work_fail_after_max_wait() {
    // With one thread the abandoned work blocks all buckets; with two, only its own.
    for (threads, failed) in [(1, 3), (2, 1)] {
        let (mut world, buckets) = world(1, threads, 3);
        world.env.endless = vec![buckets[0]];
        world.submit(Options { timeout_ms: MINUTE, ..Options::default() });
        assert!(world.settle(World::is_idle));
        assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::Abandoned);

        world.submit(Options { max_wait_ms: MINUTE, ..Options::default() });
        assert!(world.settle(World::is_idle));
        let status = world.last_status();
        assert_eq!((status.failed, status.succeeded), (failed, 3 - failed));
        assert_eq!(status.first_error.unwrap().code, ErrorCode::WaitExceeded);
    }
}

#[test]
fn time_in_the_queue_does_not_count_against_max_wait() {
    let (mut world, buckets) = world(2, 1, 4);
    let elect = |world: &mut World, server| {
        world.env.fluss.buckets.get_mut(&buckets[0]).unwrap().elect(server);
    };
    // Server 0 is offered bucket 0, and has lost it for a moment just when it looks.
    world.env.endless = vec![buckets[2]];
    world.submit(Options { max_wait_ms: MINUTE, ..Options::default() });
    while !world.env.zookeeper.nodes.keys().any(|node| matches!(node, Node::Slot(_))) {
        world.step_all();
    }
    elect(&mut world, None);
    assert!(world.settle(|world| world.env.checks.seen.contains("declined")));
    elect(&mut world, Some(0));

    // It queues behind a long bucket, and moves meanwhile.
    pass(&mut world, 60 * MINUTE);
    elect(&mut world, Some(1));
    world.env.endless.clear();

    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().succeeded, 4);
}

#[test]
fn a_bucket_that_cannot_be_opened_fails_with_its_cause() {
    let (mut world, _) = world(1, 1, 1);
    world.env.sick_server = Some(0);
    world.submit(Options::default());
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::Internal);
}

#[test]
fn a_worker_that_exits_while_its_slot_is_being_reserved_still_ends_its_bucket() {
    let (mut world, _) = world(1, 1, 1);
    world.env.opening_panics = true;
    world.submit(Options::default());
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::Internal);
}

/// Four tables of five buckets on one server, of which the first `sick` fail as `code`.
fn with_sick_tables(sick: usize, code: ErrorCode) -> World {
    let (mut world, _) = world(1, 1, 5);
    ["b", "c", "d"].into_iter().for_each(|name| world.create_table(name, 5));
    let tables = world.env.fluss.tables.values();
    world.env.sick_tables = tables.take(sick).map(|id| (*id, code)).collect();
    world.submit(Options::default());
    assert!(world.settle(World::is_idle));
    world
}

#[test]
fn a_tables_trouble_costs_no_other_table() {
    for (sick, code) in [
        (3, ErrorCode::DiskBudgetTooSmall),
        (3, ErrorCode::DamagedFile),
        (2, ErrorCode::WaitExceeded),
        (2, ErrorCode::StepFailed),
    ] {
        let world = with_sick_tables(sick, code);
        assert_eq!(world.last_status().succeeded as usize, 5 * (4 - sick), "{code}");
        let is_tried_in_full = sick == 3;
        assert_eq!(world.env.checks.seen.contains("failing server"), !is_tried_in_full, "{code}");
    }
}

#[test]
fn a_server_that_fails_in_three_tables_in_a_row_gets_no_more() {
    assert_eq!(with_sick_tables(3, ErrorCode::StepFailed).last_status().succeeded, 0);
}

#[test]
fn a_snapshot_waits_for_disk_as_a_step_does() {
    let (mut world, _) = world(1, 1, 1);
    world.env.is_disk_short = true;
    world.submit(Options { max_wait_ms: MINUTE, ..Options::default() });
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().first_error.unwrap().code, ErrorCode::WaitExceeded);
}

/// As in a MIGRATE that finds no stale file, and rows in the memtables.
fn waiting_for_disk_with_no_step_to_save(options: Options) -> World {
    let (mut world, _) = world(1, 1, 1);
    (world.env.is_disk_short, world.env.needs_no_step) = (true, true);
    world.submit(options);
    pass(&mut world, MINUTE / 2);
    world
}

#[test]
fn the_deadline_ends_a_wait_that_saves_nothing() {
    let options = Options { timeout_ms: MINUTE, ..Options::default() };
    let mut world = waiting_for_disk_with_no_step_to_save(options);
    pass(&mut world, MINUTE);
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Cancelled);
}

#[test]
fn a_pause_suspends_a_wait_that_saves_nothing() {
    let options = Options { max_wait_ms: MINUTE, ..Options::default() };
    let mut world = waiting_for_disk_with_no_step_to_save(options);
    world.steer(Steering::Pause);
    pass(&mut world, 10 * MINUTE);
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Paused);

    world.steer(Steering::Resume);
    pass(&mut world, MINUTE / 2);
    world.env.is_disk_short = false;
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Succeeded);
}

#[test]
fn an_operation_with_no_bucket_succeeds() {
    let (mut world, _) = world(1, 1, 0);
    world.submit(Options::default());
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Succeeded);
}
