//! Single stories without random faults, for what a seed would rarely reach or could not judge.

use dredge_core::ErrorCode;
use dredge_core::protocol::Node;
use dredge_core::protocol::status::State;
use dredge_core::request::Options;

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
    assert_eq!(world.last_status().compaction_status, State::Succeeded);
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
