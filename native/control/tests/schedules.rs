//! When schedules run, what they choose, and what they do after each kind of end.

#![cfg(test)]

use std::collections::BTreeMap;

use dredge_control::api::{
    Arguments, BucketAnalysis, Expired, OperationId, Revision, ScheduleInfo, ScheduleStatus, Stop,
};
use dredge_control::records::{
    ActiveNode, AutoState, Backlog, BucketResult, Choice, Creator, Definition, End, Group,
    LeaderNode, Node, Operation, Outcome, Plan, Schedule, ServerRegistration, Txn, Write, ZkState,
};
use dredge_control::rules::schedule::{
    Addition, Change, Ending, Round, Task, add, check_name, find, next_task,
};
use dredge_control::rules::selection::Sighting;
use dredge_control::rules::servers::LiveServers;
use dredge_control::settings::{ServerSettings, Setting};
use dredge_core::envelope::decode;
use dredge_core::time::Moment;
use dredge_core::{Error, ErrorCode, Result};

const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;
const MB: u64 = 1 << 20;
/// 2030-01-31 00:00 UTC.
const MIDNIGHT: u64 = 1_896_048_000_000;

/// A cluster without faults, whose operations end as a test says.
#[derive(Default)]
struct Cluster {
    now: u64,
    zk: ZkState,
    built_in: Option<Definition>,
    older: AutoState,
    layout: Option<String>,
    buckets: Vec<BucketAnalysis>,
    backlogs: BTreeMap<OperationId, Backlog>,
    running: Option<(Operation, Plan)>,
    ids: u8,
}

impl Cluster {
    fn new(buckets: impl IntoIterator<Item = BucketAnalysis>) -> Self {
        let mut cluster =
            Self { now: MIDNIGHT, buckets: Vec::from_iter(buckets), ..Self::default() };
        let leader = LeaderNode { revision: Revision::CURRENT, ..LeaderNode::default() };
        cluster.commit(&Txn::default().put(Node::Leader, &leader, None));
        cluster
    }

    fn with(options: &str, buckets: u64) -> Self {
        let mut cluster = Self::new((0..buckets).map(|bucket| analysis(100, 50 + bucket)));
        cluster.add("mine", options).unwrap();
        cluster
    }

    fn configure(&mut self, pairs: &[(&str, &str)]) {
        let pairs = pairs.iter().map(|(name, value)| {
            (
                format!("dredge.auto.{name}"),
                Setting { text: value.to_string(), ..Setting::default() },
            )
        });
        self.built_in = ServerSettings::parse(&pairs.collect()).unwrap().auto.definition().unwrap();
    }

    fn add(&mut self, name: &str, options: &str) -> Result<bool> {
        let arguments = Arguments {
            database: Some("*".into()),
            options: Some(options.into()),
            ..Default::default()
        };
        let definition = Definition { request: arguments.request(None)?, auto: None };
        let new = Schedule::new(
            name,
            definition,
            Creator { name: "ada".into(), session: None },
            self.now,
        );
        let id = self.new_id();
        let Addition::Write(txn) = add(&self.zk, Some(0), &new, id)? else { return Ok(false) };
        self.commit(&txn);
        Ok(true)
    }

    /// The buckets of the operation that starts at this time, if one does.
    fn start(&mut self, time: u64) -> Option<Vec<u32>> {
        self.now = time;
        loop {
            let id = self.new_id();
            match next_task(&self.zk, self.built_in.as_ref(), Txn::default(), time)? {
                Task::Commit(txn) => self.commit(&txn),
                Task::Install(turn) => self.store(turn.install(self.older.clone(), id)),
                Task::Settle(_) => panic!("an operation has not ended"),
                Task::Start(turn) => {
                    let mut round =
                        Round::new(&turn, self.backlog(&turn.schedule), self.layout.clone());
                    let mut all = Plan::default();
                    all.add(Group::default(), (0..self.buckets.len() as u32).collect()).unwrap();
                    let plan = round.unfinished().cloned().unwrap_or(all);
                    for target in
                        plan.targets().filter(|_| round.needs_analysis()).collect::<Vec<_>>()
                    {
                        let analysis = Ok(self.buckets[target.bucket as usize]);
                        round.see(&Sighting { target, leader: None, analysis }, time);
                    }
                    let all = Choice { plan, ..Choice::default() };
                    self.store(
                        round.start(all, self.zk.active_node.as_ref(), id, time).unwrap().unwrap(),
                    );
                    if let Some((_, plan)) = &self.running {
                        return Some(plan.targets().map(|target| target.bucket).collect());
                    }
                }
            }
        }
    }

