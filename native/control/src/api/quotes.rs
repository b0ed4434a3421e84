//! Quotes in what users type, and lists of names in messages.

use dredge_core::quoted;

pub(super) const QUOTES: [char; 3] = ['`', '\'', '"'];

/// Trims, and takes off one pair of quotes or back-quotes.
pub(super) fn unquote(text: &str) -> &str {
    let text = text.trim();
    QUOTES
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
