//! When the background service runs, and what it picks.

#![cfg(test)]

use std::collections::BTreeMap;

use dredge_control::api::{Advice, BucketAnalysis, Expired, Revision, Stop};
use dredge_control::records::{
    AutoState, BucketResult, End, Group, Outcome, Plan, ServerRegistration, Target,
};
use dredge_control::rules::auto::AutoSettings;
use dredge_control::rules::inspection::ClusterInspection;
use dredge_control::rules::servers::LiveServers;
use dredge_control::settings::{ServerSettings, Setting};
use dredge_core::envelope::decode;
use dredge_core::time::Moment;
use dredge_core::{Error, ErrorCode, Mode};

const HOUR: u64 = 3_600_000;
const MB: u64 = 1 << 20;
/// 2030-01-31 00:00 UTC.
const MIDNIGHT: u64 = 1_896_048_000_000;

fn settings(pairs: &[(&str, &str)]) -> AutoSettings {
    let pairs = pairs.iter().map(|(name, value)| {
        (format!("dredge.auto.{name}"), Setting { text: value.to_string(), ..Setting::default() })
    });
    ServerSettings::parse(&pairs.collect()).unwrap().auto
}

fn target(table: &str, bucket: u32) -> Target {
    let (database, table) =
        table.split_once('.').map(|(d, t)| (d.to_owned(), t.to_owned())).unwrap();
    Target {
        index: bucket,
        group: Group { database, table, table_id: 1, ..Group::default() },
        bucket,
    }
}

fn analysis(bytes: u64, freed: u64) -> BucketAnalysis {
    let mut analysis = BucketAnalysis::default();
    (analysis.lsm.stats.live_bytes, analysis.lsm.reclaim.bytes_freed) = (bytes, freed);
    analysis
}

#[test]
fn it_is_off_by_default_and_then_keeps_its_interval() {
    let mut memory = AutoState::default();
    assert_eq!(settings(&[]).due(&memory, None, MIDNIGHT), None);
    let hourly = settings(&[("interval", "1h")]);
    assert!(hourly.due(&memory, None, MIDNIGHT).is_some());
    memory.last_run = MIDNIGHT;
    assert_eq!(hourly.due(&memory, None, MIDNIGHT + HOUR - 1), None);
    assert!(hourly.due(&memory, None, MIDNIGHT + HOUR).is_some());

    let gave_way = End { time: MIDNIGHT + HOUR, stop: Some(Stop::Preempted) };
    assert_eq!(hourly.due(&memory, Some(&gave_way), MIDNIGHT + HOUR + 30_000), None);
    assert!(hourly.due(&memory, Some(&gave_way), MIDNIGHT + HOUR + 60_000).is_some());

    let cancelled = End { stop: Some(Stop::Requested), ..gave_way };
    assert_eq!(hourly.due(&memory, Some(&cancelled), MIDNIGHT + 2 * HOUR - 1), None);
}

#[test]
fn a_run_starts_and_stops_inside_the_window() {
    let nightly = settings(&[("interval", "1h"), ("window", "22:00 - 6:00 Europe/Berlin")]);
    let stop_at = |hour| {
        Some(nightly.due(&AutoState::default(), None, MIDNIGHT + hour * HOUR)?.options.stop_at)
    };
    let closing = |hour| Some(Some(Moment::At(MIDNIGHT + hour * HOUR)));
    assert_eq!([4, 5, 20, 21].map(stop_at), [closing(5), None, None, closing(29)]);
}

#[test]
fn exclusion_wins_over_inclusion() {
    let some = settings(&[("include", "shop.*, *.events"), ("exclude", "*.tmp_*")]);
    let covers = |name| some.covers(&target(name, 0).group);
    assert_eq!(
        ["shop.orders", "web.events", "shop.tmp_1", "shops.orders"].map(covers),
        [true, true, false, false]
    );
}

#[test]
fn only_a_large_enough_gain_is_worth_a_run() {
    let is_picked = |analysis| settings(&[]).candidate(target("a.b", 0), &analysis).is_some();
    assert!(is_picked(analysis(100 * MB, 30 * MB)));
    assert!(!is_picked(analysis(100 * MB, 29 * MB)) && !is_picked(analysis(MB, MB)));
    assert!(is_picked(BucketAnalysis { snapshot_bytes: 100 * MB, ..analysis(10 * MB, 0) }));

    assert!(!is_picked(BucketAnalysis { has_unflushed_rows: true, ..analysis(100 * MB, 50 * MB) }));

    let mut fragments = analysis(MB, 0);
    (fragments.lsm.stats.files, fragments.lsm.tiny_files) = (100, 40);
    assert!(is_picked(fragments));
}

