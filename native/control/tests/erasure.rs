//! What an erasure's verdict says, for each thing that can be found.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::{
    Arguments, BucketInfo, BucketReport, BucketStatus, BucketVerdict, CompactionInfo, Erasure,
    LocalCopies, LogRetention, OldSegments, OpenFolder, Remains, ReportPage, Totals, UnusedFolder,
    Verdict,
};
use dredge_control::records::{Operation, ZkState};
use dredge_control::rules::erasure::{
    Evidence, RemoteSegment, RemoteState, Unseen, reason_to_keep,
};
use dredge_core::envelope::decode;
use dredge_core::{Error, ErrorCode};

const NOW: u64 = 1000;
const ERASURE: Erasure =
    Erasure { log_offset: 100, leader_epoch: 3, next_file: 50, ancestor_time: 7, snapshot_id: 5 };
const OPEN: OpenFolder = OpenFolder {
    leader_epoch: 3,
    snapshot_offset: 100,
    next_file: 50,
    ancestor_time: Some(7),
    oldest_dead_file: Some(50),
};
const OLD: OldSegments = OldSegments { count: 1, bytes: 9, last_write: 900, newer: 2 };
const RETENTION: LogRetention = LogRetention {
    ttl_ms: 500,
    local_ttl_ms: None,
    local_segments: 2,
    is_tiered: true,
    has_lake: false,
};

fn operation() -> Operation {
    decode("sample", include_bytes!("fixtures/format-1/operation-erasure.json")).unwrap()
}

fn erased() -> BucketInfo {
    let bucket_status = BucketStatus::Succeeded;
    BucketInfo { bucket_status, erasure: Some(ERASURE), ..BucketInfo::default() }
}

/// Nothing is left, until `change` says otherwise.
fn found(change: impl FnOnce(&mut Evidence)) -> Evidence {
    let leader =
        LocalCopies { open_folder: Some(OPEN), retention: Some(RETENTION), ..Default::default() };
    let mut found = Evidence {
        servers: BTreeMap::from([(0, Ok(leader)), (1, Ok(LocalCopies::default()))]),
        is_dropped: false,
        state: Some(Ok(RemoteState { snapshots: [5, 6].into(), remains: Remains::default() })),
        segments: Some(Ok(vec![segment(100, Some(990))])),
    };
    change(&mut found);
    found
}

fn segment(start_offset: i64, last_write: Option<u64>) -> RemoteSegment {
    RemoteSegment { folder: "abc".into(), start_offset, bytes: 9, last_write }
}

fn server(found: &mut Evidence, id: u32) -> &mut LocalCopies {
    found.servers.get_mut(&id).unwrap().as_mut().unwrap()
}

fn state(found: &mut Evidence) -> &mut RemoteState {
    found.state.as_mut().unwrap().as_mut().unwrap()
}

fn judge(change: impl FnOnce(&mut Evidence)) -> BucketVerdict {
    BucketVerdict::new(&operation(), &erased(), &found(change), NOW)
}

fn assert_not_proved(verdict: &BucketVerdict, words: &str) {
    assert_eq!(verdict.verdict, Verdict::NotProved, "{words}");
    assert!(matches!(&verdict.reasons[..], [it] if it.cause.contains(words)), "{verdict:?}");
}

