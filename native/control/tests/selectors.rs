//! Which tables, partitions and buckets a selector chooses, and what it refuses.

#![cfg(test)]

use dredge_control::api::{
    Advice, Arguments, BucketAnalysis, Call, Expired, Grouping, LeftOutReason, Options, Scope,
    TablePattern,
};
use dredge_control::records::{Choice, Group, Target};
use dredge_control::rules::inspection::ClusterInspection;
use dredge_control::rules::selection::{
    BucketJudge, Sighting, TableChoice, TableShape, check_names,
};
use dredge_core::{Error, Mode, Result};

const HOUR: u64 = 3_600_000;
/// 2026-12-19 23:30 UTC.
const NOW: u64 = 1_797_723_000_000;

fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.expect_err(words);
    assert!(error.message.contains(words), "{error} does not say: {words}");
}

fn tables(database: Option<&str>, text: &str) -> Result<Scope> {
    Scope::parse(database, Some(text), None)
}

/// Of a table with the keys `dt` and `a,b=!*`, whose partitions are separated by spaces.
fn choose(
    table: &str,
    condition: &str,
    partitions: &str,
    time_zone: Option<&str>,
) -> Result<String> {
    let partitions: Vec<String> = partitions.split_whitespace().map(str::to_owned).collect();
    let partition_keys = &["dt", "a,b=!*"].map(str::to_owned);
    let shape =
        TableShape { database: "d", name: "t", partition_keys, partitions: &partitions, time_zone };
    Ok(match shape.choose(&Scope::parse(None, Some(table), Some(condition))?, NOW)? {
        TableChoice::Partitions { chosen, .. } => {
            Vec::from_iter(chosen.into_iter().cloned()).join(" ")
        }
        other => format!("{other:?}"),
    })
}

#[test]
fn spellings_of_one_list_are_one_scope_and_the_simplest() {
    let list = tables(None, "shop.*, !shop.audit").unwrap();
    for (database, text) in [
        (None, "! `shop`.`audit`,shop.*,shop.*"),
        (Some("shop"), "!audit"),
        (Some("shop"), "*, !shop.audit"),
    ] {
        assert_eq!(tables(database, text).as_ref(), Ok(&list), "{text}");
    }
    assert_eq!(list.names(), ("shop".to_owned(), Some("shop.*, !shop.audit".to_owned())));
    assert_eq!(tables(Some("*"), "!a.b"), tables(None, "*, !a.b"));
    assert_eq!(tables(Some("a"), "!*.tmp_*"), tables(Some("a"), "!tmp_*"));
    assert_eq!(tables(None, "*.*"), Ok(Scope::Cluster));
    assert_eq!(tables(None, "shop.*"), Scope::parse(Some("shop"), None, None));
    assert_eq!(tables(None, "a.b, a.b"), tables(Some("a"), "b"));
}

#[test]
fn an_unclear_list_is_refused() {
    for (text, words) in [
        ("!shop.audit", "only excludes"),
        ("shop.a,,shop.b", "empty item"),
        ("shop.a shop.b", "with commas"),
        ("shop.a, b", "has no database"),
        ("shop.*, !", "has no database"),
        ("shop.`*`", "outside quotes"),
        ("shop.`a,b`", "'a,b' is not a Fluss name"),
        ("shop.a?", "not a Fluss name"),
        (&"shop.a,".repeat(600), "can have 4096"),
    ] {
        assert_refused(tables(None, text), words);
    }
}

#[test]
fn a_list_needs_a_right_on_all_that_it_could_match() {
    let resources = tables(None, "a.b, c.d*, e*.f, !x.y").unwrap().resources();
    let names: Vec<_> =
        resources.iter().map(|it| (it.database.as_deref(), it.table.as_deref())).collect();
    assert_eq!(names, [(Some("a"), Some("b")), (Some("c"), None), (None, None)]);
}

