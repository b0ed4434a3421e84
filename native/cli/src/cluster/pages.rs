//! Replies that come in pages.

use dredge_core::Result;
use serde_json::{Value, json};

/// The last page, with the `buckets` and the `text` of all. `fetch` gets the page before too.
pub fn all(fetch: impl Fn(u32, &Value) -> Result<Value>) -> Result<Value> {
    let mut page = Value::Null;
    let mut buckets = Vec::new();
    let mut text = String::new();
    let mut offset = Some(0);
    while let Some(next) = offset {
        page = fetch(next, &page)?;
        buckets.extend(page["buckets"].as_array().into_iter().flatten().cloned());
        text += page["text"].as_str().unwrap_or("");
        offset = page["next_offset"].as_u64().and_then(|offset| offset.try_into().ok());
    }
    if let Some(fields) = page.as_object_mut() {
        fields.extend([("buckets".to_owned(), json!(buckets)), ("text".to_owned(), json!(text))]);
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn lists_and_text_are_joined_and_the_rest_is_carried_along() {
        let all = super::all(|offset, before| {
            let sum = before["sum"].as_u64().unwrap_or(0) + 1;
            let next = (offset == 0).then_some(7);
            Ok(json!({ "buckets": [offset], "text": "ab", "sum": sum, "next_offset": next }))
        });
        assert_eq!(
            all,
            Ok(json!({ "buckets": [0, 7], "text": "abab", "sum": 2, "next_offset": null }))
        );
    }
}
