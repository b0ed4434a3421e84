//! What a report says, and what it takes care not to.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::{
    BucketInfo, BucketReport, CompactionInfo, HeldFiles, OperationId, Remains, ReportPage, Totals,
};
use dredge_control::records::{
    BucketResult, End, Figures, Group, Operation, Outcome, Plan, ZkState,
};
use dredge_control::rules::erasure::{Evidence, RemoteState};
use dredge_control::rules::report::RemoteFile;
use dredge_core::envelope::decode;
use dredge_core::{Error, ErrorCode, Result};

fn operation() -> Operation {
    let sample: Operation =
        decode("sample", include_bytes!("fixtures/format-1/operation.json")).unwrap();
    Operation { total: 2, end: Some(End { time: 1, stop: None }), ..sample }
}

/// A page of one bucket that has succeeded.
fn page(operation: &Operation, index: u32, remains: Result<Remains>, totals: Totals) -> ReportPage {
    let group = Group {
        database: "shop".into(),
        table: "orders".into(),
        partition: Some("a\nb".into()),
        table_id: 1,
        partition_id: Some(2),
        ..Group::default()
    };
    let mut plan = Plan::default();
    plan.add(group, vec![0, 1]).unwrap();
    let figures = Some(Figures { tombstones_before: 10, ..Figures::default() });
    let results = BTreeMap::from([(
        index,
        BucketResult { figures, ..BucketResult::bare(index, Outcome::Succeeded, 1) },
    )]);
    let status =
        BucketInfo::page(operation, &ZkState::default(), &plan, &results, index..index + 1)
            .remove(0);
    let whole = CompactionInfo::new(operation, &ZkState::default(), 1);
    let state = Some(remains.map(|remains| RemoteState { remains, ..RemoteState::default() }));
    let found = Evidence { servers: BTreeMap::new(), is_dropped: false, state, segments: None };
    let bucket = BucketReport::new(operation, status, found, 1);
    ReportPage::new(operation, whole, index, vec![bucket], totals)
}

#[test]
fn only_files_that_exist_and_that_no_new_snapshot_needs_are_old() {
    let stored =
        ["kept", "old", "older", "stray"].map(|name| RemoteFile { name: name.into(), bytes: 10 });
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<BTreeSet<_>>();
    let snapshots = BTreeMap::from([
        (1, names(&["older", "old", "deleted"])),
        (2, names(&["old", "kept"])),
        (4, names(&["kept"])),
    ]);
    let remains = Remains::of(&stored, &snapshots, 3);
    assert_eq!(
        (remains.old_remote_files, remains.old_remote_bytes, remains.unreferenced_remote_files),
        (2, 20, 1)
    );
    let held = |snapshot_id, files| HeldFiles { snapshot_id, files, bytes: files * 10 };
    assert_eq!(remains.held_by, [held(1, 2), held(2, 1)]);
}

#[test]
fn pages_add_up_and_storage_that_was_not_checked_is_not_called_clean() {
    let first = page(&operation(), 0, Ok(Remains::default()), Totals::default());
    let last = page(&operation(), 1, Err(Error::new(ErrorCode::Unavailable, "down")), first.totals);
    assert_eq!((first.next_offset, last.next_offset), (Some(1), None));
    assert_eq!((last.totals.tombstones_before, last.totals.unchecked_buckets), (20, 1));

    let text = first.text + &last.text;
    assert_eq!([text.matches("submitter").count(), text.matches("Not covered:").count()], [1, 1]);
    for words in
        ["partition 'a\\nb', bucket 1", "not checked: 'down'", "1 buckets could not be checked"]
    {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn a_continuation_says_that_it_is_only_a_part() {
    let (mut operation, earlier) = (operation(), OperationId::new(1, &[0; 10]));
    operation.request.options.continues = Some(earlier.clone());
    let last = page(&operation, 1, Ok(Remains::default()), Totals::default());
    assert!(
        last.warnings[0].contains(&earlier.to_string()) && last.text.contains(&last.warnings[0])
    );
}
