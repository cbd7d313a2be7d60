//! The public form of the structs that a game reads or fills in, so that a new member needs no work in C#.

use super::native::type_name;
use super::{block, pascal, summary};
use crate::generate::declarations::{Declarations, Member, Struct};

/// A C struct, its namespace and name in C#, and the members that written code sees to.
type View = (&'static str, &'static str, &'static str, &'static [&'static str]);

const REPORTS: &[View] = &[
    ("tickwire_asobi_status", "Asobi", "AsobiStatus", &[]),
    ("tickwire_clock", "Asobi", "AsobiClock", &[]),
    ("tickwire_freelay_status", "Freelay", "RelayStatus", &["me"]),
    ("tickwire_stats", "Tickwire", "Stats", &[]),
    ("tickwire_traffic", "Tickwire", "Traffic", &[]),
];

const SETTINGS: &[View] = &[
    ("tickwire_asobi_config", "Asobi", "AsobiConfig", &["url", "datagram", "binary_wire", "udp_input", "raw_ticks"]),
    ("tickwire_motion_config", "Asobi", "MotionConfig", &["field_count"]),
    ("tickwire_smoothed_field", "Asobi", "SmoothedField", &[]),
    (
        "tickwire_freelay_config",
        "Freelay",
        "RelayClient",
        &["broker_url_count", "reliable_qos", "ice_server_count", "no_rtc"],
    ),
    ("tickwire_ice_server", "Freelay", "IceServer", &[]),
    ("tickwire_rate_limit", "Freelay", "RelayRateLimit", &[]),
    ("tickwire_link_conditions", "Tickwire", "LinkConditions", &[]),
];

/// How a member crosses over.
enum Form {
    Flag,
    Text,
    Nested(&'static str),
    Plain(String),
}

/// Each view that the header has, in its namespace. `declare` gets the members that need no written code.
fn each(header: &Declarations, views: &[View], declare: fn(&Struct, &str, Vec<(&Member, Form)>) -> String) -> String {
    let form = |member: &Member| match &*member.kind.name {
        "bool" => Some(Form::Flag),
        "tickwire_text" => Some(Form::Text),
        name if header.structs.iter().any(|item| item.name == name) => {
            views.iter().find(|view| view.0 == name).map(|view| Form::Nested(view.2))
        }
        _ => Some(Form::Plain(type_name(header, &member.kind))),
    };
    let declared = views.iter().filter_map(|&(c_name, namespace, name, written)| {
        let item = header.structs.iter().find(|item| item.name == c_name)?;
        let members = item.members.iter().filter(|member| member.kind.pointers == 0 && member.len.is_none());
        let members = members.filter(|member| member.name != "size" && !written.contains(&&*member.name));
        let members = members.filter_map(|member| Some((member, form(member)?))).collect();
        Some(block(&format!("\nnamespace {namespace}"), &declare(item, name, members)))
    });
    "using Tickwire;\n".to_owned() + &declared.collect::<String>()
}

pub fn reports(header: &Declarations) -> String {
    each(header, REPORTS, |item, name, members| {
        let (mut fields, mut reads) = (String::new(), String::new());
        for (member, form) in members {
            let (field, source) = (pascal(&member.name), format!("native.@{}", member.name));
            let (kind, read) = match &form {
                Form::Flag => ("bool", format!("{source} != 0")),
                Form::Text => ("string", format!("Names.Of({source})")),
                Form::Nested(name) => (*name, format!("new {name}({source})")),
                Form::Plain(name) => (&**name, source),
            };
            fields += &format!("{}public readonly {kind} {field};\n", summary(&member.doc));
            reads += &format!("{field} = {read};\n");
        }
        let constructor = block(&format!("\ninternal {name}(in {} native)", item.name), &reads);
        block(&format!("{}public readonly struct {name}", summary(&item.doc)), &(fields + &constructor))
    })
}

pub fn settings(header: &Declarations) -> String {
    each(header, SETTINGS, |item, name, members| {
        let (mut properties, mut writes) = (String::new(), String::new());
        if item.members.iter().any(|member| member.name == "size") {
            writes += &format!("size = (uint)sizeof({}),\n", item.name);
        }
        for (member, form) in members {
            let property = pascal(&member.name);
            let (kind, initial, write) = match &form {
                Form::Flag => ("bool", "", format!("Flag.Of({property})")),
                Form::Text => ("string?", "", format!("texts.Add({property})")),
                Form::Nested(name) => (*name, " = new();", format!("{property}?.ToNative(texts) ?? default")),
                Form::Plain(name) => (&**name, "", property.clone()),
            };
            properties += &format!("{}public {kind} {property} {{ get; set; }}{initial}\n", summary(&member.doc));
            writes += &format!("@{} = {write},\n", member.name);
        }
        let convert = block(&format!("\ninternal unsafe {} ToNative(Texts texts) => new()", item.name), &writes);
        block(&format!("public partial class {name}"), &format!("{properties}{};", convert.trim_end()))
    })
}