    /// The `outcomes` are those of the plan's first buckets.
    fn end(&mut self, stop: Option<Stop>, outcomes: &[Outcome]) {
        let (mut operation, plan) = self.running.take().unwrap();
        let result = |(index, outcome): (u32, &Outcome)| {
            (
                index,
                BucketResult {
                    server: Some(0),
                    ..BucketResult::bare(index, outcome.clone(), self.now)
                },
            )
        };
        let results: BTreeMap<u32, BucketResult> = (0..).zip(outcomes).map(result).collect();
        results.values().for_each(|result| operation.tally.add(result));
        operation.end = Some(End { time: self.now, stop });
        self.commit(&Txn::default().put(Node::Active, &ActiveNode::default(), Some(0)));
        let task = next_task(&self.zk, self.built_in.as_ref(), Txn::default(), self.now);
        let Some(Task::Settle(turn)) = task else { panic!("nothing is settled") };
        let (ending, id) = (Ending { operation, plan, results }, self.new_id());
        self.store(turn.settle(Some(ending), self.backlog(&turn.schedule), id, self.now));
    }

    fn succeed(&mut self) {
        self.end(
            None,
            &vec![Outcome::Succeeded; self.running.as_ref().unwrap().1.total() as usize],
        );
    }

    fn status(&self) -> ScheduleInfo {
        ScheduleInfo::new(self.zk.readable_schedules().next().unwrap().1, &self.zk, self.now)
    }

    fn operation(&self) -> &Operation {
        &self.running.as_ref().unwrap().0
    }

    fn backlog(&self, schedule: &Schedule) -> Option<Backlog> {
        let stored = schedule.state.backlog.as_ref();
        stored.map_or(Some(Backlog::default()), |id| self.backlogs.get(id).cloned())
    }

    fn store(&mut self, Change { id, backlog, plan, txn, .. }: Change) {
        self.backlogs.extend(backlog.map(|backlog| (id, backlog)));
        self.commit(&txn);
        self.running = plan.map(|plan| (self.zk.operation().unwrap().clone(), plan));
    }

    fn commit(&mut self, txn: &Txn) {
        for (node, write) in &txn.writes {
            match write {
                Write::Create { bytes } | Write::Set { bytes, .. } => {
                    self.zk.update(node, Some((bytes, 0)))
                }
                Write::Delete { .. } => self.zk.update(node, None),
                Write::Check { .. } => {}
            }
        }
    }

    fn new_id(&mut self) -> OperationId {
        self.ids = self.ids.wrapping_add(1);
        OperationId::new(self.now, &[self.ids; 10])
    }
}

fn analysis(megabytes: u64, freed: u64) -> BucketAnalysis {
    let mut analysis = BucketAnalysis { last_write: Some(0), ..BucketAnalysis::default() };
    analysis.lsm.stats.live_bytes = megabytes * MB;
    analysis.lsm.reclaim.bytes_freed = freed * MB;
    analysis
}

fn failed(code: ErrorCode) -> Outcome {
    Outcome::Failed(Error::new(code, "It broke."))
}

#[test]
fn a_nightly_round_keeps_to_the_calendar_and_missed_ones_do_not_pile_up() {
    let mut cluster = Cluster::with("every=1d,window=22:00-23:00 Europe/Berlin", 2);
    assert_eq!(cluster.start(MIDNIGHT + 21 * HOUR - 1), None);
    assert_eq!(
        cluster.status().waiting_reason.unwrap(),
        "Its window, 22:00-23:00 Europe/Berlin, is closed."
    );
    // Berlin's clocks go forward in the night after this one, to 2030-03-31.
    let saturday = MIDNIGHT + 58 * DAY;
    cluster.now = saturday;
    assert!(cluster.status().failing, "it has missed whole nights");
    assert_eq!(cluster.start(saturday + 22 * HOUR - 1), Some(vec![1, 0]), "the best gain first");
    assert_eq!(cluster.operation().request.options.stop_at, Some(Moment::At(saturday + 22 * HOUR)));
    cluster.succeed();
    assert_eq!(cluster.start(cluster.now), None);
    assert_eq!(cluster.status().next_start_time, Some(saturday + DAY + 20 * HOUR));
    assert_eq!((cluster.status().rounds, cluster.status().failing), (1, false));
}

