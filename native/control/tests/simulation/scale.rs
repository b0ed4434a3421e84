//! How records, files and memory grow with the number of buckets.

use dredge_control::api::Options;
use dredge_control::records::Node;

use crate::world::World;

struct Footprint {
    zookeeper_nodes: usize,
    zookeeper_bytes: usize,
    remote_bytes: usize,
}

/// The largest that ZooKeeper gets, with a coordinator restart half-way.
fn footprint(buckets: u32, servers: u32) -> Footprint {
    let mut world = World::new(1, servers, 1, None);
    world.env.storage.on_disk = Some(tempfile::tempdir().unwrap());
    world.create_table("a", buckets);
    world.submit(Options::default());
    let mut peak = Footprint { zookeeper_nodes: 0, zookeeper_bytes: 0, remote_bytes: 0 };
    let mut has_restarted = false;
    while !world.is_idle() {
        world.step_all();
        world.env.now += 10;
        let nodes = &world.env.zookeeper.nodes;
        let size = |(node, entry): (&Node, &crate::zookeeper::Entry)| {
            node.path().len() + entry.bytes.len()
        };
        peak.zookeeper_nodes = peak.zookeeper_nodes.max(nodes.len());
        peak.zookeeper_bytes = peak.zookeeper_bytes.max(nodes.iter().map(size).sum());
        if !has_restarted
            && world.env.checks.operations.values().any(|op| op.tally.ended() > buckets / 2)
        {
            world.restart_coordinators();
            has_restarted = true;
        }
    }
    assert_eq!(world.env.checks.violation, None);
    assert_eq!(world.last_status().succeeded, buckets);
    Footprint { remote_bytes: world.env.storage.bytes_written, ..peak }
}

#[test]
fn zookeeper_stays_the_same_size_and_remote_files_grow_in_proportion() {
    let (small, large) = (footprint(500, 2), footprint(2000, 2));
    assert_eq!(large.zookeeper_nodes, small.zookeeper_nodes);
    assert!(large.zookeeper_bytes < small.zookeeper_bytes * 105 / 100);
    assert!(large.remote_bytes < small.remote_bytes * 5);
}

#[test]
#[ignore = "part of ./dev bench cluster"]
fn hundred_thousand_buckets_on_a_hundred_servers() {
    println!("| buckets | ZooKeeper nodes | ZooKeeper bytes | remote bytes for each bucket |");
    for buckets in [1000, 10_000, 100_000] {
        let Footprint { zookeeper_nodes, zookeeper_bytes, remote_bytes } = footprint(buckets, 100);
        let each = remote_bytes / buckets as usize;
        println!("| {buckets} | {zookeeper_nodes} | {zookeeper_bytes} | {each} |");
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    println!("Peak memory of the whole simulation: {}", peak.trim());
}
