//! The C header's enums, settings and reports as Blueprint types, with their conversions.

use super::{header, pascal, reflected_struct, source};
use crate::Result;
use crate::generate::declarations::{Declarations, Enum, Member, Struct};

/// What the plugin reads through tickwire.hpp, and no Blueprint sees.
const HIDDEN: &str = "batch change device entity event failure field node payload smoothed switch text text_argument \
                      tokens update variant";
/// Members that the plugin's classes fill in.
const FILLED_IN: &str = "size profile asobi_config.url asobi_config.datagram asobi_config.binary_wire \
                         asobi_config.udp_input asobi_config.raw_ticks";

fn short(name: &str) -> &str {
    name.trim_start_matches("tickwire_")
}

fn is_shown(name: &str) -> bool {
    !HIDDEN.split(' ').any(|hidden| hidden == short(name))
}

pub fn files(c: &Declarations) -> Result<Vec<(String, String)>> {
    let mut types: String = c.enums.iter().filter(|item| is_shown(&item.name)).map(reflected_enum).collect();
    let (mut functions, mut bodies) = (String::new(), String::new());
    let mut define = |result: &str, signature: &str, body: &str| {
        functions += &format!("\tASOBISDK_API {result} {signature};\n");
        bodies += &format!("{result} Tickwire::{signature}\n{{\n{body}}}\n\n");
    };
    let errors = &c.enums.iter().find(|item| item.name == "tickwire_error").ok_or("no tickwire_error")?.variants;
    let cases = errors.iter().map(|error| {
        format!("\tcase {}: return \"{}\";\n", error.name, error.name["TICKWIRE_ERROR_".len()..].to_lowercase())
    });
    let cases = format!("\tswitch (Error)\n\t{{\n{}\t}}\n\treturn {{}};\n", cases.collect::<String>());
    define("std::string_view", "NameOf(tickwire_error Error)", &cases);

    for item in c.structs.iter().filter(|item| is_shown(&item.name)) {
        let (own, native, members) = (format!("F{}", pascal(&item.name)), &item.name, properties(c, item)?);
        let setting = is_setting(c, item);
        let access = if setting { "EditAnywhere, BlueprintReadWrite" } else { "BlueprintReadOnly" };
        let declared: Vec<_> = members.iter().map(|member| member.declare(access)).collect();
        types += &format!("/** {} */\n", item.doc.split(" Zero it").next().unwrap_or_default());
        types += &reflected_struct(&own, &declared.join("\n"));
        if setting {
            let lines: String = members.iter().map(Property::write).collect();
            let signature = format!("ToNative(const {own}& From, [[maybe_unused]] FStorage& Storage)");
            define(native, &signature, &format!("\t{native} To{{}};\n{lines}\treturn To;\n"));
        } else {
            let lines: String = members.iter().map(Property::read).collect();
            define(&own, &format!("FromNative(const {native}& From)"), &format!("\t{own} To;\n{lines}\treturn To;\n"));
        }
    }
    types += &format!("namespace Tickwire\n{{\n{}}}\n", functions.replace("[[maybe_unused]] ", ""));
    Ok(vec![
        header("TickwireTypes", &["TickwireNative.h"], &types),
        source("TickwireTypes", &["TickwireTypes.h"], &bodies),
    ])
}

/// Whether the game fills it in. Otherwise the library does.
fn is_setting(c: &Declarations, item: &Struct) -> bool {
    let holds = |outer: &&Struct| outer.members.iter().any(|member| member.kind.name == item.name);
    item.name.ends_with("_config")
        || item.name.ends_with("_conditions")
        || c.structs.iter().filter(holds).any(|outer| is_setting(c, outer))
}

fn reflected_enum(item: &Enum) -> String {
    let first = &item.variants[0].name;
    let shared = |&end: &usize| item.variants.iter().all(|variant| variant.name.starts_with(&first[..end]));
    let prefix = first.rmatch_indices('_').map(|(at, _)| at + 1).find(shared).unwrap_or_default();
    // A reflected enum must have a zero.
    let mut variants = String::from(if item.variants.iter().any(|it| it.value == "0") { "" } else { "\tNone = 0,\n" });
    for variant in &item.variants {
        variants += &format!("\t/** {} */\n\t{} = {},\n", variant.doc, pascal(&variant.name[prefix..]), variant.value);
    }
    format!(
        "/** {} */\nUENUM(BlueprintType)\nenum class E{} : uint8\n{{\n{variants}}};\n\n",
        item.doc,
        pascal(&item.name)
    )
}

enum Form {
    Number,
    Enum,
    Text,
    /// A NUL-terminated array.
    Characters,
    Bytes,
    Struct,
}

