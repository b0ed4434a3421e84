//! A damaged record or file costs its own operation and no other.

use dredge_control::api::{CompactionStatus, Options};
use dredge_control::records::{Node, Operation, SlotId};
use dredge_core::ErrorCode;

use crate::world::World;

pub const SLOT: Node = Node::Slot(SlotId { server: 0, lane: 0 });

/// An operation with some results folded and more to do.
pub fn half_way() -> World {
    let mut world = World::new(1, 1, 1, None);
    world.create_table("a", 10);
    world.submit(Options::default());
    assert!(world.settle(|w| w.env.checks.operations.values().any(|op| op.tally.succeeded >= 2)));
    world
}

fn ends_with(mut world: World, code: Option<ErrorCode>) {
    // The checkers read the same files, and would report the damage that the test did.
    let ended = |world: &World| world.env.zookeeper.nodes[&Node::Active].bytes.ends_with(b"null}}");
    while !ended(&world) {
        world.env.checks.violation = None;
        assert!(world.settle(|world| ended(world) || world.env.checks.violation.is_some()));
    }
    if let Some(code) = code {
        let status = world.last_status();
        assert_eq!(status.compaction_status, CompactionStatus::Failed);
        assert_eq!(status.first_error.unwrap().code, code);
        assert_eq!(status.succeeded + status.failed + status.cancelled, 10);
    }

    world.env.checks = Default::default();
    world.submit(Options::default());
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().succeeded, 10);
}

#[test]
fn a_damaged_file_fails_its_operation() {
    for (suffix, bytes) in [("plan", &b"{\"form"[..]), ("results", b"")] {
        let mut world = half_way();
        let files = world.env.storage.files.iter_mut();
        for (_, content) in files.filter(|(name, _)| name.ends_with("plan") == (suffix == "plan")) {
            *content = bytes.to_vec();
        }
        world.restart_coordinators();
        ends_with(world, Some(ErrorCode::DamagedRecord));
    }
}

#[test]
fn a_damaged_slot_fails_the_operation_rather_than_run_its_bucket_again() {
    let mut world = half_way();
    world.env.zookeeper.overwrite(&SLOT, b"garbage".to_vec());
    ends_with(world, Some(ErrorCode::DamagedRecord));
}

#[test]
fn a_damaged_active_node_is_reset() {
    let mut world = half_way();
    world.env.zookeeper.overwrite(&Node::Active, b"garbage".to_vec());
    ends_with(world, Some(ErrorCode::DamagedRecord));
}

#[test]
fn a_damaged_operation_record_frees_the_cluster_and_is_left_as_it_is() {
    let mut world = half_way();
    let node = Node::Operation(world.env.active_id().unwrap());
    world.env.zookeeper.overwrite(&node, b"garbage".to_vec());
    assert!(world.settle(|world| world.env.active_id().is_none()));
    assert!(world.env.zookeeper.read::<Operation>(&node).unwrap().value.is_err());
    ends_with(world, None);
}
