//! What a newer server wrote is kept, or left alone. It is never taken for damage.

use dredge_control::api::CompactionStatus;
use dredge_control::records::{Node, Slot};
use dredge_control::rules::admission::Steering;
use dredge_core::envelope::{decode, encode};
use serde_json::{Value, json};

use crate::damage::{SLOT, half_way};
use crate::stories::pass;
use crate::world::World;

const HOUR: u64 = 3_600_000;

fn changed(bytes: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut body: Value = decode("test", bytes).unwrap();
    change(&mut body);
    encode(&body)
}

fn body(world: &World, node: &Node) -> Value {
    decode("test", &world.env.zookeeper.nodes[node].bytes).unwrap()
}

fn operation(world: &World) -> Node {
    Node::Operation(world.env.active_id().unwrap())
}

/// So that no write is under way when the test changes a record.
fn paused() -> World {
    let mut world = half_way();
    world.steer(Steering::Pause);
    assert!(
        world.settle(|world| world.last_status().compaction_status == CompactionStatus::Paused)
    );
    pass(&mut world, 1000);
    world
}

fn resume_to_the_end(world: &mut World) {
    world.steer(Steering::Resume);
    assert!(world.settle(World::is_idle));
    assert_eq!(world.last_status().succeeded, 10);
}

#[test]
fn a_record_with_an_unknown_value_waits_for_the_server_that_knows_it() {
    for (place, value) in
        [("/control/stop", "SUPERSEDED"), ("/request/mode", "ERASE"), ("", "BORROWED")]
    {
        let mut world = paused();
        let node = match place {
            "/control/stop" => Node::Active,
            "/request/mode" => operation(&world),
            _ => SLOT,
        };
        let known = world.env.zookeeper.nodes[&node].bytes.clone();
        let newer = changed(&known, |body| *body.pointer_mut(place).unwrap() = json!(value));
        world.env.zookeeper.overwrite(&node, newer.clone());
        let versions = |world: &World| -> Vec<i32> {
            let records = world.env.zookeeper.nodes.iter();
            let kept =
                records.filter(|(node, _)| matches!(node, Node::Active | Node::Operation(_)));
            kept.map(|(_, entry)| entry.version).collect()
        };
        let before = versions(&world);

        pass(&mut world, HOUR);
        world.restart_coordinators();
        pass(&mut world, HOUR);

        assert_eq!(world.env.zookeeper.nodes[&node].bytes, newer);
        assert_eq!(versions(&world), before, "{node:?}");
    }
}

#[test]
fn no_work_goes_on_under_an_active_node_of_a_newer_format() {
    const NEWER: &[u8] = br#"{"format":2,"body":{}}"#;
    let mut world = half_way();
    world.env.zookeeper.overwrite(&Node::Active, NEWER.to_vec());
    assert!(!world.settle(|world| world.env.zookeeper.nodes[&Node::Active].bytes != NEWER));
    let slot = world.env.zookeeper.read::<Slot>(&SLOT).unwrap().value.unwrap();
    assert!(!matches!(slot, Slot::Reserved(..)));
}

#[test]
fn a_result_file_with_an_unknown_value_does_not_fail_its_operation() {
    let mut world = paused();
    let known = world.env.storage.files.clone();
    for (_, file) in world.env.storage.files.iter_mut().filter(|(name, _)| !name.ends_with("plan"))
    {
        *file = changed(file, |body| body["results"][0]["outcome"] = json!("SKIPPED"));
    }
    world.restart_coordinators();
    pass(&mut world, HOUR);
    assert_eq!(world.last_status().compaction_status, CompactionStatus::Paused);

    world.env.storage.files = known;
    resume_to_the_end(&mut world);
}

#[test]
fn unknown_fields_outlive_every_write() {
    let mut world = paused();
    let operation = operation(&world);
    let places = [
        (&Node::Active, ""),
        (&Node::Active, "/control"),
        (&Node::Active, "/control/request/scope"),
        (&operation, ""),
        (&operation, "/request/options"),
        (&operation, "/tally/effort"),
    ];
    for (node, place) in places {
        let add = |body: &mut Value| body.pointer_mut(place).unwrap()["later"] = json!([7]);
        let bytes = changed(&world.env.zookeeper.nodes[node].bytes, add);
        world.env.zookeeper.overwrite(node, bytes);
    }
    let is_kept = |world: &World, (node, place): (&Node, &str)| {
        body(world, node).pointer(place).unwrap()["later"] == json!([7])
    };

    world.steer(Steering::Rate(Some(5)));
    pass(&mut world, 1000);
    assert_eq!(body(&world, &Node::Active)["control"]["rate"], 5);
    assert!(places.into_iter().all(|place| is_kept(&world, place)));

    resume_to_the_end(&mut world);
    let mut lasting = places.into_iter().filter(|(_, place)| !place.starts_with("/control"));
    assert!(lasting.all(|place| is_kept(&world, place)));
}
