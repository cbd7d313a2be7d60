//! The header in C#: public enums, and blittable structs and imports that need no marshalling.

use super::{block, pascal, summary};
use crate::generate::declarations::{Declarations, Enum, Function, Member, Struct, Type};

const LIBRARY: &str = r#"#if UNITY_IOS && !UNITY_EDITOR
const string Library = "__Internal";
#else
const string Library = "tickwire";
#endif
"#;

fn enum_name(name: &str) -> String {
    match name.trim_start_matches("tickwire_") {
        "kind" => "ValueKind".into(),
        "error" => "ErrorKind".into(),
        "connection" => "ConnectionState".into(),
        "plane" => "PlaneState".into(),
        "log" => "LogLevel".into(),
        "session" => "SessionState".into(),
        "variant" => "VariantType".into(),
        other => pascal(other),
    }
}

/// The C# names of an enum's variants: each without the words that all of them start with.
pub fn variant_names(item: &Enum) -> impl Iterator<Item = String> {
    let first = item.variants.first().map_or("", |variant| &variant.name);
    let is_shared = |&end: &usize| item.variants.iter().all(|variant| variant.name.starts_with(&first[..end]));
    let prefix = first.match_indices('_').map(|(index, _)| index + 1).rfind(is_shared).unwrap_or(0);
    item.variants.iter().map(move |variant| pascal(&variant.name[prefix..]))
}

fn scalar(name: &str) -> Option<&'static str> {
    Some(match name {
        // C#'s own bool is marshalled as four bytes.
        "bool" | "char" | "uint8_t" => "byte",
        "int8_t" => "sbyte",
        "uint16_t" => "ushort",
        "int16_t" => "short",
        "uint32_t" => "uint",
        "int32_t" => "int",
        "uint64_t" => "ulong",
        "int64_t" => "long",
        "size_t" => "nuint",
        "float" => "float",
        "double" => "double",
        "void" => "void",
        _ => return None,
    })
}

pub fn type_name(header: &Declarations, Type { name, pointers }: &Type) -> String {
    let (name, pointers) = match scalar(name) {
        Some(scalar) => (scalar.into(), *pointers),
        None if header.enums.iter().any(|item| item.name == *name) => (enum_name(name), *pointers),
        None if header.structs.iter().any(|item| item.name == *name) => (name.clone(), *pointers),
        None => ("IntPtr".into(), pointers.saturating_sub(1)),
    };
    name + &"*".repeat(pointers)
}

pub fn enums(header: &Declarations) -> String {
    let declare = |item: &Enum| {
        let variants = item.variants.iter().zip(variant_names(item));
        let body = variants.map(|(variant, name)| format!("{}{name} = {},\n", summary(&variant.doc), variant.value));
        let (name, integer) = (enum_name(&item.name), scalar(&item.integer).unwrap_or("int"));
        let access = if matches!(&*name, "EventKind" | "Switch") { "internal" } else { "public" };
        block(&format!("{}{access} enum {name} : {integer}", summary(&item.doc)), &body.collect::<String>())
    };
    block("\nnamespace Tickwire", &header.enums.iter().map(declare).collect::<Vec<_>>().join("\n"))
}

pub fn declarations(header: &Declarations) -> String {
    // The `@` lets a name be one of C#'s keywords.
    let named = |member: &Member| format!("{} @{}", type_name(header, &member.kind), member.name);
    let layout = |item: &Struct| {
        let members = item.members.iter().map(|member| match &member.len {
            Some(len) => format!("public fixed {}[{len}];\n", named(member)),
            None => format!("public {};\n", named(member)),
        });
        let head = format!("[StructLayout(LayoutKind.Sequential)]\ninternal unsafe struct {}", item.name);
        block(&head, &members.collect::<String>()) + "\n"
    };
    let import = |Function { head, parameters }: &Function| {
        let parameters = parameters.iter().map(named).collect::<Vec<_>>().join(", ");
        let attribute = "[DllImport(Library, CallingConvention = CallingConvention.Cdecl)]";
        format!("\n{attribute}\npublic static extern {} {}({parameters});\n", type_name(header, &head.kind), head.name)
    };
    let imports = LIBRARY.to_owned() + &header.functions.iter().map(import).collect::<String>();
    let body =
        header.structs.iter().map(layout).collect::<String>() + &block("internal static unsafe class Native", &imports);
    block("using System;\nusing System.Runtime.InteropServices;\n\nnamespace Tickwire", &body)
}
