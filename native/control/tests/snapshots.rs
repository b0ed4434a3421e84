//! When no snapshot is taken, and what may be deleted after one.

#![cfg(test)]

use std::collections::BTreeSet;

use dredge_control::records::SnapshotRecord;
use dredge_control::rules::leftovers::{Cleanup, Retained, Upload};
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::envelope::decode;

const ACTIVE: bool = true;
const ENDED: bool = false;

fn state(log_offset: i64, committed_log_offset: Option<i64>, ids: &[(i64, i64)]) -> SnapshotState {
    SnapshotState {
        is_enabled: true,
        log_offset,
        committed_log_offset,
        committed_metadata_path: None,
        id_ranges: ids.to_vec(),
    }
}

#[test]
fn none_is_taken_where_fluss_would_take_none_or_ids_could_repeat() {
    for (state, words) in [
        (SnapshotState { is_enabled: false, ..state(9, Some(5), &[]) }, "kv.snapshot.interval"),
        (state(0, None, &[]), "never written"),
        (state(0, None, &[(0, -1)]), "never written"),
        (state(0, Some(0), &[(0, 99_999)]), "see 'Upgrading'"),
        (state(9, None, &[(0, -1)]), "no auto-increment ids"),
        (state(9, None, &[(11, 10)]), "no auto-increment ids"),
    ] {
        assert!(state.reason_to_take_none().unwrap().contains(words), "{state:?}");
        assert!(!state.may_repeat(), "{state:?}");
    }
}

#[test]
fn any_other_bucket_needs_its_snapshot() {
    for state in [
        state(9, None, &[]),
        state(9, None, &[(10, 10)]),
        state(9, Some(9), &[(11, 10)]),
        // These two have to wait for their followers.
        state(-1, None, &[(0, -1)]),
        state(0, Some(9), &[]),
    ] {
        assert_eq!(state.reason_to_take_none(), None, "{state:?}");
    }
}

fn names(text: &str) -> BTreeSet<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// Snapshot 5 has created `new`. The one before it has the files `old` and `kept`.
fn cleanup(was_offered: bool, is_active: bool, retained: &[(i64, &str)]) -> Cleanup {
    let sample = decode("sample", include_bytes!("fixtures/format-1/snapshot.json")).unwrap();
    let record = SnapshotRecord { snapshot_id: 5, earlier_files: names("old kept"), ..sample };
    let retained: Retained = retained.iter().map(|(id, files)| (*id, names(files))).collect();
    Upload { record, created_files: names("new"), was_offered }.cleanup(is_active, &retained)
}

fn last(unused: &str, removes_own_folder: bool) -> Cleanup {
    Cleanup { unused_files: names(unused), removes_own_folder, is_final: true, ..nothing() }
}

fn nothing() -> Cleanup {
    Cleanup::default()
}

fn another_snapshot() -> Cleanup {
    Cleanup { needs_snapshot: true, ..nothing() }
}

#[test]
fn nothing_goes_while_the_snapshot_may_yet_be_committed() {
    let before = [(4, "old kept")];
    assert_eq!(cleanup(false, ACTIVE, &before), nothing());
    assert_eq!(cleanup(true, ACTIVE, &before), nothing());
    assert_eq!(cleanup(true, ENDED, &before), another_snapshot());
    assert_eq!(cleanup(true, ENDED, &[]), another_snapshot());
}

#[test]
fn an_upload_goes_once_it_cannot_be_committed() {
    assert_eq!(cleanup(false, ENDED, &[(4, "old kept")]), last("new", true));
    assert_eq!(cleanup(false, ENDED, &[]), last("new", true));
    assert_eq!(cleanup(true, ACTIVE, &[(4, "old kept"), (6, "old kept")]), last("new", true));
}

#[test]
fn replaced_files_go_when_no_snapshot_names_them() {
    for was_offered in [true, false] {
        let both = [(4, "old kept"), (5, "kept new")];
        assert_eq!(cleanup(was_offered, ENDED, &both), another_snapshot());
    }
    // A lease keeps the first.
    let leased = cleanup(true, ENDED, &[(4, "old kept"), (7, "kept new"), (8, "kept new")]);
    assert_eq!(leased, Cleanup { removes_own_folder: true, ..another_snapshot() });
    assert_eq!(cleanup(true, ENDED, &[(5, "kept new"), (6, "kept new")]), last("old", false));
    assert_eq!(cleanup(true, ENDED, &[(7, "kept new"), (8, "kept new")]), last("old", true));
}

#[test]
fn a_snapshot_that_replaced_nothing_pushes_no_other_out() {
    assert_eq!(cleanup(true, ENDED, &[(4, "old kept"), (5, "old kept new")]), last("", false));
}

#[test]
fn an_erasure_pushes_every_earlier_snapshot_out_and_removes_the_folders_that_are_left() {
    let record =
        decode("sample", include_bytes!("fixtures/format-1/snapshot-erasure.json")).unwrap();
    let upload = Upload { record, created_files: names("new"), was_offered: true };
    let cleanup = |retained: &[(i64, &str)]| {
        upload.cleanup(ACTIVE, &retained.iter().map(|(id, files)| (*id, names(files))).collect())
    };
    assert_eq!(cleanup(&[(4, "kept")]), nothing());
    assert_eq!(
        cleanup(&[(4, "kept"), (5, "kept new")]),
        Cleanup {
            unused_files: names("stray"),
            unused_snapshots: [2].into(),
            ..another_snapshot()
        }
    );
    assert_eq!(
        cleanup(&[(5, "kept new"), (6, "kept new")]),
        Cleanup { unused_snapshots: [2, 4].into(), ..last("stray", false) }
    );
}
