//! Requests and replies as they ride inside Fluss's protocol: the request is the name of a database
//! that cannot exist, and the reply is that database's comment.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Arguments, BucketId, Revision, ServerId, Totals};
use crate::unknown::UnknownFields;

/// Refused above this size, before any parsing.
const MAX_REQUEST_BYTES: usize = 64 * 1024;
const WIRE_VERSION: u32 = 1;
const REQUEST_PREFIX: &str = "$dredge:";
/// Begins a request that asks no further server. These have threads of their own, so that two
/// servers never wait for each other.
const PEER_MARK: &str = ".";

/// Clients pass text on as it was typed, so every rule lives on the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    Compact(Arguments),
    Inspect(Arguments),
    Servers,
    List,
    Get {
        id: Option<String>,
    },
    Buckets {
        id: Option<String>,
        #[serde(default)]
        offset: u32,
    },
    Report {
        id: Option<String>,
        #[serde(default)]
        offset: u32,
        /// As the page before gave them.
        totals: Option<Totals>,
    },
    Cancel {
        id: Option<String>,
        #[serde(default)]
        abandon: bool,
    },
    Pause {
        id: Option<String>,
    },
    Resume {
        id: Option<String>,
    },
    Set {
        id: Option<String>,
        options: Option<String>,
    },
    Schedule {
        name: Option<String>,
        mode: Option<String>,
        database: Option<String>,
        table: Option<String>,
        partition: Option<String>,
        options: Option<String>,
    },
    Schedules,
    DropSchedule {
        name: Option<String>,
    },
    Overview,

    // From one server to another. Clients get the commands above these.
    Hello,
    #[serde(rename = "survey")]
    Analyze {
        buckets: Vec<BucketId>,
        disk_budget: u64,
        #[serde(rename = "patience_ms")]
        timeout_ms: u64,
    },
    /// Lets Fluss take its next periodic snapshot of these buckets, even if they are idle.
    RequestSnapshots {
        buckets: Vec<BucketId>,
    },
    /// Of all buckets.
    FindUnusedFolders,
    /// Each bucket with the offset below which its changelog counts as old, if it was erased.
    FindCopies {
        buckets: Vec<(BucketId, Option<i64>)>,
    },
    /// Names the slot of an erased bucket. The server reads all else from ZooKeeper.
    ClearCopies {
        server: ServerId,
        lane: u32,
    },
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Command {
    /// `encoded` is what follows the prefix: JSON in URL-safe Base64.
    pub fn parse(encoded: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct VersionHeader {
            version: u32,
        }
        if encoded.len() * 3 / 4 > MAX_REQUEST_BYTES {
            return Err(Error::invalid("The request is larger than 64 KB. Shorten its arguments."));
        }
        let base64 = encoded.strip_prefix(PEER_MARK).unwrap_or(encoded);
        let json = &URL_SAFE_NO_PAD.decode(base64).map_err(unreadable)?;
        let VersionHeader { version } = serde_json::from_slice(json).map_err(unreadable)?;
        if version != WIRE_VERSION {
            return Err(Error::new(
                ErrorCode::UnknownFormat,
                format!(
                    "The request has version {version}, and this server reads version \
                     {WIRE_VERSION}. Upgrade Dredge on the servers."
                ),
            ));
        }
        // It is JSON, as its header was read. Only its strings have not been looked at yet.
        let sent: Value = serde_json::from_slice(json).map_err(|cause| {
            if cause.to_string().contains("escape") { not_unicode() } else { unreadable(cause) }
        })?;
        let command = Self::deserialize(&sent).map_err(unreadable)?;
        command.check_nothing_ignored(&sent)?;
        if command.is_for_peer() != encoded.starts_with(PEER_MARK) {
            return Err(unreadable("it is wrongly marked"));
        }
        Ok(command)
    }

    /// The name of the database to ask Fluss about.
    pub fn encode(&self) -> String {
        let json = serde_json::to_vec(&Versioned { version: WIRE_VERSION, content: self });
        let mark = if self.is_for_peer() { PEER_MARK } else { "" };
        format!("{REQUEST_PREFIX}{mark}{}", URL_SAFE_NO_PAD.encode(json.unwrap_or_default()))
    }

    /// An argument that was ignored could widen the scope.
    fn check_nothing_ignored(&self, sent: &Value) -> Result<()> {
        if !matches!(self, Self::Compact(_) | Self::Inspect(_) | Self::Schedule { .. }) {
            return Ok(());
        }
        let known = json!(Versioned { version: WIRE_VERSION, content: self });
        match UnknownFields::between(sent, &known).names().next() {
            Some(name) => Err(unreadable(format!("it has the unknown argument {name}"))),
            None => Ok(()),
        }
    }

    fn is_for_peer(&self) -> bool {
        matches!(
            self,
            Self::Hello
                | Self::Analyze { .. }
                | Self::RequestSnapshots { .. }
                | Self::FindUnusedFolders
                | Self::FindCopies { .. }
                | Self::ClearCopies { .. }
        )
    }
}

/// What a server sends back: JSON that [`open_reply`] reads.
pub fn reply<T: Serialize>(outcome: &Result<T>) -> String {
    match outcome {
        Ok(result) => json!({ "version": WIRE_VERSION, "result": result }),
        Err(error) => {
            json!({ "version": WIRE_VERSION, "error": error, "revision": Revision::CURRENT })
        }
    }
    .to_string()
}

/// The result in a server's reply, or its error.
pub fn open_reply<T: DeserializeOwned>(reply: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct ReplyEnvelope<T> {
        result: Option<T>,
        error: Option<Value>,
    }
    let cause = match serde_json::from_str(reply) {
        Ok(ReplyEnvelope { error: Some(error), .. }) => return Err(read_error(&error)),
        Ok(ReplyEnvelope { result: Some(result), .. }) => return Ok(result),
        Ok(_) => "it is empty".to_owned(),
        Err(cause) => quoted(&cause.to_string()),
    };
    let advice = "Use the Dredge version that the server runs.";
    Err(Error::new(
        ErrorCode::UnknownFormat,
        format!("Cannot read the server's reply: {cause}. {advice}"),
    ))
}

/// The message of a newer server is passed on, even if its code is unknown here.
fn read_error(error: &Value) -> Error {
    Error::deserialize(error).unwrap_or_else(|_| {
        let [code, message] = ["code", "message"].map(|name| error[name].as_str().unwrap_or(""));
        let message = format!("A newer server answered {}: {message}", quoted(code));
        Error::new(ErrorCode::UnknownFormat, message)
    })
}

fn not_unicode() -> Error {
    Error::invalid(
        "An argument is not valid Unicode: it holds half of a surrogate pair, as text does that \
         was cut inside a character. Give the text whole.",
    )
}

fn unreadable(cause: impl ToString) -> Error {
    Error::invalid(format!(
        "This server cannot read the request ({}). Use a client of the server's Dredge version, \
         or upgrade the server.",
        quoted(&cause.to_string())
    ))
}