#[test]
fn a_bucket_that_had_its_try_waits_for_a_change() {
    let choose = |memory: &mut AutoState, log_offset, limit| {
        let seen = |bucket| BucketAnalysis {
            log_offset,
            ..analysis(100 * MB, (50 + u64::from(bucket)) * MB)
        };
        let candidates = (0..6)
            .filter_map(|bucket| settings(&[]).candidate(target("a.b", bucket), &seen(bucket)));
        memory.choose(candidates.collect(), &Plan::default(), limit)
    };
    let buckets = |plan: &Plan| plan.targets().map(|target| target.bucket).collect::<Vec<_>>();
    let mut memory = AutoState::default();
    let first = choose(&mut memory, 7, 5);
    assert_eq!(buckets(&first), [5, 4, 3, 2, 1]);

    let failed = |code| Outcome::Failed(Error::new(code, ""));
    let outcomes = [
        Outcome::Succeeded,
        failed(ErrorCode::DamagedFile),
        failed(ErrorCode::Interrupted),
        Outcome::Cancelled,
        failed(ErrorCode::ServerFailing),
    ];
    let results = (0..).zip(outcomes).map(|(index, outcome)| {
        (
            index,
            BucketResult {
                server: (index < 4).then_some(0),
                ..BucketResult::bare(index, outcome, 0)
            },
        )
    });
    memory.settle(&first, &results.collect());

    assert_eq!(buckets(&choose(&mut memory.clone(), 8, 9)), [3, 2, 1, 0, 5, 4]);
    assert_eq!(buckets(&choose(&mut memory, 7, 9)), [3, 2, 1, 0]);
    assert_eq!(choose(&mut memory, 7, 9).total(), 0);
}

#[test]
fn it_waits_for_servers_that_lack_dredge_or_are_too_old() {
    let old: ServerRegistration =
        decode("sample", include_bytes!("fixtures/format-1/presence.json")).unwrap();
    let new = ServerRegistration { revision: Revision::CURRENT, ..old.clone() };
    let is_understood = |other| {
        LiveServers(BTreeMap::from([(0, Some(new.clone())), (1, other)]))
            .all_understand(Revision::AUTOMATIC_OPERATIONS)
    };
    assert_eq!([Some(new.clone()), Some(old), None].map(is_understood), [true, false, false]);
}

fn with_expired(bytes: u64, latest: i64) -> BucketAnalysis {
    let expired = Some(Expired { bytes, latest });
    BucketAnalysis { expired, has_unflushed_rows: true, ..analysis(100 * MB, bytes) }
}

#[test]
fn a_bucket_that_nobody_writes_is_tried_again_only_when_more_rows_have_expired() {
    let (settings, mut memory) = (settings(&[]), AutoState::default());
    let mut chosen = |analysis| {
        let candidates = Vec::from_iter(settings.candidate(target("d.t", 0), &analysis));
        memory.choose(candidates, &Plan::default(), 10).total()
    };
    assert_eq!(chosen(with_expired(20 * MB, 1000)), 0);
    assert_eq!(chosen(with_expired(40 * MB, 2000)), 1);
    assert_eq!(chosen(with_expired(40 * MB, 2000)), 0);
    assert_eq!(chosen(with_expired(40 * MB, 3000)), 1);
}

#[test]
fn an_expired_share_that_is_unknown_in_one_bucket_is_not_called_none() {
    let row = |analyses: &[BucketAnalysis]| {
        let mut inspection = ClusterInspection::default();
        analyses.iter().for_each(|analysis| inspection.add(&target("d.t", 0), Ok(*analysis)));
        let row = inspection.ranked(None).remove(0);
        (row.expired_share, row.advice)
    };
    let (none, half) = (with_expired(0, 0), with_expired(50 * MB, 1));
    let unknown = BucketAnalysis { expired: None, ..none };
    assert_eq!(row(&[none]), (Some(0.0), None));
    assert_eq!(row(&[none, half]), (Some(0.25), Some(Advice::Run(Mode::Reclaim))));
    assert_eq!(row(&[none, unknown]), (None, Some(Advice::Unknown)));
    assert_eq!(row(&[half, unknown]), (None, Some(Advice::Run(Mode::Reclaim))));
}
