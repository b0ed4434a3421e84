//! The command's typed view of each reply.

use itertools::Itertools;

use crate::contract::{Contract, Field, Kind, Struct};

const HEAD: &str = "
//! Replies as the command reads them. Any column may be absent, and a newer server may send more.

#![allow(dead_code, reason = \"the views show only some of the columns\")]

use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;
";

pub fn source(contract: &Contract) -> (String, String) {
    let rows = contract.replies.iter().map(row).join("");
    ("native/cli/src/cluster/rows.rs".to_owned(), HEAD.to_owned() + &rows)
}

fn row(Struct { name, fields, .. }: &Struct) -> String {
    let name = name.trim_end_matches("Row");
    format!(
        "
#[derive(Clone, Copy)]
pub struct {name}Row<'a>(pub &'a Value);

impl<'a> {name}Row<'a> {{
{}}}
",
        fields.iter().map(accessor).join("")
    )
}

fn accessor(Field { name, kind, .. }: &Field) -> String {
    let items = ".as_array().into_iter().flatten()";
    let (result, reading) = match kind {
        Kind::Text | Kind::Enum(_) => ("Option<&'a str>".into(), ".as_str()".into()),
        Kind::Long | Kind::Int | Kind::Time => ("Option<u64>".into(), ".as_u64()".into()),
        Kind::Fraction => ("Option<f64>".into(), ".as_f64()".into()),
        Kind::Flag => ("bool".into(), " == true".into()),
        Kind::Error | Kind::Opaque => ("Option<&'a Object>".into(), ".as_object()".into()),
        Kind::Texts => {
            ("Vec<&'a str>".into(), format!("{items}.filter_map(Value::as_str).collect()"))
        }
        Kind::Rows(row) => {
            (format!("Vec<{row}Row<'a>>"), format!("{items}.map({row}Row).collect()"))
        }
    };
    let is_keyword = syn::parse_str::<syn::Ident>(name).is_err();
    let method = if is_keyword { format!("r#{name}") } else { name.clone() };
    let line = format!("    pub fn {method}(self) -> {result} {{ self.0[{name:?}]{reading} }}\n");
    if line.len() <= 100 {
        line
    } else {
        line.replace("{ ", "{\n        ").replace(" }", "\n    }")
    }
}
