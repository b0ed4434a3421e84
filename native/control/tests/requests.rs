//! What people type, and what they are told when it cannot work.

#![cfg(test)]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dredge_control::api::{
    Arguments, Command, Options, PartitionFilter, RequestKey, Scope, format_option,
};
use dredge_control::rules::selection::{TableChoice, TableShape};
use dredge_core::units::{parse_duration, parse_rate_limit, parse_size};
use dredge_core::{ErrorCode, Mode, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.expect_err(words);
    assert_eq!(error.code, ErrorCode::InvalidArgument);
    assert!(error.message.contains(words), "{error} does not say: {words}");
}

fn filter(text: &str) -> Result<PartitionFilter> {
    PartitionFilter::parse(text, &["dt".to_owned(), "region".to_owned()])
}

fn command(json: &str) -> Result<Command> {
    Command::parse(&URL_SAFE_NO_PAD.encode(json))
}

#[test]
fn spellings_of_one_table_are_one_scope() {
    let orders = Scope::Table { database: "shop".into(), table: "orders".into(), partition: None };
    for (database, table) in [
        (None, "shop.orders"),
        (None, " shop . orders "),
        (None, "`shop`.`orders`"),
        (None, "`shop.orders`"),
        (Some("`shop`"), "orders"),
        (Some("shop"), "shop.orders"),
    ] {
        assert_eq!(Scope::parse(database, Some(table), None), Ok(orders.clone()), "{table}");
    }
    assert_eq!(Scope::parse(Some(" * "), None, None), Ok(Scope::Cluster));
    for (database, table) in [("*", None), ("shop", None), ("shop", Some("orders"))] {
        let starred = Scope::parse(Some(database), table.or(Some("*")), Some("*"));
        assert_eq!(starred.unwrap(), Scope::parse(Some(database), table, None).unwrap());
    }
}

#[test]
fn unclear_scopes_are_refused() {
    for (database, table, partition, words) in [
        (None, None, None, "No scope"),
        (None, Some("orders"), None, "has no database"),
        (Some("shop"), None, Some("2026-01-01$eu"), "cannot be read"),
        (Some("*"), Some("shop.orders"), None, "contradicts"),
        (Some("other"), Some("shop.orders"), None, "contradicts"),
        (None, Some("fluss.shop.orders"), None, "without the catalog"),
        (None, Some("*"), None, "No scope was given"),
        (Some("sh*"), None, None, "works in `table`"),
        (Some("shop"), Some(" "), None, "table is empty"),
        (None, Some("shop.orders"), Some(""), "partition is empty"),
        (Some("../.."), None, None, "not a Fluss name"),
        (None, Some("shop."), None, "not a Fluss name"),
    ] {
        assert_refused(Scope::parse(database, table, partition), words);
    }
}

#[test]
fn spellings_of_one_partition_are_one_filter() {
    for text in [
        "dt=d1,region=eu",
        " region = eu / dt = d1 ",
        "(`dt`='d1', `region`='eu')",
        "/dt=d1/region=eu/",
        "d1$eu",
    ] {
        assert_eq!(filter(text).unwrap().to_string(), "dt=d1,region=eu", "{text}");
    }
}

#[test]
fn leading_keys_match_whole_values() {
    let [keys, partitions] = [["dt", "region"], ["d1$eu", "d10$eu"]].map(|it| it.map(String::from));
    let table = TableShape {
        database: "a",
        name: "b",
        partition_keys: &keys,
        partitions: &partitions,
        time_zone: None,
    };
    let chosen = table.choose(&Scope::parse(None, Some("a.b"), Some("d1")).unwrap(), 0);
    assert_eq!(chosen, Ok(TableChoice::Partitions { chosen: vec![&partitions[0]], left_out: 0 }));
}

