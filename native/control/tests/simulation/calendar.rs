//! Schedules on a virtual calendar, and their checkers. These know Berlin's clocks by themselves.

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::{Arguments, OperationId, ScheduleStatus};
use dredge_control::records::{Creator, Definition, Node, Outcome, Schedule};
use dredge_control::rules::schedule::{Addition, add, removal};
use dredge_core::time::Millis;

use crate::client::results;
use crate::fluss::{BucketId, id_of};
use crate::world::Env;

pub const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;
/// At 01:00 UTC on 2030-03-31 and 2030-10-27, Berlin's clocks go forward and back.
pub const CLOCK_CHANGES: [Millis; 2] = [1_901_149_200_000, 1_919_293_200_000];
/// In minutes. Some reach across midnight, or begin or end in the hour that is skipped or repeated.
const WINDOWS: [(u64, u64); 5] = [(1320, 360), (60, 150), (150, 180), (180, 60), (0, 1380)];

#[derive(Default)]
pub struct Calendar {
    definitions: BTreeMap<String, Defined>,
    /// The schedule of each operation.
    operations: BTreeMap<OperationId, String>,
}

#[derive(Default)]
struct Defined {
    window: Option<(u64, u64)>,
    every: Option<u64>,
    /// The buckets at its creation, and the id above which snapshots came later.
    buckets: Vec<BucketId>,
    last_id: i64,
    rounds: u64,
    round_time: Option<Millis>,
    operations_in_round: Vec<OperationId>,
}

/// What Berlin's clocks show, in milliseconds since 1970.
fn wall_clock(time: Millis) -> u64 {
    let is_summer = (CLOCK_CHANGES[0]..CLOCK_CHANGES[1]).contains(&time);
    time + if is_summer { 2 * HOUR } else { HOUR }
}

impl Defined {
    /// The day on which the window opened. Clocks that go back close no window that they opened.
    fn open_since(&self, time: Millis) -> Option<u64> {
        let (opens, closes) = self.window?;
        let is_repeated = (CLOCK_CHANGES[1]..CLOCK_CHANGES[1] + HOUR).contains(&time);
        let clock = wall_clock(if is_repeated { CLOCK_CHANGES[1] - 1 } else { time });
        let since = clock - opens * 60_000;
        (since % DAY < (closes + 1440 - opens) % 1440 * 60_000).then_some(since / DAY)
    }
}

pub fn add_schedule(env: &mut Env) {
    let window =
        Some(WINDOWS[env.random.usize(..WINDOWS.len())]).filter(|_| env.random.u8(..4) > 0);
    let every = [None, None, Some(DAY), Some(2 * DAY), Some(HOUR)][env.random.usize(..5)];
    let clock = |minutes: u64| format!("{}:{:02}", minutes / 60, minutes % 60);
    let options = [
        window.map(|(opens, closes)| {
            format!("window={}-{} Europe/Berlin", clock(opens), clock(closes))
        }),
        every.map(|ms| format!("every={ms}ms")),
        env.random.bool().then(|| "timeout=1500ms".to_owned()),
        env.random.bool().then(|| "idle-for=1s".to_owned()),
    ];
    let options = Some(options.into_iter().flatten().collect::<Vec<_>>().join(","));
    let arguments = Arguments { database: Some("*".into()), options, ..Arguments::default() };
    let definition = Definition { request: arguments.request(None).unwrap(), auto: None };
    let last_id = env.fluss.new_id();
    let name = format!("s{last_id}");
    let new =
        Schedule::new(&name, definition, Creator { name: "ada".into(), session: None }, env.now);
    let buckets = env.fluss.plan().targets().map(|target| id_of(&target)).collect();
    env.calendar
        .definitions
        .insert(name, Defined { window, every, buckets, last_id, ..Defined::default() });
    let folder_version = env.zookeeper.nodes.get(&Node::Schedules).map(|entry| entry.version);
    let zk = env.zookeeper.state();
    let Ok(Addition::Write(txn)) = add(&zk, folder_version, &new, env.new_id()) else { panic!() };
    assert!(env.commit(None, &txn));
}

pub fn drop_schedules(env: &mut Env, is_dropped: impl Fn(&Schedule) -> bool) {
    for (id, stored) in env.zookeeper.state().schedules {
        let schedule = stored.value.as_ref().unwrap();
        if is_dropped(schedule) {
            assert!(env.commit(None, &removal(&env.zookeeper.state(), &id, &stored)));
            let zk = env.zookeeper.state();
            let own = zk
                .active()
                .filter(|(it, _)| env.calendar.operations.get(&it.id) == Some(&schedule.name));
            env.checks.seen.extend(own.map(|_| "dropped while running"));
            let is_stopped = own.is_none_or(|(active, _)| active.stop.is_some());
            env.checks
                .require(16, is_stopped, || "a dropped schedule's operation goes on".to_owned());
        }
    }
}

