//! Fields that a newer Dredge wrote. A server that writes a record again, or copies a part of it
//! into another, carries them along.

use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnknownFields(Vec<Field>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Field {
    /// A JSON pointer to the object that has the field.
    parent: String,
    name: String,
    value: Value,
}

impl UnknownFields {
    /// What `stored` has at any depth, and `known` lacks.
    pub(crate) fn between(stored: &Value, known: &Value) -> Self {
        let mut fields = Self::default();
        fields.collect("", stored, known);
        fields
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of those that are not null.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|field| !field.value.is_null()).map(|field| field.name.as_str())
    }

    /// A field whose parent is gone goes with it.
    pub(crate) fn restore(&self, json: &mut Value) {
        for Field { parent, name, value } in &self.0 {
            if let Some(object) = json.pointer_mut(parent).and_then(Value::as_object_mut) {
                object.entry(name).or_insert_with(|| value.clone());
            }
        }
    }

    fn collect(&mut self, parent: &str, stored: &Value, known: &Value) {
        match (stored, known) {
            (Value::Object(stored), Value::Object(known)) => {
                for (name, value) in stored {
                    match known.get(name) {
                        Some(known) => self.collect(&format!("{parent}/{name}"), value, known),
                        None => self.0.push(Field {
                            parent: parent.to_owned(),
                            name: name.clone(),
                            value: value.clone(),
                        }),
                    }
                }
            }
            (Value::Array(stored), Value::Array(known)) => {
                for (index, (stored, known)) in stored.iter().zip(known).enumerate() {
                    self.collect(&format!("{parent}/{index}"), stored, known);
                }
            }
            _ => {}
        }
    }
}

/// Implements Serde's traits for a struct that derives them with `#[serde(remote = "Self")]` and
/// has a skipped field `unknown`. That field also holds the unknown fields of the struct's parts.
/// With `#[serde(flatten)]`, each of those would need a field of its own.
macro_rules! keep_unknown_fields {
    ($record:ty) => {
        impl serde::Serialize for $record {
            fn serialize<S>(&self, to: S) -> std::result::Result<S::Ok, S::Error>
            where
                S: serde::Serializer,
            {
                if self.unknown.is_empty() {
                    return Self::serialize(self, to);
                }
                let known = Self::serialize(self, serde_json::value::Serializer);
                let mut json = known.map_err(serde::ser::Error::custom)?;
                self.unknown.restore(&mut json);
                serde::Serialize::serialize(&json, to)
            }
        }

        impl<'de> serde::Deserialize<'de> for $record {
            fn deserialize<D>(from: D) -> std::result::Result<Self, D::Error>
            where
                D: serde::Deserializer<'de>,
            {
                let text: Box<serde_json::value::RawValue> = serde::Deserialize::deserialize(from)?;
                let read = || -> serde_json::Result<Self> {
                    let mut record = Self::deserialize(&*text)?;
                    let known = serde_json::to_string(&record)?;
                    // Nearly always this version wrote it, and the two are the same.
                    if known != text.get() {
                        record.unknown = $crate::unknown::UnknownFields::between(
                            &serde_json::from_str(text.get())?,
                            &serde_json::from_str(&known)?,
                        );
                    }
                    Ok(record)
                };
                read().map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use keep_unknown_fields;
