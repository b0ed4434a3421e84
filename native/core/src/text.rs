//! Other people's text inside our messages.

use std::path::Path;

/// Quotes `text` so that it cannot forge a log line, steer a terminal or flood a message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    let mut shown = String::from("'");
    for c in text.chars().take(MAX_CHARS) {
        match c {
            '\'' | '"' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    if text.chars().nth(MAX_CHARS).is_some() {
        shown.push_str("...");
    }
    shown + "'"
}

/// A path inside a message.
pub fn shown(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn control_characters_stay_text() {
        assert_eq!(quoted("a\n\u{1b}[2J\u{202e}é表"), "'a\\n\\u{1b}[2J\\u{202e}é表'");
    }

    #[test]
    fn long_text_is_cut() {
        assert_eq!(quoted(&"é".repeat(999)), format!("'{}...'", "é".repeat(200)));
    }
}
