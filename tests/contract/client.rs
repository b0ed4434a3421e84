//! The Java client's result classes, enums and requests.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use itertools::Itertools;
use regex::Regex;

use crate::contract::{Contract, Enum, Field, Kind, Struct};

/// Servers always send these fields of `CompactionInfo`, but their getters were released so.
const RELEASED_AS_OPTIONAL: [&str; 11] = [
    "observed_time",
    "persisted_time",
    "bytes_before",
    "bytes_after",
    "bytes_read",
    "bytes_written",
    "options",
    "submitter",
    "bytes_done",
    "bytes_remaining",
    "stale_files",
];

/// Methods that read no column of their own: the class, the name, the comment and the value.
const CONVENIENCES: [[&str; 4]; 2] = [
    [
        "CompactionInfo",
        "hasEnded",
        "Whether the status is final. This holds for a status that is newer than this client, too.",
        "getEndTime().isPresent()",
    ],
    ["ServerInfo", "isReady", "Whether the status is READY.", "getStatus().equals(\"READY\")"],
];

pub fn sources(contract: &Contract) -> Vec<(String, String)> {
    let replies = contract.replies.iter().map(|reply| source(&reply.name, &class(reply)));
    let enums = contract.enums.iter().map(|item| source(item.name, &java_enum(item)));
    replies.chain(enums).chain([source("Commands", &commands(contract))]).collect()
}

pub fn getter_name(column: &Field) -> String {
    let verb = if matches!(column.kind, Kind::Flag) { "is" } else { "get" };
    format!("{verb}{}", column.alias.as_ref().unwrap_or(&column.name).to_upper_camel_case())
}

pub fn is_optional(reply: &Struct, column: &Field) -> bool {
    column.is_optional
        || reply.name == "CompactionInfo" && RELEASED_AS_OPTIONAL.contains(&column.name.as_str())
}

/// The lines that import those of the `classes` that `body` names.
pub fn imports(classes: &[&str], body: &str) -> String {
    let is_named = |class: &&&str| {
        let name = class.rsplit('.').next().unwrap();
        Regex::new(&format!(r"\b{name}\b")).unwrap().is_match(body)
    };
    let lines: String = classes.iter().filter(is_named).map(|c| format!("import {c};\n")).collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

fn source(name: &str, body: &str) -> (String, String) {
    let classes = ["java.time.Instant", "java.util.List", "java.util.Map", "java.util.Optional"];
    let text = format!("package dev.dredge;\n\n{}{body}", imports(&classes, body));
    (format!("java/client/src/generated/java/dev/dredge/{name}.java"), text)
}

fn class(reply: &Struct) -> String {
    let name = &reply.name;
    let getters = reply.fields.iter().map(|column| {
        let (class, value) = getter(reply, column);
        method(&column.doc, &class, &getter_name(column), &value)
    });
    let conveniences = CONVENIENCES.iter().filter(|[class, ..]| class == name);
    let conveniences =
        conveniences.map(|[_, name, doc, value]| method(doc, "boolean", name, value));
    format!(
        "{}
public final class {name} {{
    private final Fields fields;

    {name}(Fields fields) {{
        this.fields = fields;
    }}
{}
    @Override
    public String toString() {{
        return fields.toString();
    }}
}}
",
        javadoc(&reply.doc),
        getters.chain(conveniences).join("")
    )
}

/// Its type, and the expression that it returns.
pub fn getter(reply: &Struct, column: &Field) -> (String, String) {
    let key = format!("{:?}", column.name);
    assert!(!column.doc.is_empty(), "Give the column {key} of {} a comment.", reply.name);
    let (class, value): (String, _) = match column.kind {
        Kind::Text => ("String".into(), format!("fields.text({key})")),
        Kind::Long => ("Long".into(), format!("fields.number({key})")),
        Kind::Int => ("Integer".into(), format!("fields.number({key}).map(Long::intValue)")),
        Kind::Fraction => ("Double".into(), format!("fields.fraction({key})")),
        Kind::Time => ("Instant".into(), format!("fields.time({key})")),
        Kind::Error => ("CompactionException".into(), format!("fields.error({key})")),
        Kind::Enum(name) => (name.into(), format!("fields.constant({key}, {name}.UNKNOWN)")),
        Kind::Flag => ("boolean".into(), format!("fields.flag({key})")),
        Kind::Texts => ("List<String>".into(), format!("fields.texts({key})")),
        Kind::Rows(row) => (format!("List<{row}>"), format!("fields.list({key}, {row}::new)")),
        Kind::Opaque => panic!("{key} cannot be a column."),
    };
    if matches!(column.kind, Kind::Flag | Kind::Texts | Kind::Rows(_)) {
        assert!(!column.is_optional, "{key} needs no Option: absent, it reads as false or empty.");
        return (class, value);
    }
    if is_optional(reply, column) {
        return (format!("Optional<{class}>"), value);
    }
    let (plain, zero) = match column.kind {
        Kind::Long => ("long", Some("0L")),
        Kind::Int => ("int", Some("0")),
        Kind::Fraction => ("double", Some("0.0")),
        _ => (class.as_str(), None),
    };
    let fallback = match (column.has_default, zero) {
        (false, _) => format!(".orElseThrow(Fields.missing({key}))"),
        (true, Some(zero)) => format!(".orElse({zero})"),
        (true, None) => panic!("Only a number can have a default. Make {key} an Option."),
    };
    (plain.to_owned(), value + &fallback)
}

fn method(doc: &str, class: &str, name: &str, value: &str) -> String {
    let doc = javadoc(doc);
    format!("\n    {doc}\n    public {class} {name}() {{\n        return {value};\n    }}\n")
}

fn java_enum(item: &Enum) -> String {
    let values = item.values.iter().map(|(name, doc)| format!("    {}\n    {name},", javadoc(doc)));
    format!(
        "{}
public enum {} {{
{}
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}}
",
        javadoc(&item.doc),
        item.name,
        values.format("\n")
    )
}

fn commands(contract: &Contract) -> String {
    let command = |Struct { name, fields, .. }: &Struct| {
        let parameter = |field: &Field| {
            let class = match field.kind {
                Kind::Text => "String",
                Kind::Long => "Long",
                Kind::Flag => "Boolean",
                _ => "Object",
            };
            format!("{class} {}", field.name.to_lower_camel_case())
        };
        let pair =
            |field: &Field| format!(", {:?}, {}", field.name, field.name.to_lower_camel_case());
        format!(
            "
    static Map<String, Object> {}({}) {{
        return Wire.command({name:?}{});
    }}
",
            name.to_lower_camel_case(),
            fields.iter().map(parameter).join(", "),
            fields.iter().map(pair).join("")
        )
    };
    format!(
        "/** The requests that a server takes. A null argument is left out. */
final class Commands {{
    private Commands() {{}}
{}}}
",
        contract.commands.iter().map(command).join("")
    )
}

/// From Markdown, whose links lead into the manual.
fn javadoc(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // Javac would read these as the comment's end, and as an escape.
    let text = text.replace("*/", "*&#47;").replace('\\', "&#92;");
    let text = Regex::new(r"\[(.*?)\]\(.*?\)").unwrap().replace_all(&text, "$1");
    format!("/** {} */", Regex::new("`(.*?)`").unwrap().replace_all(&text, "<code>$1</code>"))
}
