//! What the background service of revisions 1 to 3 remembers. The built-in schedule starts from it.

use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::api::{BucketId, OperationId};
use crate::unknown::{UnknownFields, keep_unknown_fields};

/// What outlives a coordinator. It is written together with the claim of the run that it names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct AutoState {
    pub last_run: Millis,
    /// The latest automatic operation.
    pub operation: Option<OperationId>,
    /// Whether `tried` has yet to learn how that operation ended.
    pub is_unsettled: bool,
    /// Buckets that were picked, each with its candidate's `stamp` at that time. Oldest first.
    pub(crate) tried: Vec<(BucketId, i64)>,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(AutoState);
