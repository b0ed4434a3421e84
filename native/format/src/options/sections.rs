//! The syntax of an OPTIONS file: `[Title "argument"]` lines, each followed by `name=value` lines.

use std::str::FromStr;

use dredge_core::{Error, ErrorCode, Result, quoted};

/// Borrows the file's text, so that no input can make the reader allocate much.
pub struct Section<'a> {
    before: &'a [u8],
    body: &'a [u8],
    after: &'a [u8],
}

impl<'a> Section<'a> {
    pub fn find(text: &'a [u8], title: &str, argument: Option<&[u8]>) -> Result<Self> {
        let mut heading = format!("[{title}").into_bytes();
        if let Some(argument) = argument {
            heading.extend([b" \"", escaped(argument).as_slice(), b"\""].concat());
        }
        heading.push(b']');

        let mut rest = text;
        let found = lines(text).any(|line| {
            rest = &rest[line.len()..];
            line.trim_ascii() == heading
        });
        if !found {
            let heading = quoted(&String::from_utf8_lossy(&heading));
            return Err(unusable(&format!("has no section {heading}")));
        }
        let body = lines(rest).take_while(|line| !line.trim_ascii().starts_with(b"["));
        let (body, after) = rest.split_at(body.map(<[u8]>::len).sum());
        Ok(Self { before: &text[..text.len() - rest.len()], body, after })
    }

    /// The name of each option.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let lines = lines(self.body).map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
        let name = |line: &'a [u8]| line.get(..line.iter().position(|byte| *byte == b'=')?);
        lines.filter_map(name).map(|name| str::from_utf8(name.trim_ascii()).unwrap_or("\u{fffd}"))
    }

    /// Empty for an option that this version of RocksDB does not have.
    pub fn text(&self, name: &str) -> &'a str {
        let value = lines(self.body).find_map(|line| value_in(line, name));
        value.map_or("", |value| str::from_utf8(value.trim_ascii()).unwrap_or("\u{fffd}"))
    }

    pub fn value<T: FromStr>(&self, name: &str) -> Result<T> {
        let text = self.in_c_locale(name);
        text.parse().map_err(|_| unusable(&format!("has {name}={}", quoted(&text))))
    }

    /// As [`Self::text`], with a point in a decimal number. RocksDB writes the decimal sign of its
    /// program's locale, and every locale has a point, a comma or the Arabic sign.
    pub fn in_c_locale(&self, name: &str) -> String {
        let text = self.text(name);
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        match text.split_once([',', '\u{66b}']) {
            Some((whole, fraction))
                if is_digits(whole.trim_start_matches('-')) && is_digits(fraction) =>
            {
                format!("{whole}.{fraction}")
            }
            _ => text.to_owned(),
        }
    }

    /// The whole file, with one option of this section set and every other byte as it was.
    pub fn with_value(&self, name: &str, value: &str) -> Vec<u8> {
        let new = format!("  {name}={value}\n").into_bytes();
        let body = lines(self.body).map(|line| value_in(line, name).map_or(line, |_| &new));
        let is_missing = lines(self.body).all(|line| value_in(line, name).is_none());
        let body = is_missing.then_some(new.as_slice()).into_iter().chain(body);
        [self.before].into_iter().chain(body).chain([self.after]).flatten().copied().collect()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    pub fn is_set(&self, name: &str) -> bool {
        !["", "nullptr", "false", "0"].contains(&self.text(name))
    }
}

/// The names of the column families that an OPTIONS file describes.
pub fn column_families(text: &[u8]) -> Vec<Vec<u8>> {
    let name = |line: &[u8]| {
        Some(unescaped(line.trim_ascii().strip_prefix(b"[CFOptions \"")?.strip_suffix(b"\"]")?))
    };
    lines(text).filter_map(name).collect()
}

fn value_in<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    line.trim_ascii().strip_prefix(name.as_bytes())?.trim_ascii().strip_prefix(b"=")
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn escaped(name: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| match byte {
        b'\\' | b'#' | b':' => vec![b'\\', *byte],
        b'\n' => b"\\n".to_vec(),
        b'\r' => b"\\r".to_vec(),
        _ => vec![*byte],
    };
    name.iter().flat_map(escape).collect()
}

fn unescaped(name: &[u8]) -> Vec<u8> {
    let mut bytes = name.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => match bytes.next()? {
            b'n' => Some(b'\n'),
            b'r' => Some(b'\r'),
            other => Some(other),
        },
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

fn unusable(problem: &str) -> Error {
    Error::new(
        ErrorCode::DamagedFile,
        format!("The newest OPTIONS file {problem}. Reopen the database to have it written again."),
    )
}
