//! The methods that start an operation: the operations table, under the official SDK's names.

use std::collections::BTreeMap;

use super::{block, camel, rows, summary};
use crate::Result;
use crate::generate::operations::{self, Carrier, Operation};

/// A parameter's C# type, and the `Payload` method that takes it.
fn parameter_type(name: &str) -> (&'static str, &'static str) {
    match name {
        "limit" | "range" | "quantity" | "max_members" | "version" => ("int", "Put"),
        "score" | "sub_score" => ("long", "Put"),
        "has_capacity" | "joinable" | "read" | "open" => ("bool", "Put"),
        "party" => ("string[]", "Put"),
        "data" | "value" | "params" | "properties" | "ctx" | "payload" | "query" | "body" => ("string", "PutJson"),
        _ => ("string", "Put"),
    }
}

pub fn text() -> Result<String> {
    let (operations, mut classes) = (operations::all()?, BTreeMap::<_, String>::new());
    for row in rows(include_str!("calls.txt")) {
        let words: Vec<_> = row.split_whitespace().collect();
        let wrong = || format!("calls.txt has a row that is malformed or names no operation: {row}");
        let [name, path, result, notes @ ..] = &words[..] else { return Err(wrong().into()) };
        let operation = operations.iter().find(|operation| operation.name == *name).ok_or_else(wrong)?;
        let (class, method_name) = path.split_once('.').ok_or_else(wrong)?;
        *classes.entry(class).or_default() += &method(operation, method_name, result, notes);
    }
    let (mut body, mut properties, mut makes) = (String::new(), String::new(), String::new());
    for (class, methods) in classes {
        let mut members = "readonly Session _session;\n".to_owned();
        if class != "Realtime" {
            members += &format!("\ninternal Asobi{class}(Session session) => _session = session;\n");
        }
        body += &(block(&format!("public sealed partial class Asobi{class}"), &(members + &methods)) + "\n");
        properties += &format!("public Asobi{class} {class} {{ get; }}\n");
        makes += &format!("{class} = new Asobi{class}(session);\n");
    }
    let constructor = block("\nAsobiClient(Session session)", &format!("_session = session;\n{makes}"));
    body += &block("public partial class AsobiClient", &(properties + &constructor));
    Ok(block("using System.Threading.Tasks;\nusing Tickwire;\n\nnamespace Asobi", &body))
}

fn method(operation: &Operation, name: &str, result: &str, notes: &[&str]) -> String {
    let added = notes.iter().filter_map(|note| Some((note.strip_prefix('+')?, false)));
    let (mut parameters, mut arguments) = (Vec::new(), "new Payload()".to_owned());
    for (key, required) in operation.params.iter().map(|(key, required)| (&**key, *required)).chain(added) {
        let note = |mark| notes.iter().find_map(|note| note.strip_prefix(key)?.strip_prefix(mark));
        let (parameter, (kind, put)) = (note('>').map_or_else(|| camel(key), Into::into), parameter_type(key));
        parameters.push(match note('=') {
            Some(default) => format!("{kind} {parameter} = {default}"),
            None if required => format!("{kind} {parameter}"),
            None => format!("{kind}? {parameter} = null"),
        });
        arguments += &format!(".{put}(\"{key}\", {parameter})");
    }
    let (task, call, reader) = match result {
        "envelope" => ("Task<string>".into(), "Envelope", String::new()),
        "json" => ("Task<string>".into(), "Json", String::new()),
        "none" => ("Task".into(), "Send", String::new()),
        model => (format!("Task<{model}>"), "Call", format!(", {model}.Read")),
    };
    let route = if operation.carrier == Carrier::Rest { "Route.Rest" } else { "Route.Socket" };
    format!(
        "\n{}public {task} {name}Async({}) =>\n    _session.{call}({route}, \"{}\", {arguments}{reader});\n",
        summary(&format!("{}.", operation.summary())),
        parameters.join(", "),
        operation.name,
    )
}