pub fn work_starts(operation: &OperationId, env: &mut Env) {
    let Some(name) = env.calendar.operations.get(operation) else { return };
    let defined = &env.calendar.definitions[name];
    let is_inside = defined.window.is_none() || defined.open_since(env.now).is_some();
    let minute = wall_clock(env.now) % DAY / 60_000;
    env.checks.require(14, is_inside, || {
        format!("work starts at minute {minute}, outside {:?}", defined.window)
    });
    env.checks.seen.extend(defined.window.map(|_| "work in a window"));
}

pub fn schedule_written(Schedule { name, state, .. }: Schedule, env: &mut Env) {
    let mut defined = env.calendar.definitions.remove(&name).unwrap();
    if (state.rounds, state.round_time) != (defined.rounds, defined.round_time) {
        let began = state.round_time.unwrap();
        let is_due = |before: Millis| match (defined.every, defined.open_since(before)) {
            (None, _) => false,
            (Some(every), Some(day)) if every >= DAY => {
                defined.open_since(began) >= Some(day + every / DAY)
            }
            (Some(every), _) => began >= before + every,
        };
        let is_next = state.rounds == defined.rounds + 1 && defined.round_time.is_none_or(is_due);
        env.checks.require(15, is_next, || format!("round {} of {name} is not due", state.rounds));
        env.checks.seen.extend(defined.round_time.map(|_| "second round"));
        (defined.rounds, defined.round_time) = (state.rounds, state.round_time);
        defined.operations_in_round.clear();
    }
    if let Some((id, _)) =
        state.operation.filter(|(id, _)| !env.calendar.operations.contains_key(id))
    {
        let done: BTreeSet<_> =
            defined.operations_in_round.iter().flat_map(|it| succeeded(it, env)).collect();
        let is_fresh = buckets_of(&id, env).all(|(_, bucket)| !done.contains(&bucket));
        env.checks.require(15, is_fresh, || format!("{name} does a bucket twice in one round"));
        env.checks.seen.extend(defined.operations_in_round.first().map(|_| "round goes on"));
        defined.operations_in_round.push(id.clone());
        env.calendar.operations.insert(id, name.clone());
    }
    env.checks.seen.extend((state.set_aside > 0).then_some("set aside"));
    env.calendar.definitions.insert(name, defined);
}

pub fn have_ended(env: &Env) -> bool {
    let has_ended = |status| matches!(status, ScheduleStatus::Done | ScheduleStatus::Failed);
    env.zookeeper.state().readable_schedules().all(|(_, schedule, _)| has_ended(schedule.status()))
}

/// Fluss must hold a final snapshot of each bucket that was not set aside.
pub fn check_ends(env: &mut Env) {
    let have_ended = have_ended(env);
    env.checks.require(16, have_ended, || "a one-off schedule never ends".to_owned());
    for (_, schedule, _) in env.zookeeper.state().readable_schedules() {
        let defined = &env.calendar.definitions[&schedule.name];
        let is_undone = |id: &&BucketId| {
            let bucket = &env.fluss.buckets[id];
            let is_done =
                bucket.snapshots.iter().any(|(id, is_final)| *is_final && *id > defined.last_id);
            !(is_done || bucket.is_never_written || env.fluss.is_dropped(**id))
        };
        let undone = defined.buckets.iter().filter(is_undone).count();
        let is_true = undone <= schedule.state.set_aside as usize;
        env.checks.require(16, is_true, || format!("{undone} buckets are not done: {schedule:?}"));
        env.checks
            .seen
            .extend((schedule.status() == ScheduleStatus::Done).then_some("schedule done"));
    }
}

fn buckets_of(id: &OperationId, env: &Env) -> impl Iterator<Item = (u32, BucketId)> + use<> {
    let plan: dredge_control::records::Plan = env.storage.read(id, "plan").unwrap();
    plan.targets().map(|target| (target.index, id_of(&target))).collect::<Vec<_>>().into_iter()
}

fn succeeded(id: &OperationId, env: &Env) -> Vec<BucketId> {
    let results = results(id, env).unwrap();
    let has_succeeded =
        |index| results.get(&index).is_some_and(|it| it.outcome == Outcome::Succeeded);
    buckets_of(id, env)
        .filter(|(index, _)| has_succeeded(*index))
        .map(|(_, bucket)| bucket)
        .collect()
}
