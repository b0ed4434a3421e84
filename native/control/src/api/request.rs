//! What an operator asks for, from the text that they typed.

use dredge_core::{Error, Mode, Result, quoted};
use serde::{Deserialize, Serialize};

use super::{Call, OperationId, Options, PartitionFilter, Scope};

/// The arguments of `compact`, as typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arguments {
    /// Made by the client, and the same in each of its retries.
    #[serde(default)]
    pub token: String,
    /// `'reclaim'` (the default), `'optimize'` or `'migrate'`, in any letter case.
    pub mode: Option<String>,
    /// A database, or `'*'` for the whole cluster.
    pub database: Option<String>,
    /// `'shop.orders'`, or a list such as `'shop.*, crm.customers, !shop.audit'`. With `database`,
    /// the names need none. `'*'` alone is the same as leaving it out.
    pub table: Option<String>,
    /// Conditions such as `'dt < 2026-12-19, region = eu'`, or `'*'` for all. See
    /// [Choosing buckets](selectors.md).
    pub partition: Option<String>,
    /// `'rate=50mb,timeout=4h'`. See [Options](#options).
    pub options: Option<String>,
}

/// A request after defaults. Equal requests are the "identical" ones that share an operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub mode: Mode,
    pub scope: Scope,
    pub options: Options,
}

/// Names a submission, so that sending it twice starts one operation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestKey(String);

impl RequestKey {
    const MAX_BYTES: usize = 128;

    pub fn new(request_id: &str) -> Result<Self> {
        if request_id.is_empty() || request_id.len() > Self::MAX_BYTES {
            return Err(Error::invalid(format!(
                "request-id must have 1 to {} bytes, but is {}.",
                Self::MAX_BYTES,
                quoted(request_id)
            )));
        }
        // The key becomes a node name, so nothing in it may mean something to a path.
        let escape = |byte: u8| match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        Ok(Self(request_id.bytes().map(escape).collect()))
    }

    pub(crate) fn from_node_name(name: String) -> Self {
        Self(name)
    }

    pub fn node_name(&self) -> &str {
        &self.0
    }
}

impl Arguments {
    /// The operation that the options say to continue.
    pub fn continues(&self) -> Result<Option<OperationId>> {
        Ok(self.parse_options()?.0.continues)
    }

    /// `None` if none was given.
    pub fn mode(&self) -> Result<Option<Mode>> {
        self.mode.as_deref().filter(|text| !text.trim().is_empty()).map(str::parse).transpose()
    }

    /// Checks all that needs no metadata. The scope's partition is still as typed. A continuation
    /// takes from the `earlier` request the mode and the scope that it does not give itself, and
    /// whether it erases.
    pub fn request(&self, earlier: Option<&Request>) -> Result<Request> {
        let mode = self.mode()?.or(earlier.map(|earlier| earlier.mode)).unwrap_or_default();
        let names = [&self.database, &self.table, &self.partition].map(Option::as_deref);
        let scope = match (earlier, names) {
            (Some(earlier), [None, None, None]) => earlier.scope.clone(),
            (_, [database, table, partition]) => Scope::parse(database, table, partition)?,
        };
        let mut options = self.parse_options()?.0;
        if earlier.is_some_and(|earlier| earlier.options.erases) {
            options.erases = true;
            options.releases_snapshots = true;
        } else if options.erases && earlier.is_some() {
            return Err(Error::invalid(
                "continue names an operation that did not erase. Leave out continue, and give the \
                 scope to erase.",
            ));
        }
        if options.erases && mode != Mode::Reclaim {
            return Err(Error::invalid(format!(
                "erase needs RECLAIM, since {mode} can leave deleted rows. Leave out the mode."
            )));
        }
        let filter = &options.filter;
        if options.erases && (filter.looks_inside() || !filter.servers.is_empty()) {
            return Err(Error::invalid(
                "erase must take every bucket that can hold a deleted row. Leave out idle-for, \
                 min-gain and server.",
            ));
        }
        Ok(Request { mode, scope, options })
    }

    pub fn check_fit(&self, call: Call) -> Result<()> {
        Options::check_fit(self.options.as_deref().unwrap_or(""), call)
    }

    pub fn key(&self) -> Result<RequestKey> {
        RequestKey::new(self.parse_options()?.1.unwrap_or(&self.token))
    }

    fn parse_options(&self) -> Result<(Options, Option<&str>)> {
        Options::parse(self.options.as_deref().unwrap_or(""))
    }
}

impl Request {
    /// Whether this request, with its partition as typed, says the same as one that was accepted.
    /// It needs no metadata, so it also holds once the table is dropped.
    pub fn repeats(&self, accepted: &Self) -> bool {
        let (typed, canonical) = (self.scope.partition(), accepted.scope.partition());
        let is_same_partition = match typed.zip(canonical) {
            Some((typed, canonical)) => PartitionFilter::canonicalizes_to(typed, canonical),
            None => typed == canonical,
        };
        (self.mode, &self.options) == (accepted.mode, &accepted.options)
            && self.scope.tables() == accepted.scope.tables()
            && is_same_partition
    }

    /// Whether its record has what servers before revision 4 cannot read, or would drop.
    pub fn has_selectors(&self) -> bool {
        matches!(self.scope, Scope::Tables { .. }) || !self.options.filter.is_empty()
    }

    /// Both scopes must be in their one spelling.
    pub fn check_continues(&self, earlier: &Self) -> Result<()> {
        if (self.mode, &self.scope) == (earlier.mode, &earlier.scope) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "continue names a {} of {}, but the request is a {} of {}. Leave out the mode and the \
             scope: they come from that operation.",
            earlier.mode, earlier.scope, self.mode, self.scope
        )))
    }
}