#[test]
fn a_name_that_matches_nothing_is_refused_with_the_nearest_that_the_caller_may_see() {
    let existing = ["audit", "orders", "orders2"].map(|name| TablePattern::new("shop", name));
    let check =
        |text| check_names(&tables(None, text)?.tables(), &existing, &|it| it.table != "orders2");
    assert_eq!(check("shop.o*, shop.audit, !shop.orders2, !*.tmp_*"), Ok(()));
    assert_refused(check("shop.Orders"), "The nearest: 'shop.orders', 'shop.audit'.");
    assert_refused(check("shop.audit, shop.x*"), "'shop.x*' matches no table");
    assert_refused(check("shop.*, !shop.audti"), "The nearest: 'shop.audit'");
}

#[test]
fn values_compare_as_dates_as_numbers_or_as_text() {
    let days = "20261211 20261212 20261218 20261219";
    let hours = "2026121823 2026121900 2026121917 2026121923";
    for (condition, partitions, chosen) in [
        ("dt < 10", "9 10 100 -3 9_5", "9 -3 9_5"),
        ("dt >= 2, dt <= 10", "1 2 10 11", "2 10"),
        ("dt = 1", "01 2", "01"),
        ("dt = 1", "01 1", "1"),
        ("dt <> 1", "01 1", "01"),
        ("dt < 500", "7 20261219", "7"),
        ("dt < 10000", "2025 2026", "2025 2026"),
        ("dt < 2005", "2001 2010 20011", "2001"),
        ("dt < 20261201", "2026-11-01 2026-12-19 0 1 2", "2026-11-01"),
        ("dt != 20261219", "2026-11-01 2026-12-19 0", "2026-11-01 0"),
        ("dt > 202611", "20261101 20261219 99991231", "20261219"),
        ("dt < 20261201", "202611 202612 999912", "202611"),
        ("dt >= 2026-10", "2026-09 2026-11 2026-51", "2026-11 2026-51"),
        ("dt != 21-12-2026", "19-12-2026", "19-12-2026"),
        ("dt older than 1 week", days, "20261211"),
        ("dt older than 2 months", "20261018 20261019", "20261018"),
        ("dt > eu", "asia eu us", "us"),
        ("dt = today", "today 20261219", "today"),
        ("dt < 2026-12-18", days, "20261211 20261212"),
        ("dt <= 2026.12.18, dt > '2026-12-11'", days, "20261212 20261218"),
        ("dt >= 20261209", "2026-12-8 2026-12-9 2026-12-10", "2026-12-9 2026-12-10"),
        ("dt != 2026-12-19", "20261218 20261219 unknown", "20261218 unknown"),
        ("dt < 2026-12-19", "20261218 0x unknown", "20261218"),
        ("dt <= 20261219", hours, hours),
        ("dt = 2026-12-19", hours, "2026121900 2026121917 2026121923"),
        ("dt = 2026-12", days, ""),
        (
            "dt < 2026-12-19",
            "2026-12-18-23-59-59_999 2026-12-19-00-00-00_000",
            "2026-12-18-23-59-59_999",
        ),
        ("dt OLDER THAN 7 days", days, "20261211"),
        ("dt <= Today - 7d", days, "20261211 20261212"),
        ("dt older than 7 days", "", ""),
        ("dt = yesterday", days, "20261218"),
        ("dt older than 6h", hours, "2026121823 2026121900"),
        ("dt < today", "202611 202612", "202611"),
        ("dt != today", "20263 20264", "20263"),
        ("dt < today", "2025 2026", "2025"),
        ("`a,b=!*` != x, dt = 1", "1$x 1$y 2$y", "1$y"),
    ] {
        for table in ["d.t", "d.*"] {
            assert_eq!(
                choose(table, condition, partitions, None).as_deref(),
                Ok(chosen),
                "{condition}"
            );
        }
    }
    assert_eq!(choose("d.t", "dt < today", days, Some("Asia/Tokyo")).as_deref(), Ok(days));
}