#[test]
fn a_round_goes_on_after_its_window_and_after_a_person_but_not_after_its_timeout() {
    let mut cluster = Cluster::with("every=7d,window=00:00-02:00 UTC", 3);
    cluster.start(MIDNIGHT);
    cluster.end(Some(Stop::Deadline), &[Outcome::Succeeded]);
    cluster.now += 12 * HOUR;
    assert!(!cluster.status().failing);
    assert_eq!(cluster.start(MIDNIGHT + DAY), Some(vec![1, 0]));
    cluster.end(Some(Stop::Preempted), &[Outcome::Succeeded]);
    assert_eq!(cluster.start(cluster.now + 10_000), None);
    assert_eq!(cluster.status().waiting_reason.unwrap(), "A person's request goes first.");
    assert_eq!(cluster.start(cluster.now + 10_000), Some(vec![0]));

    let mut cluster = Cluster::with("every=1d,timeout=1h", 3);
    cluster.start(MIDNIGHT);
    cluster.now += HOUR;
    cluster.end(Some(Stop::Deadline), &[Outcome::Succeeded]);
    assert_eq!(cluster.status().next_start_time, Some(MIDNIGHT + DAY));
}

#[test]
fn a_cancel_puts_a_schedule_off_by_a_period() {
    for (options, wait) in
        [("every=6h", 6 * HOUR), ("", HOUR), ("window=00:00-09:00 UTC", 21 * HOUR)]
    {
        let mut cluster = Cluster::with(options, 1);
        cluster.start(MIDNIGHT);
        cluster.now += 3 * HOUR;
        cluster.end(Some(Stop::Requested), &[]);
        assert_eq!(cluster.status().next_start_time, Some(cluster.now + wait), "{options}");
    }
}

#[test]
fn a_bucket_that_keeps_failing_is_set_aside_after_longer_and_longer_waits() {
    for (code, waits) in [
        (ErrorCode::Interrupted, &[5, 20, 80, 320, 1280][..]),
        (ErrorCode::DamagedFile, &[5, 20][..]),
    ] {
        let mut cluster = Cluster::with("", 3);
        cluster.start(MIDNIGHT);
        cluster.end(None, &[failed(code), failed(ErrorCode::BucketDropped), Outcome::Succeeded]);
        for seconds in waits {
            let due = cluster.now + seconds * 1000;
            assert_eq!(cluster.start(due - 1), None);
            assert_eq!(cluster.start(due), Some(vec![0]));
            cluster.end(None, &[failed(code)]);
        }
        let status = cluster.status();
        assert_eq!((status.schedule_status, status.failing), (ScheduleStatus::Failed, true));
        assert_eq!(status.set_aside, [format!("bucket 0 of .: {code}.")]);
        assert_eq!(cluster.start(MIDNIGHT + 99 * DAY), None);
    }
}

#[test]
fn a_repeating_schedule_gives_such_a_bucket_one_try_in_each_round() {
    let mut cluster = Cluster::with("every=1d", 2);
    cluster.start(MIDNIGHT);
    cluster.end(None, &[failed(ErrorCode::DamagedFile), Outcome::Succeeded]);
    while cluster.start(cluster.now + HOUR).is_some() {
        cluster.end(None, &[failed(ErrorCode::DamagedFile)]);
    }
    assert_eq!(cluster.status().set_aside_buckets, 1);
    assert_eq!(cluster.start(MIDNIGHT + DAY), Some(vec![0, 1]), "after all others");
    cluster.succeed();
    assert!(!cluster.status().failing);
}

#[test]
fn a_timeout_that_allows_no_progress_ends_the_schedule() {
    let mut cluster = Cluster::with("timeout=1ms", 2);
    let tries = (0..99).take_while(|_| {
        cluster
            .start(cluster.now + HOUR)
            .inspect(|_| cluster.end(Some(Stop::Deadline), &[]))
            .is_some()
    });
    assert_eq!(tries.count(), 6);
    assert_eq!(cluster.status().schedule_status, ScheduleStatus::Failed);
}

