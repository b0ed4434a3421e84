//! Drives the real coordinator, executor and submission rules through seeded faults.
//!
//! `DREDGE_SEED=N` replays one seed and prints its events. `DREDGE_SEEDS=N` sets how many run,
//! from `DREDGE_FIRST_SEED` on.

#![cfg(test)]

mod auditor;
mod calendar;
mod checks;
mod client;
mod coordinator;
mod copies;
mod damage;
mod fluss;
mod link;
mod newer;
mod scale;
mod scheduler;
mod server;
mod steering;
mod stories;
mod world;
mod zookeeper;

use std::collections::BTreeMap;

use world::{Sabotage, World};

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect("a number"))
}

/// In how many of the seeds each event happened. Panics at a broken promise.
fn events_in(seeds: impl Iterator<Item = u64>) -> BTreeMap<&'static str, u64> {
    let mut seen = BTreeMap::new();
    for seed in seeds {
        let checks = World::random(seed, None).run();
        if let Some((promise, why)) = checks.violation {
            panic!("promise {promise} is broken: {why}\nreplay with DREDGE_SEED={seed}");
        }
        checks.seen.into_iter().for_each(|event| *seen.entry(event).or_default() += 1);
    }
    seen
}

#[test]
fn promises_hold_under_faults() {
    let seeds = match number("DREDGE_SEED") {
        Some(seed) => seed..seed + 1,
        None => {
            let first = number("DREDGE_FIRST_SEED").unwrap_or(0);
            first..first + number("DREDGE_SEEDS").unwrap_or(2000)
        }
    };
    let count = seeds.end - seeds.start;
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |thread| events_in(seeds.clone().skip(thread).step_by(threads));
    let mut seen = BTreeMap::<&str, u64>::new();
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|n| scope.spawn(move || share(n))).collect();
        for (event, seeds) in running.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *seen.entry(event).or_default() += seeds;
        }
    });
    println!("{count} seeds; in how many each event happened: {seen:#?}");
    if count >= 2000 {
        let missed: Vec<_> = checks::EVENTS.iter().filter(|e| !seen.contains_key(*e)).collect();
        assert!(missed.is_empty(), "no seed reached {missed:?}");
    }
}

#[test]
fn a_seed_replays() {
    let history = |seed| World::random(seed, None).run().fingerprint;
    assert_eq!(history(7), history(7));
    assert_ne!(history(7), history(8));
}

#[test]
fn each_checker_notices_its_rule_being_broken() {
    for (promise, sabotage) in [
        (1, Sabotage::ClaimWithoutCompare),
        (2, Sabotage::OpenByName),
        (3, Sabotage::ExtraThread),
        (4, Sabotage::ForgetResults),
        (5, Sabotage::TrustTheNote),
        (6, Sabotage::ReportExitEarly),
        (7, Sabotage::ReuseFileNames),
        (8, Sabotage::PublishEveryChange),
        (9, Sabotage::IgnoreTheDeadline),
        (10, Sabotage::IgnoreDisconnection),
        (13, Sabotage::AskOnlyTheLeader),
        (14, Sabotage::IgnoreTheWindow),
        (15, Sabotage::SettleWithoutResults),
        (16, Sabotage::ForgetTheBacklog),
    ] {
        let broken = |seed| World::random(seed, Some(sabotage)).run().violation;
        let noticed = (0..3000).filter_map(broken).any(|(found, _)| found == promise);
        assert!(noticed, "the checker of promise {promise} did not notice {sabotage:?}");
    }
}
