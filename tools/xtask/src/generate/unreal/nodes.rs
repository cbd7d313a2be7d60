//! An async Blueprint node for each operation.

use super::field::Field;
use super::{header, pascal, source};
use crate::generate::operations::Operation;

// The table does not type its arguments. Any that is not named here is a text.
const INTEGERS: &[&str] = &["limit", "max_members", "quantity", "range", "score", "sub_score", "version"];
const FLAGS: &[&str] = &["has_capacity", "joinable", "open", "read"];
const JSON: &[&str] = &["body", "ctx", "data", "metadata", "params", "payload", "properties", "query", "value"];

fn pin(key: &str) -> Field {
    let kinds = [(INTEGERS, ":int64"), (FLAGS, ":EAsobiFlag"), (JSON, "Json")];
    let kind = kinds.iter().find(|(keys, _)| keys.contains(&key)).map_or("", |(_, kind)| kind);
    Field::parse(&format!("{}{kind}@{key}", pascal(key)))
}

pub fn files(operations: &[Operation]) -> [(String, String); 2] {
    let (mut functions, mut bodies) = (String::new(), String::new());
    for operation in operations {
        let pins = || operation.params.iter().map(|(key, required)| (pin(key), *required));
        let parameters: String = pins().map(|(pin, _)| format!(", {}", pin.parameter())).collect();
        let members: Vec<_> = pins().map(|(pin, required)| pin.member(required)).collect();
        let (name, category) = (&operation.name, pascal(operation.group()));
        let signature = format!("Asobi{}(UAsobiClient* Client{parameters})", pascal(name));
        functions += &format!(
            "\t/** {} */\n\tUFUNCTION(BlueprintCallable, Category = \"Asobi|Operations|{category}\", \
             meta = (BlueprintInternalUseOnly = \"true\"))\n\tstatic UAsobiCallAction* {signature};\n\n",
            operation.summary()
        );
        bodies += &format!(
            "UAsobiCallAction* UAsobiOperations::{signature}\n{{\n\treturn Prepare(Client, \"{name}\", {{{}}});\n}}\n\n",
            members.join(", ")
        );
    }
    let class = format!(
        "/** A node for each operation. An optional pin that is empty, zero or unset is left out. */\nUCLASS()\n\
         class ASOBISDK_API UAsobiOperations : public UAsobiCallAction\n{{\n\tGENERATED_BODY()\n\npublic:\n{}\n}};",
        functions.trim_end()
    );
    [
        header("AsobiOperations", &["AsobiCallAction.h"], &class),
        source("AsobiOperations", &["AsobiOperations.h"], &bodies),
    ]
}
