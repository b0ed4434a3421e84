//! Who has sent a request, and what they may do.

use dredge_control::api::{OperationId, Scope};
use dredge_control::records::{Node, Operation};
use dredge_core::{Error, ErrorCode, Result, quoted};

use crate::context::ServerContext;
use crate::fluss::{Caller, Right};
use crate::zookeeper::ZkConnection;

/// One request in flight.
pub struct Service<'a> {
    pub zookeeper: ZkConnection,
    pub context: &'a ServerContext,
    pub caller: &'a dyn Caller,
}

impl Service<'_> {
    pub(super) async fn operation(&self, id: &OperationId) -> Result<Operation> {
        let stored = self.zookeeper.read(&Node::Operation(id.clone())).await?;
        stored.ok_or_else(|| OperationId::unknown(&id.to_string()))?.value
    }

    pub(super) async fn permitted(&self, right: Right, id: Option<String>) -> Result<Operation> {
        let id = OperationId::parse(&id.ok_or_else(|| {
            Error::invalid("No operation id was given. Take one from list_compactions.")
        })?)?;
        let operation = self.operation(&id).await?;
        self.require(right, &operation.request.scope).map(|()| operation)
    }

    pub(super) fn may(&self, right: Right, scope: &Scope) -> Result<bool> {
        scope.is_allowed(|resource| self.caller.may(right, resource))
    }

    /// The refusal does not repeat the scope: it may be one that the caller cannot see.
    pub(super) fn require(&self, right: Right, scope: &Scope) -> Result<()> {
        if self.may(right, scope)? {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::NotAuthorized,
            format!(
                "Principal {} needs {right} on the whole scope: its tables, its database or the \
                 cluster. Ask an administrator to grant it.",
                self.caller_name()
            ),
        ))
    }

    pub(super) fn caller_name(&self) -> String {
        quoted(self.caller.principal())
    }
}
