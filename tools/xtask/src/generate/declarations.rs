//! The enums, structs and functions of the C header, read from cbindgen's regular layout.

use crate::Result;

/// A C type: a name, and how many pointers deep.
pub struct Type {
    pub name: String,
    pub pointers: usize,
}

/// A struct's member, a function's parameter, or a function with its result.
pub struct Member {
    pub doc: String,
    pub name: String,
    pub kind: Type,
    /// The length, if it is an array.
    pub len: Option<String>,
}

pub struct Variant {
    pub doc: String,
    pub name: String,
    pub value: String,
}

pub struct Enum {
    pub doc: String,
    pub name: String,
    pub integer: String,
    pub variants: Vec<Variant>,
}

pub struct Struct {
    pub doc: String,
    pub name: String,
    pub members: Vec<Member>,
}

pub struct Function {
    pub head: Member,
    pub parameters: Vec<Member>,
}

#[derive(Default)]
pub struct Declarations {
    pub enums: Vec<Enum>,
    pub structs: Vec<Struct>,
    pub functions: Vec<Function>,
}

impl Declarations {
    pub fn read() -> Result<Self> {
        Self::parse(&crate::generate::header::text()?)
    }

    pub fn parse(header: &str) -> Result<Self> {
        let (mut lines, mut all) = (documented_lines(header).into_iter(), Self::default());
        while let Some((doc, line)) = lines.next() {
            if let Some(name) = line.strip_prefix("enum ") {
                let integer = lines.next().and_then(|(_, line)| line.strip_prefix(": "));
                let integer = integer.ok_or_else(|| format!("{name} needs a repr of a fixed size"))?.into();
                let variants = lines.by_ref().take_while(|(_, line)| *line != "};").filter_map(|(doc, line)| {
                    let (name, value) = line.trim_end_matches(',').split_once(" = ")?;
                    Some(Variant { doc, name: name.into(), value: value.into() })
                });
                all.enums.push(Enum { doc, name: name.into(), integer, variants: variants.collect() });
            } else if let Some(name) = line.strip_prefix("typedef struct ").and_then(|rest| rest.strip_suffix(" {")) {
                let members = lines.by_ref().take_while(|(_, line)| !line.starts_with('}'));
                let members = members.map(|(doc, line)| member(doc, line.trim_end_matches(';')));
                all.structs.push(Struct { doc, name: name.into(), members: members.collect::<Result<_>>()? });
            } else if let Some((head, rest)) = line.split_once('(') {
                let mut list = rest.to_owned();
                while !list.ends_with(");") {
                    list += lines.next().ok_or("the header ends inside a function")?.1;
                }
                let parameters = list.trim_end_matches(");").split(',').filter(|text| !matches!(*text, "void" | ""));
                let parameters = parameters.map(|text| member(String::new(), text)).collect::<Result<_>>()?;
                all.functions.push(Function { head: member(doc, head)?, parameters });
            }
        }
        Ok(all)
    }
}

/// Each line of code, trimmed, with the comment just above it.
fn documented_lines(header: &str) -> Vec<(String, &str)> {
    let (mut doc, mut lines) = (String::new(), Vec::new());
    for line in header.lines().map(str::trim) {
        match line.strip_prefix("//") {
            Some(comment) => doc += comment,
            None if line.is_empty() || line.starts_with('#') => doc.clear(),
            None => lines.push((std::mem::take(&mut doc).trim().to_owned(), line)),
        }
    }
    lines
}

fn member(doc: String, text: &str) -> Result<Member> {
    let (declarator, len) = text.split_once('[').map_or((text, None), |(head, len)| (head, len.strip_suffix(']')));
    let words = declarator.split([' ', '*']).filter(|word| !matches!(*word, "" | "const" | "struct" | "enum"));
    let [kind, name] = words.collect::<Vec<_>>()[..] else {
        return Err(format!("the generators cannot read the declaration `{text}`").into());
    };
    let kind = Type { name: kind.into(), pointers: declarator.matches('*').count() };
    Ok(Member { doc, name: name.into(), kind, len: len.map(Into::into) })
}
