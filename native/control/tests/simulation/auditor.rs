//! Asks for an erasure's report, and holds its verdict against what the cluster really has.

use dredge_control::api::{
    BucketInfo, BucketReport, Erasure, ReportPage, ServerId, Totals, Verdict,
};
use dredge_control::records::{Operation, Plan, ZkState};
use dredge_control::rules::erasure::{Evidence, Unseen};
use dredge_core::Error;

use crate::client::{results, status};
use crate::fluss::BucketId;
use crate::world::{Env, Sabotage};

/// `is_up` has an entry for each server.
pub fn audit(env: &mut Env, is_up: &[bool]) -> Option<()> {
    let erasures = env.checks.operations.values().filter(|it| it.request.options.erases);
    let operation = env.random.choice(erasures.collect::<Vec<_>>())?.clone();
    let plan: Plan = env.storage.read(&operation.id, "plan").ok()?;
    let results = results(&operation.id, env)?;
    let mut buckets = Vec::new();
    for bucket in
        BucketInfo::page(&operation, &ZkState::default(), &plan, &results, 0..plan.total())
    {
        let id = (bucket.table_id, bucket.bucket);
        let found = evidence(&operation, &bucket, is_up, env);
        let report = BucketReport::new(&operation, bucket, found, env.now);
        check(report.verdict.verdict, &operation, id, env);
        buckets.push(report);
    }
    let weakest = buckets.iter().map(|it| it.verdict.verdict).min().unwrap_or_default();
    let total = ReportPage::new(&operation, status(&operation, env), 0, buckets, Totals::default());
    let is_weakest = total.verdict == weakest;
    env.checks.require(13, is_weakest, || format!("{} is not {weakest}", total.verdict));
    Some(())
}

fn check(verdict: Verdict, operation: &Operation, id: BucketId, env: &mut Env) {
    let copies = &env.fluss.buckets[&id].copies;
    let deleted_before = env.deleted_before[&(operation.id.clone(), id)];
    let (in_state, in_log) = copies.gone_below();
    let (holds, event) = match verdict {
        Verdict::NotProved => (true, "not proved"),
        Verdict::StateErased => (in_state >= deleted_before, "state erased"),
        Verdict::Erased => (in_state.min(in_log) >= deleted_before, "erased"),
    };
    env.checks.seen.extend((deleted_before > 0).then_some(event));
    env.checks.require(13, holds, || format!("{verdict} below {deleted_before}, with {copies:?}"));
}

fn evidence(operation: &Operation, status: &BucketInfo, is_up: &[bool], env: &mut Env) -> Evidence {
    let bucket = &env.fluss.buckets[&(status.table_id, status.bucket)];
    // The copies of a dropped table are not modelled, so they stay.
    let below = Erasure::to_prove(operation, status, false).map_or(0, |it| it.log_offset);
    let is_asked = |server| !env.is(Sabotage::AskOnlyTheLeader) || bucket.leader == Some(server);
    let answer = |(server, is_up): (ServerId, &bool)| {
        let epoch = (bucket.leader == Some(server)).then_some(bucket.epoch);
        let copies = bucket.copies.on_server(server, epoch, below);
        is_asked(server).then_some((server, is_up.then_some(copies).ok_or(Unseen::Down)))
    };
    let (state, segments) = bucket.copies.in_storage();
    let listed = if env.storage.is_down { Err(Error::unavailable("simulated")) } else { Ok(()) };
    Evidence {
        servers: (0..).zip(is_up).filter_map(answer).collect(),
        is_dropped: false,
        state: Some(listed.clone().map(|()| state)),
        segments: Some(listed.map(|()| segments)),
    }
}
