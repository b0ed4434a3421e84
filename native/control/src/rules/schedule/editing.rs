//! Adding and dropping a schedule. Any server does it, for the request that it got.

use dredge_core::{Error, ErrorCode, Result, quoted};

use super::BUILT_IN_NAME;
use crate::api::{OperationId, Stop, nearest};
use crate::records::{Node, Schedule, ScheduleId, Stored, Txn, ZkState};
use crate::rules::admission::stop;

/// Without the built-in one.
const MAX_SCHEDULES: usize = 64;
const MAX_NAME_BYTES: usize = 128;

pub enum Addition<'a> {
    /// With the same definition.
    Exists(&'a Schedule),
    Write(Txn),
}

/// Gives it without the spaces around it.
pub fn check_name(name: Option<&str>) -> Result<&str> {
    let name = name.unwrap_or("").trim();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(Error::invalid(format!(
            "A schedule's name must be one line of 1 to {MAX_NAME_BYTES} bytes, but is {}.",
            quoted(name)
        )));
    }
    if name.eq_ignore_ascii_case(BUILT_IN_NAME) {
        return Err(Error::invalid(
            "The schedule dredge.auto is built in. The CoordinatorServer's dredge.auto.* settings \
             define it. Without dredge.auto.interval, it goes.",
        ));
    }
    Ok(name)
}

/// In any letter case. One that cannot be read goes by the name of its node.
fn named<'a>(zk: &'a ZkState, name: &str) -> Option<(&'a ScheduleId, &'a Stored<Schedule>)> {
    zk.schedules.iter().find(|(id, stored)| match &stored.value {
        Ok(schedule) => schedule.name.to_lowercase() == name.to_lowercase(),
        Err(_) => id.to_string() == name,
    })
}

/// Only the names that the caller `may_see` are offered in place of a wrong one.
pub fn find<'a>(
    zk: &'a ZkState,
    name: &str,
    may_see: impl Fn(&Schedule) -> bool,
) -> Result<(&'a ScheduleId, &'a Stored<Schedule>)> {
    named(zk, name).ok_or_else(|| {
        let seen = zk.readable_schedules().filter(|(_, schedule, _)| may_see(schedule));
        let offer = nearest(name, seen.map(|(_, schedule, _)| schedule.name.clone()).collect());
        let message = format!("No schedule has the name {}.{offer}", quoted(name));
        Error::new(ErrorCode::OperationNotFound, message)
    })
}

/// `folder_version` must have been read before the schedules in `zk`.
pub fn add<'a>(
    zk: &'a ZkState,
    folder_version: Option<i32>,
    new: &Schedule,
    id: OperationId,
) -> Result<Addition<'a>> {
    let added = zk.schedules.keys().filter(|id| **id != ScheduleId::BuiltIn).count();
    match named(zk, &new.name).map(|(_, stored)| &stored.value) {
        Some(Ok(old)) if new.definition.request.repeats(&old.definition.request) => {
            Ok(Addition::Exists(old))
        }
        Some(_) => Err(Error::invalid(format!(
            "The schedule {} exists with another definition. Drop it first, or choose another \
             name.",
            quoted(&new.name)
        ))),
        None if added >= MAX_SCHEDULES => Err(Error::invalid(format!(
            "A cluster can have {MAX_SCHEDULES} schedules. Drop one that has ended, or join some \
             with a list of tables."
        ))),
        None => {
            Ok(Addition::Write((Txn::default().put(Node::Schedules, &(), folder_version)).put(
                Node::Schedule(ScheduleId::Added(id)),
                new,
                None,
            )))
        }
    }
}

/// It also cancels the schedule's operation. The active node must have been read last.
pub fn removal(zk: &ZkState, id: &ScheduleId, stored: &Stored<Schedule>) -> Txn {
    let txn = Txn::default().delete(Node::Schedule(id.clone()), stored.version);
    let own = stored.value.as_ref().ok().and_then(|schedule| schedule.state.operation.as_ref());
    match zk.active().zip(zk.active_node.as_ref()).zip(own) {
        Some((((active, _), node), (own, _))) if active.id == *own && active.stop.is_none() => {
            txn.then(stop(node, active, Stop::Requested))
        }
        _ => txn,
    }
}
