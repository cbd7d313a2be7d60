//! The classes that replies are read into. Each reads itself, so nothing depends on reflection.

use super::{block, rows};

pub fn text() -> String {
    let models: Vec<_> = rows(include_str!("models.txt")).map(model).collect();
    block("using System;\nusing Tickwire;\n\nnamespace Asobi", &models.join("\n"))
}

fn model(row: &str) -> String {
    let mut words = row.split_whitespace();
    let (name, mut fields, mut reads) = (words.next().unwrap_or_default(), String::new(), String::new());
    for word in words {
        let (field, kind) = word.split_once(':').unwrap_or((word, "string"));
        let value = format!("reply[\"{field}\"]");
        let (kind, initial, read) = match (kind, kind.strip_suffix("[]")) {
            ("string", _) => (kind, " = \"\"".into(), format!("Reply.Text({value})")),
            ("json", _) => ("string?", String::new(), format!("Reply.Json({value})")),
            ("bool", _) => (kind, String::new(), format!("{value}.AsBool()")),
            ("long", _) => (kind, String::new(), format!("{value}.AsLong()")),
            ("int", _) => (kind, String::new(), format!("Reply.Int({value})")),
            ("float", _) => (kind, String::new(), format!("{value}.AsFloat()")),
            (_, Some(item)) => {
                let reader = if item == "int" { "Reply.Int".into() } else { format!("{item}.Read") };
                (kind, format!(" = Array.Empty<{item}>()"), format!("Reply.List({value}, {reader})"))
            }
            _ => (kind, " = new()".into(), format!("{kind}.Read({value})")),
        };
        fields += &format!("public {kind} {field}{initial};\n");
        reads += &format!("{field} = {read},\n");
    }
    let reader = block(&format!("\ninternal static {name} Read(Value reply) => new()"), &reads);
    block(&format!("[Serializable]\npublic partial class {name}"), &format!("{fields}{};", reader.trim_end()))
}
