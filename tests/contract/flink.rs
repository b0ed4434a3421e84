//! The Flink procedures' classes and result rows.

use dredge_control::api::procedures::{Argument, PROCEDURES, Procedure};
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToUpperCamelCase};
use itertools::Itertools;

use crate::client::{getter_name, imports, is_optional};
use crate::contract::{Contract, Field, Kind, Struct};

pub fn sources(contract: &Contract) -> [(String, String); 2] {
    let replies = contract.replies.iter().map(|reply| format!("dev.dredge.{}", reply.name));
    let replies = replies.collect_vec();
    let mut classes = vec![
        "dev.dredge.CompactionAdmin",
        "java.util.List",
        "java.util.Map",
        "java.util.function.Function",
        "org.apache.flink.table.annotation.ArgumentHint",
        "org.apache.flink.table.annotation.DataTypeHint",
        "org.apache.flink.table.annotation.ProcedureHint",
        "org.apache.flink.table.procedure.ProcedureContext",
        "org.apache.flink.table.procedures.Procedure",
        "org.apache.flink.types.Row",
    ];
    classes.extend(replies.iter().map(String::as_str));
    classes.sort_unstable();
    [("Rows", rows(contract)), ("Procedures", procedures(contract))].map(|(name, body)| {
        let text = format!("package dev.dredge.flink;\n\n{}{body}", imports(&classes, &body));
        (format!("java/flink/src/generated/java/dev/dredge/flink/{name}.java"), text)
    })
}

pub fn sql_type(column: &Field) -> &'static str {
    match column.kind {
        Kind::Long => "BIGINT",
        Kind::Int => "INT",
        Kind::Fraction => "DOUBLE",
        Kind::Flag => "BOOLEAN",
        Kind::Time => "TIMESTAMP_LTZ(3)",
        _ => "STRING",
    }
}

fn rows(contract: &Contract) -> String {
    format!(
        "/** The procedures' result columns. */
final class Rows {{
    static final String REPORT = \"ROW<report STRING, verdict STRING>\";

    private Rows() {{}}
{}}}
",
        contract.replies.iter().map(row).join("")
    )
}

fn row(reply: &Struct) -> String {
    let name = &reply.name;
    let columns =
        reply.fields.iter().map(|column| format!("`{}` {}", column.name, sql_type(column)));
    format!(
        "
    static final String {} =
            \"ROW<{}>\";

    static Row of({name} row) {{
        return Row.of(
                {});
    }}
",
        name.to_shouty_snake_case(),
        columns.format(",\"\n                    + \" "),
        reply.fields.iter().map(|column| cell(reply, column)).format(",\n                ")
    )
}

fn cell(reply: &Struct, column: &Field) -> String {
    let value = format!("row.{}()", getter_name(column));
    match (&column.kind, is_optional(reply, column)) {
        (Kind::Texts, _) => format!("String.join(\" \", {value})"),
        (Kind::Rows(_), _) => format!("Cells.{}(row)", column.name.to_lower_camel_case()),
        (Kind::Enum(_), true) => value + ".map(Enum::name).orElse(null)",
        (Kind::Enum(_), false) => value + ".name()",
        (Kind::Error, true) => value + ".map(Throwable::getMessage).orElse(null)",
        (Kind::Error, false) => value + ".getMessage()",
        (_, true) => value + ".orElse(null)",
        (_, false) => value,
    }
}

fn procedures(contract: &Contract) -> String {
    let entry = |Procedure { name, .. }: &Procedure| {
        format!("Map.entry(\"sys.{name}\", {}::new)", name.to_upper_camel_case())
    };
    format!(
        "/** Flink allows named and optional arguments only on a class with a single call method. */
public final class Procedures {{
    static final Map<String, Function<CompactionAdmin, Procedure>> BY_NAME =
            Map.ofEntries(
                    Map.entry(\"sys.compact\", PositionalCompact::new),
                    {});

    private Procedures() {{}}
{}}}
",
        PROCEDURES.iter().map(entry).format(",\n                    "),
        PROCEDURES.iter().map(|procedure| class(contract, procedure)).join("")
    )
}

fn class(contract: &Contract, procedure: &Procedure) -> String {
    let mut hints = String::new();
    let mut parameters = String::new();
    // Gives the parameter's name in Java.
    let mut declare = |name: &str, class: &str, is_optional: bool| {
        let sql_type = class.to_uppercase();
        hints += &format!(
            "\n                    @ArgumentHint(name = {name:?}, \
             type = @DataTypeHint({sql_type:?}), isOptional = {is_optional}),"
        );
        parameters += &format!(", {class} {}", name.to_lower_camel_case());
        name.to_lower_camel_case()
    };
    let values = procedure.arguments.iter().map(|argument| match argument {
        Argument::Request => {
            let mut names =
                contract.request.iter().map(|field| declare(&field.name, "String", true));
            format!(", Calls.request({})", names.join(", "))
        }
        Argument::Text(name) => format!(", Calls.orEmpty({})", declare(name, "String", false)),
        Argument::OptionalText(name) => format!(", {}", declare(name, "String", true)),
        Argument::Flag(name) => {
            format!(", Boolean.TRUE.equals({})", declare(name, "Boolean", true))
        }
    });
    let values: String = values.collect();
    if !hints.is_empty() {
        hints = format!("argument = {{{hints}\n                }},\n                ");
    }
    let name = procedure.name.to_upper_camel_case();
    format!(
        "
    public static final class {name} implements Procedure {{
        private final Calls calls;

        {name}(CompactionAdmin admin) {{
            calls = new Calls(admin);
        }}

        @ProcedureHint(
                {hints}output = @DataTypeHint(Rows.{}))
        public Row[] call(ProcedureContext context{parameters}) throws Exception {{
            return calls.{}({});
        }}
    }}
",
        format!("{:?}", procedure.columns).to_shouty_snake_case(),
        procedure.name.to_lower_camel_case(),
        values.trim_start_matches(", ")
    )
}
