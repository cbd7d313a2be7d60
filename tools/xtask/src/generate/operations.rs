//! The operations table, as the library that was just built has it.

use serde_json::{Value, from_value};

use crate::shell::{Run, command};
use crate::{Result, cargo};

/// How an operation travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    Rest,
    Socket,
    /// A socket message that the server does not answer.
    SocketSend,
}

pub struct Operation {
    /// A group and a verb, such as "world.join".
    pub name: String,
    pub carrier: Carrier,
    /// Such as "GET /api/v1/worlds". A socket message and the raw request have none.
    pub route: Option<String>,
    /// Each argument's name, and whether it is required.
    pub params: Vec<(String, bool)>,
}

impl Operation {
    pub fn group(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// What goes on the wire, in Markdown.
    pub fn summary(&self) -> String {
        let name = if self.group() == "socket" { "any type".to_owned() } else { format!("`{}`", self.name) };
        match (self.carrier, &self.route) {
            (_, Some(route)) => format!("`{route}`"),
            (Carrier::Rest, None) => "Any method and path".to_owned(),
            (Carrier::Socket, None) => format!("A socket request of {name}"),
            (Carrier::SocketSend, None) => format!("A socket message of {name}, which the server does not answer"),
        }
    }
}

pub fn all() -> Result<Vec<Operation>> {
    let parse = |line| {
        let mut row: Value = serde_json::from_str(line)?;
        let carrier = match row["carrier"].as_str() {
            Some("rest") => Carrier::Rest,
            Some("socket") => Carrier::Socket,
            _ => Carrier::SocketSend,
        };
        let (name, route) = (from_value(row["name"].take())?, from_value(row["route"].take())?);
        Ok(Operation { name, carrier, route, params: from_value(row["params"].take())? })
    };
    command(&cargo::debug()?.list_operations).read()?.lines().map(parse).collect()
}