#[test]
fn a_partition_never_widens() {
    for (text, words) in [
        ("day=d1", "Its keys are 'dt', 'region'"),
        ("dt=d1,dt=d2", "repeated"),
        ("dt=", "cannot be read"),
        ("dt=d1,eu", "cannot be read"),
        ("``", "cannot be read"),
        ("a$b$c", "cannot be read"),
        ("d1,eu", "partition 'd1,eu' cannot be read"),
    ] {
        assert_refused(filter(text), words);
    }
    assert_refused(PartitionFilter::parse("dt=d1", &[]), "not partitioned");
}

#[test]
fn sizes_and_durations_read_as_people_write_them() {
    for text in ["50mb", "50 MB", "50m", "50MiB", "52428800", "50mb/s", "50 MB / s"] {
        assert_eq!(parse_rate_limit("rate", text), Ok(Some(50 << 20)), "{text}");
    }
    assert_eq!(parse_rate_limit("rate", " Unlimited "), Ok(None));
    assert_eq!(parse_size("size", "1.5GiB"), Ok(3 << 29));
    for text in ["90m", "90 min", "1h30m", "1h 30 minutes", "1.5H", "5400s"] {
        assert_eq!(parse_duration("timeout", text).unwrap().as_secs(), 5400, "{text}");
    }
    for text in
        ["", "0", "0mb", "-1mb", "mb", "5xb", "1.2.3mb", "1gb 1mb", "1e9", "99999999tb", "5mb/h"]
    {
        assert_refused(
            parse_rate_limit("rate", text),
            "rate must be a rate above zero, such as 50mb",
        );
    }
    for text in ["", "4", "0s", "-4h", "4 weeks", "h"] {
        assert_refused(parse_duration("timeout", text), "such as 4h");
    }
}

#[test]
fn bad_options_are_named() {
    for (text, words) in [
        ("rat=1mb", "Did you mean 'rate'?"),
        ("colour=red", "The options are rate, "),
        ("rate=1mb,RATE=2mb", "repeated"),
        ("rate", "not a name=value pair"),
        ("rate=1,5mb", "a point in decimal numbers"),
        ("compression=zstd", "servers' settings"),
        ("kv.rocksdb.use-bloom-filter=true", "servers' settings"),
        ("timeout=31d", "30d at most"),
        ("stop_al=06:00 UTC", "Did you mean 'stop-at'?"),
        ("stop-at=06:00", "has no time zone. Write it as 06:00 Europe/Berlin"),
        ("stop-at=2030-01-31 06:00", "has no time zone"),
        ("stop-at=06:00 Mars/Olympus", "unknown time zone"),
        ("stop-at=25:00 UTC", "is not a time"),
        ("stop-at=2030-02-30T06:00Z", "is not a time"),
        ("stop-at=tomorrow", "is not a time"),
        ("release-snapshots=yes", "true or false"),
    ] {
        assert_refused(Options::parse(text), words);
    }
}

/// 2030-01-31 05:00 UTC.
const FIVE: u64 = 1_896_066_000_000;
const HOUR: u64 = 3_600_000;

#[test]
fn times_read_as_people_write_them() {
    let stop_at = |text: &str, now| {
        let options = Options::parse(&format!("stop-at={text}")).unwrap().0;
        assert_eq!(Options::parse(&options.to_string()).unwrap().0, options, "{text}");
        options.stop_at.unwrap().seen_from(now)
    };
    for text in [
        "2030-01-31T05:00:00Z",
        "2030-01-31T06:00+01:00",
        "2030-01-31 00:00 -0500",
        "2030-01-31 06:00 Europe/Berlin",
        "2030-01-31T06:00:00.000+01:00[Europe/Berlin]",
        "6:00 europe/berlin",
        "05:00 UTC",
        "10:30+05:30",
    ] {
        assert_eq!(stop_at(text, FIVE - 7 * HOUR), FIVE, "{text}");
    }
    assert_eq!(stop_at("05:00 UTC", FIVE), FIVE + 24 * HOUR);
    // Berlin's clocks go forward in the night to 2030-03-31.
    let day_before = FIVE + 58 * 24 * HOUR;
    assert_eq!(stop_at("06:00 Europe/Berlin", day_before), day_before + 23 * HOUR);
}