struct Property<'a> {
    member: &'a Member,
    /// For an array, the member that counts it.
    count: Option<&'a str>,
    name: String,
    /// The engine's type for it, or for one item.
    kind: String,
    form: Form,
}

fn properties<'a>(c: &Declarations, item: &'a Struct) -> Result<Vec<Property<'a>>> {
    let (mut members, mut properties) = (item.members.iter(), Vec::new());
    while let Some(member) = members.next() {
        let full_name = format!("{}.{}", short(&item.name), member.name);
        if FILLED_IN.split_whitespace().any(|name| name == member.name || name == full_name) {
            continue;
        }
        let native = &*member.kind.name;
        let (kind, form) = match (native, member.len.is_some()) {
            ("char", true) => ("FString".to_owned(), Form::Characters),
            ("uint8_t", true) => ("TArray<uint8>".to_owned(), Form::Bytes),
            ("bool" | "double", false) => (native.to_owned(), Form::Number),
            ("uint16_t" | "int32_t", false) => ("int32".to_owned(), Form::Number),
            ("uint32_t" | "uint64_t" | "int64_t" | "size_t", false) => ("int64".to_owned(), Form::Number),
            ("tickwire_text", false) => ("FString".to_owned(), Form::Text),
            _ if c.enums.iter().any(|it| it.name == native) => (format!("E{}", pascal(native)), Form::Enum),
            _ if c.structs.iter().any(|it| it.name == native) => (format!("F{}", pascal(native)), Form::Struct),
            _ => return Err(format!("the Unreal generator has no type for {full_name}").into()),
        };
        let count = if member.kind.pointers > 0 { members.next().map(|count| &*count.name) } else { None };
        let name = format!("{}{}", if kind == "bool" { "b" } else { "" }, pascal(&member.name));
        properties.push(Property { member, count, name, kind, form });
    }
    Ok(properties)
}

impl Property<'_> {
    fn declare(&self, access: &str) -> String {
        let Self { name, kind, .. } = self;
        let declaration = match self.form {
            _ if self.count.is_some() => format!("TArray<{kind}> {name}"),
            Form::Number => format!("{kind} {name} = {}", if kind == "bool" { "false" } else { "0" }),
            Form::Enum => format!("{kind} {name} = static_cast<{kind}>(0)"),
            _ => format!("{kind} {name}"),
        };
        format!("\t/** {} */\n\tUPROPERTY({access}, Category = \"Tickwire\")\n\t{declaration};\n", self.member.doc)
    }

    fn write(&self) -> String {
        let (name, native, kind) = (&self.name, &self.member.name, &self.member.kind.name);
        let convert = |from: &str| match self.form {
            Form::Text if native.ends_with("_path") => format!("Storage.Keep(ToSystemPath({from}))"),
            Form::Text => format!("Storage.Keep({from})"),
            Form::Struct => format!("ToNative({from}, Storage)"),
            Form::Number if kind == "uint32_t" => {
                format!("static_cast<uint32>(FMath::Clamp<int64>({from}, 0, MAX_uint32))")
            }
            _ if *kind == self.kind => from.to_owned(),
            _ => format!("static_cast<{kind}>({from})"),
        };
        let Some(count) = self.count else { return format!("\tTo.{native} = {};\n", convert(&format!("From.{name}"))) };
        format!(
            "\t{kind}* const {name} = Storage.Make<{kind}>(static_cast<size_t>(From.{name}.Num()));\n\tTo.{native} = {name};\n\t\
             for (const {}& Item : From.{name})\n\t{{\n\t\t{name}[To.{count}++] = {};\n\t}}\n",
            self.kind,
            convert("Item")
        )
    }

    fn read(&self) -> String {
        let (name, native, kind) = (&self.name, &self.member.name, &self.kind);
        let convert = |from: &str| match self.form {
            Form::Text => format!("ToString(tickwire::view({from}))"),
            Form::Characters => format!("ToString({from})"),
            Form::Bytes => format!("{kind}({from}, static_cast<int32>(sizeof {from}))"),
            Form::Struct => format!("FromNative({from})"),
            _ if *kind == self.member.kind.name => from.to_owned(),
            _ => format!("static_cast<{kind}>({from})"),
        };
        let Some(count) = self.count else { return format!("\tTo.{name} = {};\n", convert(&format!("From.{native}"))) };
        let item = convert(&format!("From.{native}[Index]"));
        format!("\tfor (size_t Index = 0; Index < From.{count}; Index++)\n\t{{\n\t\tTo.{name}.Add({item});\n\t}}\n")
    }
}
