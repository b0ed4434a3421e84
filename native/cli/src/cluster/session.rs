//! One command's way to the cluster, and to the terminal.

use dredge_core::Result;
use serde_json::Value;

use super::connection::ClusterClient;
use crate::exit::Exit;
use crate::terminal::Terminal;

pub struct Session<'a> {
    pub connection: ClusterClient,
    pub terminal: &'a Terminal,
}

impl Session<'_> {
    pub fn show(&self, reply: &Value, for_people: fn(&Value) -> String) -> Result<Exit> {
        self.terminal.show(reply, || for_people(reply)).map(|()| Exit::Done)
    }
}
