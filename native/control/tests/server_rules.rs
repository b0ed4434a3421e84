//! A server's settings, Fluss's guards, the size of a plan, and what clean-up removes.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::OperationId;
use dredge_control::records::{Group, IdempotencyRecord, Plan};
use dredge_control::rules::cleanup::{Kept, Retention, expired_idempotency_records, is_abandoned};
use dredge_control::rules::guards::Guards;
use dredge_control::settings::{NAMES, ServerSettings, Setting};

const HOUR: u64 = 3_600_000;

fn settings(name: &str, value: &str) -> dredge_core::Result<ServerSettings> {
    let setting = Setting { text: value.to_owned(), ..Setting::default() };
    ServerSettings::parse(&BTreeMap::from([(name.to_owned(), setting)]))
}

fn id(time: u64) -> OperationId {
    OperationId::new(time, &[0; 10])
}

#[test]
fn task_threads_is_a_count_or_minus_one() {
    assert_eq!(ServerSettings::default().task_threads, 1);
    for (value, threads) in [("3", 3), (" 64 ", 64), ("-1", 64)] {
        assert_eq!(settings("dredge.task-threads", value).unwrap().task_threads, threads);
    }
    for value in ["0", "-2", "65", "1.5", "many", ""] {
        let message = settings("dredge.task-threads", value).unwrap_err().message;
        assert!(message.starts_with("dredge.task-threads must be 1 to 64, or -1"), "{message}");
    }
}

#[test]
fn every_setting_refuses_nonsense_by_name() {
    for name in NAMES.iter().filter(|name| **name != "dredge.native-dir").chain(&["dredge.typo"]) {
        for value in ["0", "nonsense", "9999d"] {
            assert!(settings(name, value).unwrap_err().message.contains(name), "{name}: {value}");
        }
    }
}

#[test]
fn flusss_own_reading_of_a_size_or_a_duration_stands() {
    let read = |text: &str, bytes, millis| Setting { text: text.to_owned(), bytes, millis };
    let given = BTreeMap::from([
        ("dredge.control-interval".to_owned(), read("500", None, Some(500))),
        ("dredge.auto.min-gain".to_owned(), read("2m", Some(2 << 20), Some(120_000))),
        ("dredge.auto.timeout".to_owned(), read("1h30m", None, None)),
        ("dredge.auto.include".to_owned(), read("shop.*,", None, None)),
    ]);
    let ServerSettings { control_interval_ms, auto, .. } = ServerSettings::parse(&given).unwrap();
    assert_eq!((control_interval_ms, auto.choice.min_gain_bytes), (500, 2 << 20));
    assert_eq!((auto.timeout_ms, auto.tables.to_string()), (90 * 60_000, "shop.*".to_owned()));
}

#[test]
fn steps_wait_for_each_of_flusss_guards() {
    // As Java reports them: its tests make this message from stand-ins for Fluss 1.0.
    let calm: Guards = serde_json::from_str(include_str!("fixtures/guards.json")).unwrap();
    let reason = |guards: Guards, bytes| guards.reason_to_wait(bytes).unwrap_or_default();
    assert_eq!(reason(calm, 49), "");
    assert!(reason(calm, 51).contains("to 85%"));
    assert!(reason(Guards { is_disk_write_locked: Some(true), ..calm }, 0).contains("locked"));
    assert!(reason(Guards { write_pressure: Some(0.1), ..calm }, 0).contains("writers"));
    assert_eq!(reason(Guards { disk_total_bytes: 1000, ..Guards::default() }, 999), "");
}

#[test]
fn a_plan_holds_a_million_buckets_and_no_more() {
    let group =
        |table_id| Group { database: "d".into(), table: "t".into(), table_id, ..Group::default() };
    let mut plan = Plan::default();
    for table_id in 0..1000 {
        plan.add(group(table_id), (0..1000).collect()).unwrap();
    }
    assert!(plan.add(group(-1), vec![0]).unwrap_err().message.contains("more than 1,000,000"));
    let last = plan.target(999_999).unwrap();
    assert_eq!((last.group.table_id, last.bucket, plan.target(1_000_000)), (999, 999, None));
}

#[test]
fn retention_keeps_a_week_and_a_thousand_operations_and_always_the_active_one() {
    let retention = ServerSettings::default().retention;
    let now = 200 * HOUR;
    let kept = |name, age| Kept { id: id(name), write_time: now - age, is_erasure: false };
    let aged = |hours: &[u64]| hours.iter().map(|h| kept(*h, h * HOUR)).collect();
    assert_eq!(retention.expired(aged(&[1, 168, 169]), None, now), [id(169)]);
    assert_eq!(retention.expired(aged(&[169]), Some(&id(169)), now), []);

    let many = (0..1002).map(|age| kept(age, age)).collect();
    assert_eq!(retention.expired(many, None, now), [id(1000), id(1001)]);
    let one = Retention { operations: 1, ..retention };
    assert_eq!(one.expired(aged(&[1, 2]), Some(&id(2)), now), [id(1)]);
}

#[test]
fn an_erasure_outlives_the_changelog_and_other_operations_do_not_push_it_out() {
    let retention = Retention { operations: 1, ..ServerSettings::default().retention };
    let now = 100 * 24 * HOUR;
    let kept =
        |days, is_erasure| Kept { id: id(days), write_time: now - days * 24 * HOUR, is_erasure };
    assert_eq!(retention.expired(vec![kept(90, true), kept(1, false)], None, now), []);
    assert_eq!(retention.expired(vec![kept(91, true)], None, now), [id(91)]);
}

#[test]
fn receipts_go_with_their_operation_and_a_young_folder_stays() {
    let idempotency = |operation| Some(IdempotencyRecord { operation: id(operation), time: 0 });
    let idempotencies = vec![("kept", idempotency(1)), ("gone", idempotency(2)), ("damaged", None)];
    assert_eq!(
        expired_idempotency_records(idempotencies, &BTreeSet::from([id(1)])),
        ["gone", "damaged"]
    );
    assert!(!is_abandoned(&id(HOUR), 2 * HOUR) && is_abandoned(&id(HOUR), 2 * HOUR + 1));
}