#[test]
fn each_copy_and_each_blind_spot_is_a_reason() {
    assert_eq!(judge(|_| {}).verdict, Verdict::Erased);
    let open = |open| judge(|it| server(it, 0).open_folder = Some(open));
    assert_eq!(open(OpenFolder { leader_epoch: 4, ..OPEN }).verdict, Verdict::Erased);
    assert_eq!(open(OpenFolder { ancestor_time: Some(8), ..OPEN }).verdict, Verdict::Erased);
    let unseen = |why| judge(|it| drop(it.servers.insert(1, Err(why))));
    let unused = UnusedFolder { server_id: 1, path: "d/t-1/kv-0".into(), bytes: 0 };
    let down = Error::unavailable("down");
    for (verdict, words) in [
        (unseen(Unseen::Down), "Server 1 is down"),
        (unseen(Unseen::TooOld), "too old"),
        (unseen(Unseen::WithoutDredge), "not ready on server 1"),
        (unseen(Unseen::Failed("late".into())), "'late'"),
        (judge(|it| server(it, 1).unused_folders.push(unused)), "'d/t-1/kv-0'"),
        (open(OpenFolder { leader_epoch: 2, ..OPEN }), "earlier leadership"),
        (open(OpenFolder { snapshot_offset: 99, ..OPEN }), "from the changelog"),
        (open(OpenFolder { next_file: 49, ..OPEN }), "from the changelog"),
        (open(OpenFolder { leader_epoch: 4, ancestor_time: Some(8), ..OPEN }), "descends"),
        (open(OpenFolder { oldest_dead_file: Some(49), ..OPEN }), "a scan"),
        (judge(|it| state(it).snapshots.extend([4])), "earlier snapshot 4"),
        (judge(|it| state(it).snapshots.clear()), "lost the snapshots"),
        (judge(|it| state(it).remains.unreferenced_remote_files = 1), "in no snapshot"),
        (judge(|it| it.state = Some(Err(down.clone()))), "could not be listed"),
        (judge(|it| it.segments = Some(Err(down.clone()))), "could not be listed"),
    ] {
        assert_not_proved(&verdict, words);
    }
}

#[test]
fn a_bucket_that_was_not_erased_is_not_proved_however_clean_it_looks() {
    let error = Some(Error::new(ErrorCode::WaitExceeded, ""));
    let no_snapshot_reason = Some("they are off".to_owned());
    let with = |bucket_status| BucketInfo { bucket_status, ..BucketInfo::default() };
    for (bucket, words) in [
        (with(BucketStatus::Running), "has not ended"),
        (with(BucketStatus::Cancelled), "cancelled"),
        (BucketInfo { error, ..with(BucketStatus::Failed) }, "WAIT_EXCEEDED"),
        (with(BucketStatus::Succeeded), "older Dredge"),
        (BucketInfo { no_snapshot_reason, ..with(BucketStatus::Succeeded) }, "they are off"),
    ] {
        assert_not_proved(&BucketVerdict::new(&operation(), &bucket, &found(|_| {}), NOW), words);
    }
    let mut reclaim = operation();
    reclaim.request.options.erases = false;
    assert_not_proved(&BucketVerdict::new(&reclaim, &erased(), &found(|_| {}), NOW), "not erase");
}

#[test]
fn a_dropped_bucket_is_erased_when_nothing_at_all_is_left() {
    let failed = BucketInfo { bucket_status: BucketStatus::Failed, ..BucketInfo::default() };
    let mut dropped = found(|it| {
        it.is_dropped = true;
        server(it, 0).open_folder = None;
        state(it).snapshots.clear();
    });
    let verdict = |found: &_| BucketVerdict::new(&operation(), &failed, found, NOW).verdict;
    assert_eq!(verdict(&dropped), Verdict::StateErased);
    dropped.segments = Some(Ok(Vec::new()));
    assert_eq!(verdict(&dropped), Verdict::Erased);
}

