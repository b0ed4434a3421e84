//! Dredge 0.1.0 takes a later feature for a typing error, and cannot say that an upgrade would
//! help. So the command says it.

use dredge_core::{Error, ErrorCode};
use serde_json::Value;

use super::rows::ServerInfoRow;
use super::views;

/// Later servers give their revision with each error.
pub fn may_explain(reply: &str, refusal: &Error) -> bool {
    matches!(refusal.code, ErrorCode::InvalidArgument | ErrorCode::ScopeNotFound)
        && serde_json::from_str::<Value>(reply).is_ok_and(|reply| reply["revision"].is_null())
}

pub fn explain(mut refusal: Error, servers: &Value) -> Error {
    let old = (views::items(servers, "servers").map(ServerInfoRow))
        .filter(|server| server.dredge_version() == Some("0.1.0"))
        .map(|server| server.server_id().map(|id| format!("server {id}")))
        .map(|name| name.unwrap_or_else(|| "the coordinator".into()))
        .collect::<Vec<_>>()
        .join(", ");
    if !old.is_empty() {
        refusal.message += &format!(
            " Erasing, selectors, schedules and the status page need a newer Dredge on {old}."
        );
    }
    refusal
}
