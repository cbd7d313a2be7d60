//! A member or parameter in the notation of official.txt, and the C++ that declares, reads and sends it.

pub struct Field {
    pub name: String,
    /// Its C++ type.
    pub kind: String,
    pub default: Option<String>,
    /// Its name on the wire.
    pub key: String,
    only_if_true: bool,
}

impl Field {
    pub fn parse(word: &str) -> Self {
        let (rest, key) = split(word.trim_end_matches('?'), '@');
        let (rest, default) = split(rest, '=');
        let (name, kind) = split(rest, ':');
        let kind = kind.map_or_else(|| if name.starts_with('b') { "bool" } else { "FString" }.to_owned(), cpp_type);
        let zero = match &*kind {
            "bool" => Some("false"),
            "int32" | "int64" | "float" => Some("0"),
            _ => None,
        };
        let stem = name.trim_start_matches('b').trim_end_matches("Json");
        let words = stem.chars().flat_map(|letter| [letter.is_uppercase().then_some('_'), Some(letter)]).flatten();
        let key = key.map_or_else(|| words.skip(1).collect::<String>().to_lowercase(), str::to_owned);
        let default = default.or(zero).map(str::to_owned);
        Self { name: name.to_owned(), kind, default, key, only_if_true: word.ends_with('?') }
    }

    /// Its type as a parameter.
    pub fn passed(&self) -> String {
        if self.kind.starts_with(['F', 'T']) { format!("const {}&", self.kind) } else { self.kind.clone() }
    }

    pub fn parameter(&self) -> String {
        format!("{} {}", self.passed(), self.name)
    }

    /// Its place in the `tickwire::Value` called `object`.
    pub fn place_in(&self, object: &str) -> String {
        match split(&self.key, '/') {
            (".", _) => object.to_owned(),
            (key, Some(index)) => format!("{object}[\"{key}\"].at({index})"),
            (key, None) => format!("{object}[\"{key}\"]"),
        }
    }

    /// It as a `tickwire::Member`.
    pub fn member(&self, required: bool) -> String {
        let name = &self.name;
        let value = match &*self.kind {
            "FString" if name.ends_with("Json") => format!("Tickwire::Json({name})"),
            "FString" if required => format!("Tickwire::Utf8({name})"),
            "TArray<FString>" => format!("Tickwire::List({name})"),
            "EAsobiFlag" => format!("Tickwire::Optional({name} != EAsobiFlag::Unset, {name} == EAsobiFlag::Yes)"),
            "bool" if self.only_if_true => format!("Tickwire::Optional({name}, true)"),
            kind if required || kind == "bool" => name.clone(),
            _ => format!("Tickwire::Optional({name})"),
        };
        format!("{{\"{}\", {value}}}", self.key)
    }
}

fn split(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

fn cpp_type(kind: &str) -> String {
    match kind {
        "" => "FString".to_owned(),
        "JsonValue" => "TSharedPtr<FJsonValue>".to_owned(),
        _ if kind.starts_with('[') => format!("TArray<{}>", cpp_type(kind.trim_matches(['[', ']']))),
        "int32" | "int64" | "float" | "ETickwireError" | "EAsobiFlag" => kind.to_owned(),
        _ => format!("FAsobi{kind}"),
    }
}
