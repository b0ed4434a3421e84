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

/// Splits at each separator that is not inside quotes.
pub(super) fn split_outside_quotes(text: &str, separator: char) -> Vec<&str> {
    let mut open = None;
    let is_separator = |c: char| {
        match open {
            None if QUOTES.contains(&c) => open = Some(c),
            Some(quote) if quote == c => open = None,
            _ => {}
        }
        open.is_none() && c == separator
    };
    text.split(is_separator).collect()
}

/// A sentence that offers the names which are most like a mistyped one. Empty if there is none.
pub fn nearest(typed: &str, mut names: Vec<String>) -> String {
    const SHOWN: usize = 3;
    let typed = typed.to_lowercase();
    names.sort_by_cached_key(|name| strsim::damerau_levenshtein(&typed, &name.to_lowercase()));
    names.truncate(SHOWN);
    if names.is_empty() { String::new() } else { format!(" The nearest: {}.", some_of(&names)) }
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
