//! What a game that is already compiled relies on, as a list that may only grow.

use std::collections::HashMap;

use super::declarations::{Declarations, Member};
use super::{header, layout};
use crate::Result;
use crate::shell::root;

pub const FILE: &str = "tests/abi.txt";

const INTRODUCTION: &str = "\
# The C API's functions, numbers and 64-bit struct layouts. `cargo xtask generate` adds lines, and refuses to change
# or remove one: that breaks games which are already compiled. To do so on purpose, delete the line first.
# A struct that starts with its own size may grow at its end, so it has no line for its size.
";
const KINDS: [&str; 4] = ["enum ", "value ", "struct ", "function "];

/// The list for today's header, unless it breaks the committed one.
pub fn text() -> Result<String> {
    let list = list(&header::text()?)?;
    match broken(&std::fs::read_to_string(root().join(FILE))?, &list).join("\n  ") {
        lines if lines.is_empty() => Ok(list),
        lines => Err(format!("incompatible change; if it is meant, delete these lines of {FILE}:\n  {lines}").into()),
    }
}

/// The lines of the `earlier` list that are no longer true.
pub fn broken<'a>(earlier: &'a str, later: &str) -> Vec<&'a str> {
    let promises = earlier.lines().filter(|line| KINDS.iter().any(|kind| line.starts_with(kind)));
    promises.filter(|&line| !later.lines().any(|kept| kept == line)).collect()
}

pub fn list(header: &str) -> Result<String> {
    let (declarations, measured) = (Declarations::parse(header)?, layout::measure(header)?);
    let measured: HashMap<_, _> = measured.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut lines = Vec::new();
    for item in &declarations.enums {
        lines.push(format!("\nenum {}: {}", item.name, item.integer));
        lines.extend(item.variants.iter().map(|variant| format!("value {} = {}", variant.name, variant.value)));
    }
    for item in &declarations.structs {
        let grows = item.members.first().is_some_and(|first| first.name == "size");
        lines.push(if grows { "".into() } else { format!("\nstruct {}: {} bytes", item.name, measured[&*item.name]) });
        for member in &item.members {
            let path = format!("{}.{}", item.name, member.name);
            let offset = measured[&*path].split(' ').next().unwrap_or_default();
            lines.push(format!("struct {path}: {} at {offset}", type_of(member)));
        }
    }
    lines.push(String::new());
    for function in &declarations.functions {
        let parameters = function.parameters.iter().map(type_of).collect::<Vec<_>>().join(", ");
        lines.push(format!("function {}({parameters}): {}", function.head.name, type_of(&function.head)));
    }
    Ok(format!("{INTRODUCTION}{}\n", lines.join("\n")))
}

fn type_of(member: &Member) -> String {
    let len = member.len.as_ref().map(|len| format!("[{len}]")).unwrap_or_default();
    format!("{}{}{len}", member.kind.name, "*".repeat(member.kind.pointers))
}
