//! The results of a command that takes many databases, of which one may fail and the rest go on.

use std::path::Path;

use dredge_core::{Error, Result};
use serde::Serialize;

use super::shown;
use crate::exit::Exit;
use crate::terminal::Terminal;

pub struct DatabaseResults<'a, T> {
    terminal: &'a Terminal,
    databases: Vec<DatabaseResult<T>>,
    skipped: Vec<Error>,
}

#[derive(Serialize)]
struct DatabaseResult<T> {
    path: String,
    #[serde(flatten)]
    result: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl<'a, T: Serialize> DatabaseResults<'a, T> {
    /// `skipped` says what the folders are that only looked like databases.
    pub fn new(terminal: &'a Terminal, skipped: Vec<Error>) -> Self {
        if !terminal.is_json() {
            skipped.iter().for_each(|why| terminal.note(&format!("Skipped: {why}")));
        }
        Self { terminal, databases: Vec::new(), skipped }
    }

    /// People see each result at once: the path, and then what `describe` makes of it.
    pub fn add(
        &mut self,
        path: &Path,
        result: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        match &result {
            _ if self.terminal.is_json() => {}
            Ok(value) => self.terminal.print(&format!("{}{}", shown(path), describe(value)))?,
            Err(error) => self.terminal.note(&format!("error: {}: {error}", shown(path))),
        }
        let path = path.to_string_lossy().into_owned();
        let error = result.as_ref().err().cloned();
        self.databases.push(DatabaseResult { path, result: result.ok(), error });
        Ok(())
    }

    pub fn successes(&self) -> impl Iterator<Item = &T> {
        self.databases.iter().filter_map(|outcome| outcome.result.as_ref())
    }

    /// A failure counts for more than a refusal.
    pub fn finish(self) -> Result<Exit> {
        #[derive(Serialize)]
        struct Document<'a, T> {
            databases: &'a [DatabaseResult<T>],
            skipped: &'a [Error],
        }
        if self.terminal.is_json() {
            self.terminal.show(
                &Document { databases: &self.databases, skipped: &self.skipped },
                String::new,
            )?;
        }
        let errors = self.databases.iter().filter_map(|outcome| outcome.error.as_ref());
        Ok(errors.map(Exit::of).min_by_key(|exit| *exit as u8).unwrap_or(Exit::Done))
    }
}
