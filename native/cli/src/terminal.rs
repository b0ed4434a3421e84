//! All output. Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use dredge_core::{Error, ErrorCode, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::exit::Exit;

pub struct Terminal {
    json: bool,
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// A command's result: `value` under `--json`, and otherwise the text for people.
    pub fn show(&self, value: &impl Serialize, for_people: impl FnOnce() -> String) -> Result<()> {
        if !self.json {
            return self.print(&for_people());
        }
        let json = serde_json::to_string_pretty(value).map_err(|e| unwritable(&e.into()))?;
        write_out(&json.chars().map(inert_in_json).collect::<String>())
    }

    /// Lines on standard output. A name within `text` must be [`escaped`], or it could add a line.
    pub fn print(&self, text: &str) -> Result<()> {
        write_out(&escaped_lines(text))
    }

    /// Lines on standard error, also under `--json`.
    pub fn note(&self, text: &str) {
        drop(writeln!(io::stderr(), "{}", escaped_lines(text)));
    }

    /// Under `--json`, the error is the document: `{"error": {"code", "message", "retryable"}}`.
    pub fn fail(&self, error: &Error) -> Exit {
        if !self.json || self.show(&serde_json::json!({ "error": error }), String::new).is_err() {
            self.note(&format!("error: {error}"));
        }
        Exit::of(error)
    }

    /// Drawn only for a person who watches. `template` is in the syntax of `indicatif`.
    pub fn bar(&self, template: &str) -> ProgressBar {
        match ProgressStyle::with_template(template) {
            Ok(style) if !self.json && io::stderr().is_terminal() => {
                ProgressBar::new(0).with_style(style.progress_chars("=> "))
            }
            _ => ProgressBar::hidden(),
        }
    }
}

/// Other people's text on one line, with no character that could steer the terminal.
pub fn escaped(text: &str) -> String {
    let shown = |c: char| if steers(c) { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(shown).collect()
}

fn escaped_lines(text: &str) -> String {
    text.split('\n').map(escaped).collect::<Vec<_>>().join("\n")
}

/// Control characters, and those that break a line or turn its direction.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// JSON escapes only the first 32 characters by itself.
fn inert_in_json(c: char) -> String {
    if c > ' ' && steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }
}

/// A reader that has gone, as `head` does, is no reason to stop work or to fail it.
fn write_out(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(e) if e.kind() != ErrorKind::BrokenPipe => Err(unwritable(&e)),
        _ => Ok(()),
    }
}

fn unwritable(cause: &io::Error) -> Error {
    Error::new(ErrorCode::IoFailed, format!("Cannot write to standard output: {cause}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_peoples_text_stays_text() {
        assert_eq!(escaped("a\n\u{1b}[2J\u{202e}é表"), "a\\n\\u{1b}[2J\\u{202e}é表");
        assert_eq!(escaped_lines("a\n\rb"), "a\n\\rb");
        assert_eq!("\n\u{9b}é".chars().map(inert_in_json).collect::<String>(), "\n\\u009bé");
    }
}