#[test]
fn only_the_rate_can_be_changed() {
    assert_eq!(Options::parse_change(" RATE = 1 kb/s"), Ok(Some(1024)));
    assert_eq!(Options::parse_change("rate=Unlimited"), Ok(None));
    assert_refused(Options::parse_change("rat=1kb"), "Did you mean 'rate'?");
    for text in ["", "timeout=1h", "rate=1kb,disk-budget=1gb"] {
        assert_refused(Options::parse_change(text), "Only the rate can change");
    }
}

#[test]
fn a_continuation_takes_the_earlier_mode_and_scope_and_no_other() {
    let given = |mode: Option<&str>, database: Option<&str>| Arguments {
        mode: mode.map(str::to_owned),
        database: database.map(str::to_owned),
        ..Arguments::default()
    };
    let earlier = given(Some("migrate"), Some("shop")).request(None).unwrap();
    let continues =
        |mode, database| given(mode, database).request(Some(&earlier))?.check_continues(&earlier);
    assert_eq!((continues(None, None), continues(Some("migrate"), Some("shop"))), (Ok(()), Ok(())));
    assert_refused(continues(Some("reclaim"), None), "continue names a MIGRATE of database 'shop'");
    assert_refused(continues(None, Some("*")), "Leave out the mode and the scope");
}

#[test]
fn requests_are_identical_after_defaults_whatever_their_request_id() {
    let arguments = |mode: Option<&str>, options: &str| Arguments {
        token: "token".to_owned(),
        mode: mode.map(str::to_owned),
        database: Some("shop".to_owned()),
        options: Some(options.to_owned()),
        ..Arguments::default()
    };
    let parse = |arguments: Arguments| Ok((arguments.request(None)?, arguments.key()?));
    let (plain, token) = parse(arguments(None, "")).unwrap();
    let spelt_out = " Disk_Budget = 1024mb ; TIMEOUT=24h, request-id=Nightly/1,";
    let (same, key) = parse(arguments(Some(" reclaim"), spelt_out)).unwrap();
    assert_eq!((&plain, plain.mode), (&same, Mode::Reclaim));
    assert_eq!((token.node_name(), key.node_name()), ("token", "Nightly%2F1"));
    assert_ne!(plain, parse(arguments(None, "rate=1mb")).unwrap().0);
    assert_refused(parse(arguments(Some("full"), "")), "Use OPTIMIZE, RECLAIM or MIGRATE");
    assert_refused(parse(arguments(None, "request-id=")), "request-id must have");
}

#[test]
fn a_key_can_hold_any_character() {
    let keys = ["größe, a=b", "größe", "x/y"].map(str::to_owned);
    for text in ["größe, a=b=1,größe=2,x/y=3", "x/y = 3 / `größe, a=b` = 1, 'größe'=2", "1$2$3"]
    {
        let filter = PartitionFilter::parse(text, &keys).unwrap();
        assert_eq!(filter.to_string(), "`größe, a=b`=1,größe=2,`x/y`=3", "{text}");
        assert_eq!(PartitionFilter::parse(&filter.to_string(), &keys), Ok(filter));
    }
}

#[test]
fn a_request_id_can_hold_separators() {
    let request_id = |text: &str| Ok(Options::parse(text)?.1.map(str::to_owned));
    for name in ["night 1, retry", "a;b=c", "bob's, \"own\"", "it's"] {
        let text = format!("{},rate=1mb", format_option("request-id", name).unwrap());
        assert_eq!(request_id(&text), Ok(Some(name.to_owned())));
    }
    assert_eq!(request_id("request-id='tis,stop-at='06:00 UTC'"), Ok(Some("'tis".to_owned())));
    assert_refused(request_id("request-id=night 1, retry"), "in quotes");
    assert!(!request_id("request-id=night 1, retry").unwrap_err().message.contains("decimal"));
    assert_refused(request_id("rate=1,5mb"), "with a point");
}