#[test]
fn all_buckets_are_chosen_anew_if_the_layout_changes_or_the_backlog_is_lost() {
    let changes: [fn(&mut Cluster); 2] =
        [|it| it.layout = Some("other".into()), |it| it.backlogs.clear()];
    for change in changes {
        let mut cluster = Cluster::with("", 2);
        cluster.start(MIDNIGHT);
        cluster.end(Some(Stop::Deadline), &[Outcome::Succeeded]);
        change(&mut cluster);
        assert_eq!(cluster.start(MIDNIGHT), Some(vec![0, 1]));
        cluster.succeed();
        assert_eq!(cluster.status().schedule_status, ScheduleStatus::Done);
    }
}

#[test]
fn a_bucket_that_was_interrupted_goes_on_though_its_gain_has_gone() {
    let mut cluster = Cluster::with("every=1d,min-gain=20%", 3);
    assert_eq!(cluster.start(MIDNIGHT), Some(vec![2, 1, 0]));
    cluster.end(Some(Stop::Preempted), &[Outcome::Cancelled]);
    cluster.buckets[1..].fill(analysis(50, 0));
    assert_eq!(cluster.start(MIDNIGHT + HOUR), Some(vec![0, 2]));
    assert_eq!(cluster.operation().left_out.reasons().unwrap(), "1 below min-gain");
}

#[test]
fn a_schedule_without_every_keeps_the_buckets_that_it_chose() {
    let mut cluster = Cluster::with("idle-for=2h", 2);
    cluster.start(MIDNIGHT);
    cluster.end(Some(Stop::Preempted), &[]);
    cluster.buckets.iter_mut().for_each(|bucket| bucket.last_write = Some(MIDNIGHT));
    assert_eq!(cluster.start(MIDNIGHT + HOUR), Some(vec![1, 0]));
}

#[test]
fn a_round_with_nothing_to_try_leaves_the_last_error_in_sight() {
    let mut cluster = Cluster::with("every=1s", 1);
    cluster.start(MIDNIGHT);
    cluster.end(None, &[failed(ErrorCode::DamagedFile)]);
    assert_eq!(cluster.start(MIDNIGHT + 1000), None);
    assert!(cluster.status().last_result.unwrap().contains("DAMAGED_FILE"));
}

#[test]
fn schedules_take_turns() {
    const TURN: u64 = HOUR / 4;
    let mut cluster = Cluster::with("every=7d", 9);
    cluster.start(MIDNIGHT);
    let deadline_at = |cluster: &mut Cluster, time| {
        assert_eq!(cluster.start(time), None);
        cluster.zk.active().unwrap().0.deadline()
    };
    assert_eq!(deadline_at(&mut cluster, MIDNIGHT + HOUR), MIDNIGHT + DAY, "nobody waits");
    cluster.add("other", "").unwrap();
    assert_eq!(deadline_at(&mut cluster, MIDNIGHT + HOUR), MIDNIGHT + HOUR);
    for name in ["other", "mine", "other"] {
        cluster.end(Some(Stop::Deadline), &[Outcome::Succeeded]);
        let began = cluster.now;
        cluster.start(began);
        assert_eq!(cluster.operation().schedule.as_deref(), Some(name));
        assert_eq!(deadline_at(&mut cluster, began + TURN - 1), began + DAY);
        assert_eq!(deadline_at(&mut cluster, began + TURN), began + TURN);
    }
}

#[test]
fn a_name_has_one_definition_and_there_are_limits() {
    let mut cluster = Cluster::with("every=1d,window=22:00-06:00 Europe/Berlin", 1);
    assert_eq!(cluster.add("Mine", "WINDOW = 22:00 – 6:00 europe/berlin; every=24h"), Ok(false));
    assert!(cluster.add("mine", "every=2d").unwrap_err().message.contains("another definition"));
    assert!(find(&cluster.zk, "mien", |_| true).unwrap_err().message.contains("'mine'"));
    assert!(!find(&cluster.zk, "mien", |_| false).unwrap_err().message.contains("'mine'"));
    assert_eq!((0..99).take_while(|n| cluster.add(&n.to_string(), "").is_ok()).count(), 63);
    for name in [None, Some(" "), Some("a\nb"), Some("Dredge.Auto"), Some(&"a".repeat(129))] {
        assert!(check_name(name).is_err(), "{name:?}");
    }
}

