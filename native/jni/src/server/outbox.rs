//! What Rust's own threads need from Java: log lines written, and threads lent.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::time::Duration;

use dredge_cluster::fluss::{Task, Threads};
use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

const MAX_LINES: usize = 1000;
/// Each poll also tells whether a coordinator has become a standby, or the leader.
const MAX_POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Outbox {
    state: Mutex<OutboxState>,
    has_news: Condvar,
}

#[derive(Default)]
struct OutboxState {
    news: News,
    tasks: VecDeque<Task>,
}

#[derive(Default, Serialize)]
pub struct News {
    lines: Vec<Line>,
    dropped_lines: u64,
    new_tasks: usize,
    is_closed: bool,
}

#[derive(Serialize)]
struct Line {
    is_warning: bool,
    text: String,
}

impl Outbox {
    pub fn poll(&self) -> News {
        let is_quiet = |OutboxState { news, .. }: &mut OutboxState| {
            news.lines.is_empty() && news.new_tasks == 0 && !news.is_closed
        };
        let mut state = self.state.lock();
        self.has_news.wait_while_for(&mut state, is_quiet, MAX_POLL);
        std::mem::take(&mut state.news)
    }

    pub fn take_task(&self) -> Option<Task> {
        self.state.lock().tasks.pop_front()
    }

    pub fn close(&self) {
        self.tell(|state| state.news.is_closed = true);
    }

    fn tell(&self, change: impl FnOnce(&mut OutboxState)) {
        change(&mut self.state.lock());
        self.has_news.notify_all();
    }
}

impl Threads for Outbox {
    fn lend(&self, task: Task) {
        self.tell(|state| {
            state.tasks.push_back(task);
            state.news.new_tasks += 1;
        });
    }
}

/// Only Dredge's own events are logged. It reports its libraries' errors itself, and knows that its
/// own lines hold no secret.
impl Subscriber for Outbox {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event()
            && *metadata.level() <= Level::INFO
            && metadata.target().starts_with("dredge")
    }

    fn event(&self, event: &Event) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| text += &format!("{value:?}"));
        // Errors can quote other systems, whose line breaks would forge log lines.
        let text = text.replace(char::is_control, " ");
        let line = Line { is_warning: *event.metadata().level() <= Level::WARN, text };
        self.tell(|OutboxState { news, .. }| match news.lines.len() {
            ..MAX_LINES => news.lines.push(line),
            _ => news.dropped_lines += 1,
        });
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
