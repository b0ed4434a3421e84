//! Reads the contract's structs and enums from their source, which alone has their comments.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use itertools::Itertools;
use quote::ToTokens;
use regex::Regex;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Fields, Item, ItemEnum, ItemStruct, Lit};

const SOURCES: [&str; 10] = [
    "native/control/src/api/command.rs",
    "native/control/src/api/request.rs",
    "native/control/src/api/replies/bucket.rs",
    "native/control/src/api/replies/operation.rs",
    "native/control/src/api/replies/overview.rs",
    "native/control/src/api/replies/schedule.rs",
    "native/control/src/api/replies/server.rs",
    "native/control/src/api/replies/table.rs",
    "native/control/src/api/replies/verdict.rs",
    "native/core/src/mode.rs",
];
const REPLIES: [&str; 6] = [
    "CompactionInfo",
    "BucketInfo",
    "ServerInfo",
    "TableInspection",
    "ScheduleInfo",
    "OverviewRow",
];
/// Each with its name in Java. Other enums are text there.
const ENUMS: [(&str, &str); 5] = [
    ("Mode", "CompactionMode"),
    ("CompactionStatus", "CompactionStatus"),
    ("BucketStatus", "BucketStatus"),
    ("Verdict", "Verdict"),
    ("ScheduleStatus", "ScheduleStatus"),
];
/// Of serde's attributes on a field.
const UNDERSTOOD: [&str; 3] = ["default", "skip", "skip_serializing_if=\"Option::is_none\""];

pub struct Contract {
    pub replies: Vec<Struct>,
    pub enums: Vec<Enum>,
    /// What clients send, by its name on the wire.
    pub commands: Vec<Struct>,
    /// What users give to `compact` and `inspect`.
    pub request: Vec<Field>,
}

pub struct Struct {
    pub name: String,
    pub doc: String,
    pub fields: Vec<Field>,
}

pub struct Enum {
    pub name: &'static str,
    pub doc: String,
    /// Each with its comment.
    pub values: Vec<(String, String)>,
}

pub struct Field {
    pub name: String,
    pub alias: Option<String>,
    pub doc: String,
    pub kind: Kind,
    pub is_optional: bool,
    pub has_default: bool,
}

pub enum Kind {
    Text,
    Texts,
    Long,
    Int,
    Fraction,
    Flag,
    Time,
    Error,
    /// By its name in Java.
    Enum(&'static str),
    Rows(&'static str),
    /// A client only sends it back.
    Opaque,
}

impl Contract {
    pub fn read() -> Self {
        let parse =
            |path| syn::parse_file(&std::fs::read_to_string(crate::checkout(path)).unwrap());
        let items = SOURCES.into_iter().flat_map(|path| parse(path).unwrap().items).collect_vec();
        let arguments = || fields(&find_struct(&items, "Arguments").fields);
        let reply = |name: &str| {
            let item = find_struct(&items, name);
            Struct { name: name.to_owned(), doc: doc(&item.attrs), fields: fields(&item.fields) }
        };
        let java_enum = |(own, name)| {
            let item = find_enum(&items, own);
            let values = item.variants.iter();
            let values =
                values.map(|v| (v.ident.to_string().to_shouty_snake_case(), doc(&v.attrs)));
            Enum { name, doc: doc(&item.attrs), values: values.collect() }
        };
        // From `Hello` on, only servers send them.
        let variants = find_enum(&items, "Command").variants.iter();
        let commands =
            variants.take_while(|variant| variant.ident != "Hello").map(|variant| Struct {
                name: variant.ident.to_string().to_snake_case(),
                doc: doc(&variant.attrs),
                fields: match &variant.fields {
                    Fields::Unnamed(_) => arguments(),
                    named => fields(named),
                },
            });
        Self {
            replies: REPLIES.map(reply).into(),
            enums: ENUMS.map(java_enum).into(),
            commands: commands.collect(),
            request: arguments().into_iter().filter(|field| field.name != "token").collect(),
        }
    }
}

fn find_struct<'a>(items: &'a [Item], name: &str) -> &'a ItemStruct {
    let found = items.iter().find_map(|item| match item {
        Item::Struct(item) if item.ident == name => Some(item),
        _ => None,
    });
    found.unwrap_or_else(|| panic!("None of SOURCES has the struct {name}."))
}

fn find_enum<'a>(items: &'a [Item], name: &str) -> &'a ItemEnum {
    let found = items.iter().find_map(|item| match item {
        Item::Enum(item) if item.ident == name => Some(item),
        _ => None,
    });
    found.unwrap_or_else(|| panic!("None of SOURCES has the enum {name}."))
}

fn fields(all: &Fields) -> Vec<Field> {
    let alias = Regex::new(r#"^doc\(alias="(\w+)"\)$"#).unwrap();
    let field = |field: &syn::Field| {
        let attributes =
            field.attrs.iter().map(|attribute| spelling(&attribute.meta)).collect_vec();
        let serde = attributes.iter().filter_map(|text| text.strip_prefix("serde("));
        let serde = serde.flat_map(|list| list.trim_end_matches(')').split(',')).collect_vec();
        if let Some(other) = serde.iter().find(|word| !UNDERSTOOD.contains(word)) {
            panic!("The generator does not know serde({other}). Name the field as it is sent.");
        }
        let whole = spelling(&field.ty);
        let optional = whole.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>'));
        (!serde.contains(&"skip")).then(|| Field {
            name: field.ident.as_ref().unwrap().unraw().to_string(),
            alias: attributes.iter().find_map(|text| Some(alias.captures(text)?[1].to_owned())),
            doc: doc(&field.attrs),
            kind: kind(optional.unwrap_or(&whole)),
            is_optional: optional.is_some(),
            has_default: serde.contains(&"default"),
        })
    };
    all.iter().filter_map(field).collect()
}

fn kind(rust: &str) -> Kind {
    if let Some((_, java)) = ENUMS.iter().find(|(own, _)| *own == rust) {
        return Kind::Enum(java);
    }
    if let Some(reply) = REPLIES.iter().find(|reply| rust == format!("Vec<{reply}>")) {
        return Kind::Rows(reply);
    }
    match rust {
        "String" | "&'staticstr" | "OperationId" | "Phase" | "Readiness" | "Stop" => Kind::Text,
        "Vec<String>" => Kind::Texts,
        "u64" | "i64" | "u32" => Kind::Long,
        "ServerId" | "BucketNumber" | "Revision" => Kind::Int,
        "f64" => Kind::Fraction,
        "bool" => Kind::Flag,
        "Millis" => Kind::Time,
        "Error" => Kind::Error,
        "Advice" => kind("Mode"),
        "Totals" => Kind::Opaque,
        _ => panic!("Say here which kind of value the type {rust} is."),
    }
}

fn spelling(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string().replace(' ', "")
}

fn doc(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    attributes.iter().filter_map(line).join(" ")
}