#[test]
fn only_the_same_request_repeats_one() {
    let request = |mode: &str, partition: Option<&str>, options: &str| {
        let [mode, table, options] = [mode, "shop.events", options].map(|text| Some(text.into()));
        let partition = partition.map(str::to_owned);
        Arguments { mode, table, partition, options, ..Arguments::default() }.request(None).unwrap()
    };
    let accepted = request("reclaim", Some("dt=d1,region=eu"), "");
    for spelling in ["region=eu/dt=d1", "d1$eu"] {
        assert!(request("RECLAIM", Some(spelling), "timeout=24h").repeats(&accepted));
    }
    for other in [
        request("migrate", Some("d1$eu"), ""),
        request("reclaim", Some("day=d1,region=eu"), ""),
        request("reclaim", Some("dt=d1"), ""),
        request("reclaim", None, ""),
        request("reclaim", Some("d1$eu"), "release-snapshots=true"),
    ] {
        assert!(!other.repeats(&accepted), "{other:?}");
    }
}

#[test]
fn the_wire_refuses_what_it_does_not_know() {
    assert_eq!(command(r#"{"version":1,"command":"list","later":1}"#), Ok(Command::List));
    assert_refused(command(r#"{"version":1,"command":"explode"}"#), "upgrade the server");
    let compact = |more| command(&format!(r#"{{"version":1,"command":"compact",{more}}}"#));
    assert_refused(compact(r#""database":"shop","exclude":"shop.audit""#), "argument exclude");
    for half in [r#""table":"\ud83d""#, r#""options":"a\ude00b""#, r#""mode":"\ud83d\u0041""#] {
        assert_refused(compact(half), "half of a surrogate pair");
    }
    assert_refused(Command::parse("not/base64"), "cannot read the request");
    assert_eq!(command(r#"{"version":2}"#).unwrap_err().code, ErrorCode::UnknownFormat);

    for sent in [Command::Hello, Command::Compact(Arguments::default())] {
        assert_eq!(Command::parse(sent.encode().strip_prefix("$dredge:").unwrap()), Ok(sent));
    }
    assert_refused(command(r#"{"version":1,"command":"hello"}"#), "wrongly marked");

    let list = r#"{"version":1,"command":"list"}"#;
    let padded = |bytes: usize| list.to_owned() + &" ".repeat(bytes - list.len());
    assert_eq!(command(&padded(64 * 1024)), Ok(Command::List));
    assert_refused(command(&padded(64 * 1024 + 1)), "larger than 64 KB");
}

/// Text that is mostly made of what the parsers look for.
fn typed() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        "[=<>!,;/.$*()`'\" \n-]",
        "rate|timeout|stop-at=|[0-9:+]{1,6}|UTC|request-id|dt|region|shop|[0-9]{1,20}|mb|h",
        any::<char>().prop_map(String::from),
    ];
    proptest::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_-%".contains(c))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_safe_names_or_a_one_line_error(a in typed(), b in typed()) {
        let parse = |database| Scope::parse(database, Some(&b), None);
        let errors = [
            parse(Some(&a)).or_else(|_| parse(None)).map(|scope| {
                for name in scope.tables().included {
                    assert!(is_plain(&(name.database + &name.table).replace('*', "")));
                }
            }),
            RequestKey::new(&a).map(|key| assert!(is_plain(key.node_name()))),
            filter(&a).map(drop),
            Scope::parse(Some("*"), None, Some(&a)).map(drop),
            Options::parse(&a).map(drop),
            Command::parse(&a).map(drop),
            command(&a).map(drop),
        ];
        for error in errors.into_iter().filter_map(Result::err) {
            prop_assert!(!error.message.contains(char::is_control), "{error}");
        }
    }

    #[test]
    fn options_read_back_as_they_are_shown(
        rate in proptest::option::of(1..1u64 << 50),
        disk_budget in 1..1u64 << 50,
        timeout_ms in 1..2_000_000_000u64,
    ) {
        let options = Options { rate, disk_budget, timeout_ms, ..Options::default() };
        prop_assert_eq!(Options::parse(&options.to_string()).unwrap().0, options);
    }
}
