//! Wall-clock time, which servers compare with each other's.

use std::time::{SystemTime, UNIX_EPOCH};

use dredge_control::api::OperationId;
use dredge_core::time::Millis;
use dredge_core::units::millis;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, millis)
}

pub fn new_id() -> OperationId {
    let [_, _, _, _, _, _, random @ ..] = uuid::Uuid::new_v4().into_bytes();
    OperationId::new(now(), &random)
}
