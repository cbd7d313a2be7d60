//! The official SDK's REST classes, and the socket's plain requests.

use super::field::Field;
use super::{header, official, source};
use crate::Result;
use crate::generate::operations::Operation;

/// One class of official.txt, while its rows are read.
#[derive(Default)]
struct Class {
    stem: &'static str,
    name: String,
    includes: Vec<&'static str>,
    delegates: String,
    functions: String,
}

pub fn files(operations: &[Operation]) -> Result<Vec<(String, String)>> {
    let (mut classes, mut bodies) = (Vec::<Class>::new(), String::new());
    let mut answers = answer("", &["Reply.Body()".to_owned()]);
    let mut rows = official().skip_while(|row| row[0] != "class");
    for row in rows.by_ref().take_while(|row| row[0] != "socket") {
        if row[0] == "class" {
            classes.push(Class::new(row[1]));
        }
        let class = classes.last_mut().ok_or("official.txt has no class")?;
        match row[0] {
            "class" => {
                bodies +=
                    &format!("void {}::Init(UAsobiClient* InClient)\n{{\n\tClient = InClient;\n}}\n\n", class.name)
            }
            "include" => class.includes.push(row[1]),
            "declare" => class.functions += &format!("\t{}\n\n", row[1..].join(" ")),
            "delegate" => answers += &class.add_delegate(row[1], &fields(&row[2..])),
            _ => bodies += &class.add_call(&row, operations)?,
        }
    }
    for row in rows {
        let fields = fields(&row[2..]);
        let parameters: Vec<_> = fields.iter().map(Field::parameter).collect();
        let (name, request) = (row[0], request(row[1], &fields, operations)?);
        bodies += &format!("void UAsobiWebSocket::{name}({})\n{{\n\tSend({request});\n}}\n\n", parameters.join(", "));
    }
    let includes: String = classes.iter().map(|class| format!("#include \"Asobi{}.h\"\n", class.stem)).collect();
    let answers =
        format!("#pragma once\n\n{includes}\n// For each delegate, the handler that gives it a reply.\n{answers}");
    let mut files: Vec<_> = classes.iter().map(Class::header).collect();
    files.push(("Private/AsobiAnswers.h".to_owned(), answers));
    files.push(source("AsobiRest", &["AsobiAnswers.h", "AsobiWebSocket.h"], &bodies));
    Ok(files)
}

fn fields(words: &[&str]) -> Vec<Field> {
    words.iter().map(|word| Field::parse(word)).collect()
}

/// The name and arguments of a request, checked against the operations table.
fn request(name: &str, fields: &[Field], operations: &[Operation]) -> Result<String> {
    let operation = operations.iter().find(|operation| operation.name == name);
    let params = &operation.ok_or_else(|| format!("official.txt names the unknown operation {name}"))?.params;
    let required: Vec<_> = params.iter().filter(|(_, required)| *required).map(|(key, _)| key).collect();
    if let Some(missing) = required.iter().find(|&&key| !fields.iter().any(|field| field.key == *key)) {
        return Err(format!("official.txt calls {name} without {missing}").into());
    }
    let members: Vec<_> = fields.iter().map(|field| field.member(required.contains(&&field.key))).collect();
    Ok(format!("\"{name}\", {{{}}}", members.join(", ")))
}

fn answer(delegate: &str, values: &[String]) -> String {
    format!(
        "\ninline FAsobiReplyHandler Answer(const FOnAsobi{delegate}Response& Callback)\n{{\n\t\
         return [Callback](const FAsobiReply& Reply) {{ Callback.ExecuteIfBound(Reply.Succeeded(), {}); }};\n}}\n",
        values.join(", ")
    )
}

impl Class {
    fn new(stem: &'static str) -> Self {
        // UnrealHeaderTool refuses a class and a struct whose names differ only in their first letter.
        let taken = official().any(|row| row[0] == "struct" && row[1] == stem);
        let name = format!("UAsobi{stem}{}", if taken { "s" } else { "" });
        Self { stem, name, includes: vec!["AsobiClient.h"], ..Self::default() }
    }

    /// Declares a delegate, and gives its handler.
    fn add_delegate(&mut self, name: &str, fields: &[Field]) -> String {
        let count = if fields.len() == 1 { "Two" } else { "Three" };
        let list: String = fields.iter().map(|field| format!(", {}, {}", field.passed(), field.name)).collect();
        self.delegates +=
            &format!("DECLARE_DYNAMIC_DELEGATE_{count}Params(FOnAsobi{name}Response, bool, bSuccess{list});\n");
        let value = |field: &Field| match (&*field.key, &*field.kind) {
            ("!", "FString") => "Reply.Error().Reason".to_owned(),
            ("!", _) => "Reply.Error()".to_owned(),
            (_, kind) => format!("Tickwire::As<{kind}>({})", field.place_in("Reply.Payload")),
        };
        answer(name, &fields.iter().map(value).collect::<Vec<_>>())
    }

    /// Declares a call, and gives its definition.
    fn add_call(&mut self, row: &[&str], operations: &[Operation]) -> Result<String> {
        let (words, delegate) = match &row[2..] {
            [words @ .., ">", delegate] => (words, *delegate),
            words => (words, ""),
        };
        let fields = fields(words);
        let parameters: String = fields.iter().map(|field| field.parameter() + ", ").collect();
        let signature = format!("{}({parameters}const FOnAsobi{delegate}Response& Callback)", row[0]);
        self.functions += &format!("\tUFUNCTION(BlueprintCallable, Category = \"Asobi|{}\")\n", self.stem);
        self.functions += &format!("\tvoid {signature};\n\n");
        if row[1] == "-" {
            return Ok(String::new());
        }
        let call =
            format!("UAsobiClient::RequestOn(Client, {}, Answer(Callback));", request(row[1], &fields, operations)?);
        Ok(format!("void {}::{signature}\n{{\n\t{call}\n}}\n\n", self.name))
    }

    fn header(&self) -> (String, String) {
        let Self { stem, name, delegates, functions, .. } = self;
        let mut body = format!(
            "{delegates}\nUCLASS(BlueprintType)\nclass ASOBISDK_API {name} : public UObject\n{{\n\tGENERATED_BODY()\n\n\
             public:\n\tUFUNCTION(BlueprintCallable, Category = \"Asobi|{stem}\")\n\tvoid Init(UAsobiClient* InClient);\n\n\
             {functions}private:\n\tUPROPERTY()\n\tTObjectPtr<UAsobiClient> Client;\n}};\n"
        );
        if !name.ends_with(stem) {
            body += &format!("\n/** The official name, which FAsobi{stem} keeps from being reflected. */\n");
            body += &format!("using UAsobi{stem} = {name};\n");
        }
        header(&format!("Asobi{stem}"), &self.includes, &body)
    }
}