#[test]
fn old_segments_have_a_time_only_if_time_alone_drops_them() {
    let local = |old, retention| {
        judge(|it| (server(it, 0).old_segments, server(it, 0).retention) = (Some(old), retention))
    };
    let kept = |retention| local(OLD, Some(retention));
    let remote = |segment| judge(|it| it.segments = Some(Ok(vec![segment])));
    let one_newer = OldSegments { newer: 1, ..OLD };
    for (verdict, until, words) in [
        (kept(RETENTION), Some(1400), ""),
        (kept(LogRetention { has_lake: true, ..RETENTION }), Some(1400), "the lake"),
        (kept(LogRetention { ttl_ms: 50, ..RETENTION }), Some(950), "They are due"),
        (kept(LogRetention { ttl_ms: -1, ..RETENTION }), None, "never expires"),
        (kept(LogRetention { is_tiered: false, ..RETENTION }), None, "turns that off"),
        (local(one_newer, Some(RETENTION)), None, "newest 2 segments"),
        (
            local(one_newer, Some(LogRetention { local_ttl_ms: Some(9), ..RETENTION })),
            Some(1400),
            "",
        ),
        (local(OldSegments { newer: 0, ..OLD }, Some(RETENTION)), None, "active segment"),
        (local(OLD, None), None, "no replica"),
        (remote(segment(99, Some(800))), Some(1300), ""),
        (remote(segment(99, None)), None, "'abc'"),
    ] {
        assert_eq!((verdict.verdict, verdict.changelog_until), (Verdict::StateErased, until));
        let note = verdict.changelog[0].note.as_deref();
        assert!(
            note.map_or(words.is_empty(), |it| !words.is_empty() && it.contains(words)),
            "{note:?}"
        );
    }
}

#[test]
fn the_weakest_bucket_decides_and_a_page_that_is_lost_counts_as_not_proved() {
    let operation = Operation { total: 2, ..operation() };
    let page = |offset, found, totals| {
        let status = CompactionInfo::new(&operation, &ZkState::default(), NOW);
        let bucket = BucketReport::new(&operation, erased(), found, NOW);
        ReportPage::new(&operation, status, offset, vec![bucket], totals)
    };
    let total = |first| page(1, found(|_| {}), page(0, first, Totals::default()).totals);

    assert_eq!(total(found(|_| {})).verdict, Verdict::Erased);
    let expiring = total(found(|it| server(it, 0).old_segments = Some(OLD)));
    assert_eq!((expiring.verdict, expiring.changelog_until), (Verdict::StateErased, Some(1400)));
    let endless = total(found(|it| server(it, 1).old_segments = Some(OLD)));
    assert_eq!((endless.verdict, endless.changelog_until), (Verdict::StateErased, None));
    assert_eq!(total(found(|it| it.state = None)).verdict, Verdict::NotProved);
    assert_eq!(page(1, found(|_| {}), Totals::default()).verdict, Verdict::NotProved);
}

#[test]
fn a_folder_stays_where_fluss_could_open_it_again() {
    assert!(reason_to_keep(None, &BTreeSet::new()).is_some());
    assert!(reason_to_keep(Some(5), &[4, 5].into()).is_some());
    assert_eq!(reason_to_keep(Some(5), &[4].into()), None);
}

#[test]
fn erasing_is_a_reclaim_that_releases_snapshots_and_a_continuation_goes_on_erasing() {
    let request = |mode: &str, options: &str, earlier| {
        let [mode, database, options] = [mode, "*", options].map(|text| Some(text.to_owned()));
        Arguments { mode, database, options, ..Arguments::default() }.request(earlier)
    };
    let erasure = request("", " Erase = TRUE ", None).unwrap();
    assert!(erasure.options.erases && erasure.options.releases_snapshots);
    assert_eq!(request("", &erasure.options.to_string(), None).as_ref(), Ok(&erasure));
    assert_eq!(request("", "", Some(&erasure)).as_ref(), Ok(&erasure));

    let reclaim = request("", "", None).unwrap();
    for (refusal, words) in [
        (request("optimize", "erase=true", None), "needs RECLAIM"),
        (request("", "erase=true,release-snapshots=false", None), "contradicts"),
        (request("", "erase=true", Some(&reclaim)), "did not erase"),
    ] {
        assert!(refusal.unwrap_err().message.contains(words));
    }
}

#[test]
fn a_verdict_is_read_as_people_type_it() {
    for text in ["STATE_ERASED", " state-erased", "State Erased"] {
        assert_eq!(text.parse(), Ok(Verdict::StateErased));
    }
    assert!("gone".parse::<Verdict>().unwrap_err().message.contains("STATE_ERASED"));
}
