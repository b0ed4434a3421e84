//! One object of a reply. It is read by name, so that a newer server's additions pass through.

use dredge_core::time::format_time;
use dredge_core::units::format_size;
use serde_json::Value;

/// What a table shows where there is no value.
const ABSENT: &str = "-";

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    /// Empty if absent.
    pub fn text(self, name: &str) -> &'a str {
        self.0[name].as_str().unwrap_or("")
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.0[name].as_u64()
    }

    pub fn flag(self, name: &str) -> bool {
        self.0[name] == true
    }

    pub fn object(self, name: &str) -> Option<Self> {
        Some(Self(&self.0[name])).filter(|object| object.0.is_object())
    }

    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.0[name].as_array().into_iter().flatten().map(Self)
    }

    pub fn cell(self, name: &str) -> String {
        match &self.0[name] {
            Value::Null => ABSENT.to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    pub fn size(self, name: &str) -> String {
        self.number(name).map_or(ABSENT.to_owned(), format_size)
    }

    pub fn time(self, name: &str) -> String {
        self.number(name).map_or(ABSENT.to_owned(), format_time)
    }
}
