//! The header's structs as this machine's C compiler lays them out.

use std::fmt::Write;

use super::declarations::Declarations;
use crate::Result;
use crate::c::{Link, program};
use crate::shell::{Run, command, scratch};

/// A line of "STRUCT SIZE" for each struct, and after it one of "STRUCT.MEMBER OFFSET SIZE" for each member.
pub fn measure(header: &str) -> Result<String> {
    let mut code = format!("{header}\n#include <stdio.h>\nint main(void) {{\n");
    for item in Declarations::parse(header)?.structs {
        let name = item.name;
        writeln!(code, r#"printf("{name} %zu\n", sizeof({name}));"#)?;
        for member in item.members.iter().map(|member| &member.name) {
            let numbers = format!("offsetof({name}, {member}), sizeof((({name} *)0)->{member})");
            writeln!(code, r#"printf("{name}.{member} %zu %zu\n", {numbers});"#)?;
        }
    }
    let source = scratch("c")?.join("layout.c");
    std::fs::write(&source, code + "}\n")?;
    command(program("layout", "c99", &[&source.to_string_lossy()], Link::Shared)?).read()
}