#[test]
fn what_could_be_compared_wrongly_is_refused() {
    for (condition, partitions, words) in [
        ("dt < 19.12.2026", "2026-12-18", "'19.12.2026' is none"),
        ("dt != 19122026", "20261218", "is none"),
        ("dt < 261219", "20261218", "is none"),
        ("dt < 2026-02-30", "202601", "is none"),
        ("dt older than 7", "20261218", "is none"),
        ("dt < 2026/12/19", "20261218", "Write a date as 2026-12-19"),
        ("dt < 2026-12-19", "18-12-2026", "cannot be compared"),
        ("dt < 19-12-2026", "18-12-2026", "cannot be compared"),
        ("dt < today", "18122026", "cannot be compared"),
        ("dt != 19.12.2026", "19-12-2026", "cannot be compared"),
        ("dt != 20261219", "19-12-2026", "cannot be compared"),
        ("dt < today", "2026-11 2026-51", "'2026-51' is no date"),
        ("dt < 20261201", "261101 261219", "cannot be compared"),
        ("dt != 12-2026", "2026-11 2026-12", "is none"),
        ("dt = 01.01.2026", "2026-01-01", "is none"),
        ("dt < 19122026", "20261101 20261219 99991231", "is none"),
        ("dt != eu or us", "eu", "a condition of its own"),
        ("dt != EU", "eu", "case-sensitive"),
        ("dt != today", "eu", "cannot be compared"),
        ("dt != a AND b = 1", "a", "cannot be read"),
        ("dt != a*", "a", "cannot be read"),
        ("DT < 1", "1", "Its keys are 'dt'"),
    ] {
        assert_refused(choose("d.t", condition, partitions, None), words);
        assert_refused(choose("d.*", condition, partitions, None), words);
    }
}

#[test]
fn a_table_without_the_key_is_left_out_unless_it_is_named() {
    assert_eq!(choose("d.*", "day < 1", "1", None).unwrap(), "LeftOut(NoPartitionKey)");
    assert_eq!(choose("d.*, !d.t*", "dt < 1", "1", None).unwrap(), "LeftOut(Excluded)");
    assert_refused(choose("d.*, d.t", "day < 1", "1", None), "'d.t' has no partition key 'day'");
}

#[test]
fn each_option_reads_back_and_fits_only_its_calls() {
    let text =
        "idle-for=90m,min-gain=12.5%,bucket=1 3,server=0,every=1d,window=22:00-00:00 Asia/Tokyo";
    let typed = "Idle_For=1h30m; min-gain=12.5 %,bucket='3, 1',server=Tablet-0,every=24h,\
                 window=22:00-24:00 asia/tokyo";
    assert!(Options::parse(typed).unwrap().0.to_string().ends_with(text));
    for (text, words) in [
        ("min-gain=20", "with its unit"),
        ("min-gain=0.2", "such as 20%"),
        ("min-gain=120%", "up to 100%"),
        ("bucket=-1", "must be an id"),
        ("bucket=", "must be an id"),
        ("bucket=tablet-1", "must be an id"),
        ("server=tablet-x", "but is 'tablet-x'"),
        ("by=day", "table, partition, bucket or server"),
        ("every=1ms", "1s to 365d"),
        ("window=22:00-06:00", "no time zone"),
    ] {
        assert_refused(Options::parse(text), words);
    }
    assert_refused(Options::check_fit("every=1d", Call::Compact), "schedule_compaction");
    assert_refused(Options::check_fit("by=table", Call::Compact), "for inspecting");
    assert_refused(Options::check_fit("stop-at=6:00 UTC", Call::Schedule), "a window");
    assert_refused(Options::check_fit("erase=true", Call::Schedule), "not for a schedule");
    assert_refused(arguments("erase=true,min-gain=1%").request(None), "every bucket");
}

fn arguments(options: &str) -> Arguments {
    Arguments { database: Some("*".into()), options: Some(options.into()), ..Arguments::default() }
}

/// Of 100 bytes, in the partition `bucket / 2` and on the server `bucket % 2`.
fn sighting(bucket: u32, freed: u64) -> Sighting {
    let mut analysis = BucketAnalysis {
        last_write: Some(NOW - HOUR),
        expired: Some(Expired::default()),
        ..Default::default()
    };
    analysis.lsm.stats.live_bytes = 100;
    (analysis.lsm.reclaim.bytes_freed, analysis.lsm.reclaim.bytes_new) = (freed, 100 - freed);
    let group = Group { partition: Some((bucket / 2).to_string()), ..Group::default() };
    Sighting {
        target: Target { index: bucket, group, bucket },
        leader: Some(bucket % 2),
        analysis: Ok(analysis),
    }
}

