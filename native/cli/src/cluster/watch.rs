//! Follows an operation. Leaving never stops it.

use std::time::{Duration, Instant};

use dredge_control::api::Command;
use dredge_core::Result;
use indicatif::ProgressBar;

use super::connection::is_transient;
use super::rows::CompactionInfoRow;
use super::session::Session;
use super::views;
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::terminal::escaped;

const FIRST_POLL: Duration = Duration::from_millis(50);
const LONGEST_POLL: Duration = Duration::from_secs(1);
/// A silent server must not hold up Ctrl-C or the end of the wait for long.
const POLL_LIMIT: Duration = Duration::from_secs(5);
/// For a log, which has no bar.
const LINE_EVERY: Duration = Duration::from_secs(30);
const MAX_BUCKET_LINES: usize = 12;

impl Session<'_> {
    /// `command` is one that gives an operation.
    pub(super) fn watch(&self, command: &Command, limit: Duration) -> Result<Exit> {
        self.follow(command, limit, outcome)
    }

    pub(super) fn pause(&self, id: String, limit: Duration) -> Result<Exit> {
        self.follow(&Command::Pause { id: Some(id) }, limit, |operation| {
            match operation.compaction_status() {
                Some("PAUSED") => Some(Exit::Done),
                _ if operation.pause_requested() => None,
                _ => outcome(operation).or(Some(Exit::Unfinished)),
            }
        })
    }

    /// Shows the operation once `exit_of` has an answer, or the wait has ended otherwise.
    fn follow(
        &self,
        command: &Command,
        limit: Duration,
        exit_of: impl Fn(CompactionInfoRow) -> Option<Exit>,
    ) -> Result<Exit> {
        // From here on, Ctrl-C waits for the id of what it may have started.
        let interrupt = Interrupt::watch()?;
        let start = Instant::now();
        let mut status = self.connection.call(command)?;
        let id = CompactionInfoRow(&status).operation_id().unwrap_or("").to_owned();
        let bar = self.terminal.bar("[{bar:30}] {percent:>3}%  {msg}");
        let mut pause = FIRST_POLL;
        let mut line_due = start;
        let mut trouble = None;
        let exit = loop {
            match exit_of(CompactionInfoRow(&status)) {
                Some(exit) => break exit,
                None if interrupt.is_set() => break Exit::Interrupted,
                None if start.elapsed() >= limit => break Exit::Unfinished,
                None => {}
            }
            let lines = progress(CompactionInfoRow(&status), trouble.as_deref(), &bar);
            if bar.is_hidden() && Instant::now() >= line_due {
                self.terminal.note(&format!("Operation {id}: {lines}"));
                line_due = Instant::now() + LINE_EVERY;
            }
            bar.set_message(lines);
            std::thread::sleep(pause);
            pause = (pause * 3 / 2).min(LONGEST_POLL);
            match self.connection.try_once(&Command::Get { id: Some(id.clone()) }, POLL_LIMIT) {
                Ok(newer) => {
                    status = newer;
                    trouble = None;
                }
                // The operation outlives a restart of the coordinator, and so does the wait.
                Err(error) if is_transient(&error) => trouble = Some(error.message),
                Err(error) => {
                    bar.suspend(|| self.terminal.note(&format!("error: {error}")));
                    break Exit::Failed;
                }
            }
        };
        bar.finish_and_clear();
        let operation = CompactionInfoRow(&status);
        if operation.erasure() && operation.end_time().is_some() {
            return self.show_erasure(&id, status).map(|()| exit);
        }
        self.show(&status, views::operation)?;
        if exit_of(CompactionInfoRow(&status)).is_none() {
            let next = match operation.compaction_status() {
                Some("PAUSED") => {
                    "The operation stays paused.\n  To go on:     dredge cluster resume"
                }
                _ => "The operation goes on.\n  To follow it: dredge cluster watch",
            };
            self.terminal.note(&format!("{next} {id}\n  To stop it:   dredge cluster cancel {id}"));
        }
        Ok(exit)
    }
}

fn outcome(operation: CompactionInfoRow) -> Option<Exit> {
    operation.end_time().map(|_| match operation.compaction_status() {
        Some("SUCCEEDED") => Exit::Done,
        Some("CANCELLED") => Exit::Unfinished,
        _ => Exit::Failed,
    })
}

fn progress(operation: CompactionInfoRow, trouble: Option<&str>, bar: &ProgressBar) -> String {
    let done = operation.bytes_done().unwrap_or(0);
    let left = operation.bytes_remaining().unwrap_or(0);
    bar.set_length(done.saturating_add(left).max(1));
    bar.set_position(done);
    let ended = [operation.succeeded(), operation.failed(), operation.cancelled()];
    let ended: u64 = ended.into_iter().flatten().sum();
    let head = format!(
        "{}, {ended}/{} buckets, {}",
        views::status(operation),
        views::cell(operation.total()),
        views::pace(operation)
    );
    let buckets = views::running(operation).take(MAX_BUCKET_LINES).map(|line| format!("  {line}"));
    let lines = [head].into_iter().chain(buckets).chain(trouble.map(str::to_owned));
    lines.map(|line| escaped(&line)).collect::<Vec<_>>().join("\n")
}
