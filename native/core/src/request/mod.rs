//! What an operator asks for, from the text that they typed.

mod options;
mod partition;
mod scope;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

pub use options::Options;
pub use partition::PartitionFilter;
pub use scope::Scope;

use crate::{Error, ErrorCode, Mode, Result, quoted};

/// Refused above this size, before any parsing.
const MAX_REQUEST_BYTES: usize = 64 * 1024;
pub const WIRE_VERSION: u32 = 1;

/// A message from a client. Clients pass text on as it was typed, so every rule lives here.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    Compact(Arguments),
    Get {
        id: Option<String>,
    },
    Cancel {
        id: Option<String>,
    },
    List,
    Buckets {
        id: Option<String>,
        #[serde(default)]
        offset: u32,
    },
}

impl Command {
    /// From JSON in URL-safe Base64, the form in which it rides inside one of Fluss's requests.
    pub fn parse(encoded: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        if encoded.len() * 3 / 4 > MAX_REQUEST_BYTES {
            return Err(Error::invalid("The request is larger than 64 KB. Shorten its arguments."));
        }
        let json = &URL_SAFE_NO_PAD.decode(encoded).map_err(unreadable)?;
        let Header { version } = serde_json::from_slice(json).map_err(unreadable)?;
        if version != WIRE_VERSION {
            return Err(Error::new(
                ErrorCode::UnknownFormat,
                format!(
                    "The request has version {version}, and this server reads version \
                     {WIRE_VERSION}. Upgrade Dredge on the servers."
                ),
            ));
        }
        serde_json::from_slice(json).map_err(unreadable)
    }
}

fn unreadable(cause: impl ToString) -> Error {
    Error::invalid(format!(
        "This server cannot read the request ({}). Use a client of the server's Dredge version, \
         or upgrade the server.",
        quoted(&cause.to_string())
    ))
}

/// The arguments of `compact`, as typed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Arguments {
    /// Made by the client, and the same in each of its retries.
    pub token: String,
    pub mode: Option<String>,
    pub database: Option<String>,
    pub table: Option<String>,
    pub partition: Option<String>,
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

    pub fn from_node_name(name: String) -> Self {
        Self(name)
    }

    pub fn node_name(&self) -> &str {
        &self.0
    }
}

impl Arguments {
    /// Checks all that needs no metadata. The scope's partition is still as typed.
    pub fn parse(&self) -> Result<(Request, RequestKey)> {
        let mode = match self.mode.as_deref().map(str::trim) {
            None | Some("") => Mode::default(),
            Some(text) => text.parse()?,
        };
        let scope = Scope::parse(
            self.database.as_deref(),
            self.table.as_deref(),
            self.partition.as_deref(),
        )?;
        let (options, request_id) = Options::parse(self.options.as_deref().unwrap_or(""))?;
        let key = RequestKey::new(request_id.unwrap_or(&self.token))?;
        Ok((Request { mode, scope, options }, key))
    }
}

/// Trims, and takes off one pair of quotes or back-quotes.
fn unquote(text: &str) -> &str {
    let text = text.trim();
    ['`', '\'', '"']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .map_or(text, str::trim)
}

/// Lists choices in a message, without letting a long list drown it.
pub fn some_of<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.len() {
        0 => "none".to_owned(),
        count if count > SHOWN => format!("{} and {} more", shown.join(", "), count - SHOWN),
        _ => shown.join(", "),
    }
}