#[test]
fn gain_and_idleness_judge_each_bucket() {
    let judge = |options, sighting| {
        Options::parse(options).unwrap().0.filter.judge(&sighting, Mode::Reclaim, NOW)
    };
    assert_eq!(judge("min-gain=20%,idle-for=1h", sighting(0, 20)), None);
    assert_eq!(judge("min-gain=20%", sighting(0, 19)), Some(LeftOutReason::SmallGain));
    assert_eq!(judge("min-gain=21b", sighting(0, 20)), Some(LeftOutReason::SmallGain));
    assert_eq!(judge("idle-for=61min", sighting(0, 20)), Some(LeftOutReason::NotIdle));
    let of_older_server = Sighting { analysis: Ok(BucketAnalysis::default()), ..sighting(0, 0) };
    assert_eq!(judge("idle-for=1s", of_older_server), Some(LeftOutReason::Unseen));
}

#[test]
fn no_bucket_is_a_success_only_if_all_were_seen() {
    let request = arguments("min-gain=20%").request(None).unwrap();
    let narrow = |sightings: [Sighting; 2]| {
        let (mut judge, mut choice) = (BucketJudge::new(&request), Choice::default());
        for sighting in sightings {
            judge.see(&sighting, NOW);
            choice.plan.push(sighting.target, None);
        }
        judge.narrow(&mut choice).map(|()| (choice.plan.total(), choice.left_out.total()))
    };
    let unseen =
        || Sighting { analysis: Err(Error::unavailable("It has no leader.")), ..sighting(1, 0) };
    assert_eq!(narrow([sighting(0, 0), sighting(1, 0)]), Ok((0, 2)));
    assert_eq!(narrow([sighting(0, 50), unseen()]), Ok((1, 1)));
    assert_refused(narrow([sighting(0, 0), unseen()]), "It has no leader.");
}

#[test]
fn the_advice_weighs_what_is_written_against_what_is_freed() {
    let rows = |grouping| {
        let mut inspection = ClusterInspection::new(grouping, None);
        [50, 10, 1, 1]
            .into_iter()
            .zip(0..)
            .for_each(|(freed, bucket)| inspection.add(sighting(bucket, freed)));
        let rows = inspection.ranked(None).unwrap().into_iter();
        Vec::from_iter(
            rows.map(|row| (row.advice.is_some(), row.buckets, row.worthwhile_bytes_freed)),
        )
    };
    assert_eq!(rows(Grouping::Table), [(false, 4, 50)]);
    assert_eq!(rows(Grouping::Partition), [(true, 2, 50), (false, 2, 0)]);
    assert_eq!(rows(Grouping::Server), [(true, 2, 50), (false, 2, 0)]);
    assert_eq!(rows(Grouping::Bucket)[..2], [(true, 1, 50), (false, 1, 0)]);
}

#[test]
fn an_expired_share_that_is_unknown_in_one_bucket_is_not_called_none() {
    let row = |shares: &[Option<u64>]| {
        let mut inspection = ClusterInspection::default();
        for share in shares {
            let mut sighting = sighting(0, share.unwrap_or(0));
            sighting.analysis.as_mut().unwrap().expired =
                share.map(|bytes| Expired { bytes, latest: 1 });
            inspection.add(sighting);
        }
        let row = inspection.ranked(None).unwrap().remove(0);
        (row.expired_share, row.advice)
    };
    assert_eq!(row(&[Some(0)]), (Some(0.0), None));
    assert_eq!(row(&[Some(0), Some(50)]), (Some(0.25), Some(Advice::Run(Mode::Reclaim))));
    assert_eq!(row(&[Some(0), None]), (None, Some(Advice::Unknown)));
    assert_eq!(row(&[Some(50), None]), (None, Some(Advice::Run(Mode::Reclaim))));
}
