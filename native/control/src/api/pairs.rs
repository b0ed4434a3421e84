//! The syntax of the `options` argument: `rate=50mb, request-id="night 1, retry"`.

use std::collections::BTreeMap;

use dredge_core::{Error, Result, quoted};

use super::quotes::{QUOTES, unquote};

const SEPARATORS: [char; 2] = [',', ';'];

/// The values by name. Names are in lower case, with `-` for `_`.
pub(super) fn pairs(text: &str) -> Result<BTreeMap<String, &str>> {
    let mut pairs = BTreeMap::new();
    let mut rest = text;
    while !rest.is_empty() {
        let pair;
        (pair, rest) = take_pair(rest);
        if pair.trim().is_empty() {
            continue;
        }
        let Some((name, value)) = pair.split_once('=') else {
            return Err(not_a_pair(pair.trim()));
        };
        let name = unquote(name).to_ascii_lowercase().replace('_', "-");
        if pairs.insert(name.clone(), unquote(value)).is_some() {
            let name = quoted(&name);
            return Err(Error::invalid(format!(
                "options: {name} is repeated. Give each option once."
            )));
        }
    }
    Ok(pairs)
}

/// Splits at the first separator that is not inside a quoted value.
fn take_pair(text: &str) -> (&str, &str) {
    let (plain, rest) = text.split_once(SEPARATORS).unwrap_or((text, ""));
    let quoted_pair = || {
        let value = text[plain.find('=')? + 1..].trim_start();
        let quote = value.chars().next().filter(|first| QUOTES.contains(first))?;
        let (_, after) = value[1..].split_once(quote)?;
        let rest = match after.trim_start() {
            "" => "",
            more => more.strip_prefix(SEPARATORS)?,
        };
        Some((&text[..text.len() - after.len()], rest))
    };
    quoted_pair().unwrap_or((plain, rest))
}

fn not_a_pair(text: &str) -> Error {
    let may_be_decimals = text.starts_with(|c: char| c.is_ascii_digit());
    Error::invalid(format!(
        "options: {} is not a name=value pair. Write them as in 'rate=50mb,timeout=4h'{}, and put \
         a value that holds ',' or ';' in quotes.",
        quoted(text),
        if may_be_decimals { ", with a point in decimal numbers" } else { "" }
    ))
}

/// The text of one option, such that [`pairs`] reads its value back.
pub fn format_option(name: &str, value: &str) -> Result<String> {
    if !value.contains(SEPARATORS) {
        return Ok(format!("{name}={value}"));
    }
    match QUOTES.into_iter().find(|quote| !value.contains(*quote)) {
        Some(quote) => Ok(format!("{name}={quote}{value}{quote}")),
        None => Err(Error::invalid(format!(
            "{name} is {}, which holds a separator and all three kinds of quotes. Leave one out.",
            quoted(value)
        ))),
    }
}