#[test]
fn the_built_in_schedule_follows_its_settings() {
    let mut cluster = Cluster::new([analysis(100, 50)]);
    assert_eq!(cluster.start(MIDNIGHT), None);
    cluster.configure(&[
        ("interval", "1h"),
        ("window", "22:00 - 6:00 Europe/Berlin"),
        ("exclude", "*.tmp_*"),
    ]);
    assert_eq!(cluster.start(MIDNIGHT + 5 * HOUR), None);
    assert_eq!(cluster.status().table_name.unwrap(), "*.*, !*.tmp_*");
    assert_eq!(cluster.start(MIDNIGHT + 21 * HOUR), Some(vec![0]));
    let request = &cluster.operation().request;
    assert!(!request.has_selectors(), "older servers can read it");
    assert_eq!(request.options.stop_at, Some(Moment::At(MIDNIGHT + 29 * HOUR)));
    cluster.succeed();
    cluster.configure(&[]);
    assert_eq!((cluster.start(MIDNIGHT + DAY), cluster.zk.schedules.len()), (None, 0));
}

#[test]
fn the_built_in_schedule_takes_only_a_large_enough_gain() {
    let mut fragments = analysis(1, 0);
    (fragments.lsm.stats.files, fragments.lsm.tiny_files) = (100, 40);
    let mut cluster = Cluster::new([
        BucketAnalysis { snapshot_bytes: 100 * MB, ..analysis(10, 0) },
        analysis(100, 30),
        fragments,
        analysis(100, 29),
        analysis(1, 1),
        BucketAnalysis { has_unflushed_rows: true, ..analysis(100, 50) },
    ]);
    cluster.configure(&[("interval", "1h")]);
    assert_eq!(cluster.start(MIDNIGHT), Some(vec![0, 1, 2]));
}

#[test]
fn a_compacted_bucket_waits_for_a_write_or_for_more_rows_to_expire() {
    let mut cluster = Cluster::new((0..4).map(|bucket| analysis(100, 50 + bucket)));
    cluster.configure(&[("interval", "1h"), ("max-buckets", "3")]);
    assert_eq!(cluster.start(MIDNIGHT), Some(vec![3, 2, 1]));
    cluster.succeed();
    cluster.buckets[1].log_offset += 1;
    cluster.buckets[2].expired = Some(Expired { bytes: MB, latest: 9 });
    assert_eq!(cluster.start(MIDNIGHT + HOUR), Some(vec![0, 2, 1]));
    cluster.succeed();
    let files = cluster.backlogs.len();
    assert_eq!((cluster.start(MIDNIGHT + 2 * HOUR), cluster.backlogs.len()), (None, files));
    assert!(cluster.status().last_result.unwrap().contains("4 unchanged"));
}

#[test]
fn the_built_in_schedule_goes_on_from_an_older_coordinator() {
    let mut cluster = Cluster::new([]);
    cluster.older = decode("sample", include_bytes!("fixtures/format-1/auto.json")).unwrap();
    cluster.configure(&[("interval", "1h")]);
    assert_eq!(cluster.start(MIDNIGHT), None);
    let (_, Schedule { state, .. }, _) = cluster.zk.readable_schedules().next().unwrap();
    assert_eq!(state.round_time, Some(cluster.older.last_run));
    assert!(state.is_unsettled && cluster.status().operation_id == cluster.older.operation);
    assert_eq!(cluster.backlogs[state.backlog.as_ref().unwrap()].compacted.len(), 2);
}

#[test]
fn a_schedule_waits_for_servers_that_lack_dredge_or_are_too_old() {
    let at = |revision| {
        let (incarnation, layout) = Default::default();
        Some(ServerRegistration { incarnation, threads: 1, layout, revision: Revision(revision) })
    };
    let mut built_in = Cluster::new([]);
    built_in.configure(&[("interval", "1s")]);
    built_in.start(MIDNIGHT);
    for (cluster, oldest) in [(built_in, 1), (Cluster::with("", 1), 4)] {
        let task =
            next_task(&cluster.zk, cluster.built_in.as_ref(), Txn::default(), MIDNIGHT + 1000);
        let Some(Task::Start(turn)) = task else { panic!() };
        let can_run =
            |other| turn.check_servers(&LiveServers([(0, at(4)), (1, other)].into())).is_ok();
        assert_eq!([at(oldest), at(oldest - 1), None].map(can_run), [true, false, false]);
    }
}
