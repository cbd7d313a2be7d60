//! The official SDK's structs, each of which reads itself from payload nodes.

use super::field::Field;
use super::{header, official, reflected_struct, source};

pub fn files() -> [(String, String); 2] {
    let (mut structs, mut parsers, mut bodies) = (String::new(), String::new(), String::new());
    for row in official().filter(|row| matches!(row[0], "struct" | "plain")) {
        let (name, fields): (_, Vec<_>) =
            (format!("FAsobi{}", row[1]), row[2..].iter().map(|w| Field::parse(w)).collect());
        let mut members: String = fields.iter().map(property).collect();
        if row[0] == "struct" {
            members += "\n\tvoid ReadFrom(const tickwire::Value& From);\n";
            let reads: String = fields.iter().map(read).collect();
            bodies += &format!("void {name}::ReadFrom(const tickwire::Value& From)\n{{\n{reads}}}\n\n");
            let parser = format!("Parse{}(const TSharedPtr<FJsonObject>& Json)", row[1].trim_end_matches("Chunk"));
            parsers += &format!("\tstatic {name} {parser};\n");
            bodies += &format!("{name} FAsobiParsers::{parser}\n{{\n\treturn FromJsonObject<{name}>(Json);\n}}\n\n");
        }
        structs += &reflected_struct(&name, &members);
    }
    structs += "/** Each struct from the engine's JSON, as static functions of UAsobiClient. */\n";
    structs += &format!("struct ASOBISDK_API FAsobiParsers\n{{\n{parsers}}};\n");
    let from_json = "template <class T>\nstatic T FromJsonObject(const TSharedPtr<FJsonObject>& Json)\n{\n\t\
        return Tickwire::As<T>(tickwire::Builder(Tickwire::Json(UAsobiClient::ToJsonString(Json))).value());\n}\n\n";
    [
        header("AsobiTypes", &["Dom/JsonValue.h", "TickwireTypes.h"], &structs),
        source("AsobiTypes", &["AsobiTypes.h", "AsobiClient.h"], &format!("{from_json}{bodies}")),
    ]
}

fn property(field: &Field) -> String {
    let reflected = !field.kind.starts_with("TSharedPtr");
    let mark = if reflected { "UPROPERTY(BlueprintReadWrite, Category = \"Asobi\") " } else { "" };
    let default = field.default.as_ref().map_or(String::new(), |default| format!(" = {default}"));
    format!("\t{mark}{} {}{default};\n", field.kind, field.name)
}

fn read(field: &Field) -> String {
    let (name, place) = (&field.name, field.place_in("From"));
    if name.ends_with("Json") {
        format!("\t{name} = Tickwire::ToJson({place});\n")
    } else {
        format!("\tTickwire::Read({place}, {name});\n")
    }
}
