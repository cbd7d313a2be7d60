//! An operation and its arguments to the bytes of a request.

use http::Method;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::operations::Role;
use super::{Carrier, HttpRequest, Operation};
use crate::value::{Kind, Value, unwritable};
use crate::{Error, Result};

/// The server refuses a longer socket message without saying which request it was.
const MAX_SOCKET_MESSAGE_BYTES: usize = 65_536;
/// The server drops longer chat in silence.
const MAX_CHAT_BYTES: usize = 2_000;

/// All but RFC 3986's unreserved characters.
const IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// All that RFC 3986 keeps out of a path's segment. The server never decodes a path, so nothing more may be encoded:
/// "global%3Alobby" is not the channel "global:lobby".
const IN_SEGMENT: &AsciiSet =
    &IN_RAW_PATH.add(b'%').add(b'/').add(b'?').add(b'[').add(b'\\').add(b']').add(b'^').add(b'{').add(b'|').add(b'}');
/// What no request target may hold. A raw path is otherwise taken as already encoded.
const IN_RAW_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');

/// Checks that the arguments are an object with everything that the operation requires.
pub(super) fn check_arguments(operation: &Operation, arguments: Value) -> Result<()> {
    let name = operation.name;
    if !arguments.is_nothing() && arguments.kind() != Kind::Object {
        return Err(Error::argument(format!("the arguments of {name} must be an object")));
    }
    match operation.params().find(|&(param, required)| required && arguments.get(param).kind() == Kind::Absent) {
        Some((param, _)) => Err(Error::argument(format!("{name} needs the argument {param}"))),
        None => Ok(()),
    }
}

pub(super) fn http_request(operation: &Operation, arguments: Value) -> Result<HttpRequest> {
    let Carrier::Rest(method, path) = operation.carrier else { return raw_http_request(arguments) };
    let mut target = String::from("/api/v1");
    for segment in path.split('/').skip(1) {
        target.push('/');
        match placeholder(segment) {
            Some(param) => push_segment(&mut target, param, arguments.get(param))?,
            None => target.push_str(segment),
        }
    }
    let in_path =
        |key: Value| path.split('/').any(|segment| placeholder(segment).is_some_and(|p| key.as_str() == Some(p)));
    let others = arguments.entries().filter(|&(key, _)| !in_path(key));
    let mut body = Vec::new();
    match *method {
        Method::GET | Method::DELETE => push_query(&mut target, others)?,
        _ if operation.role == Role::Rpc => {
            write_json(&mut body, &Rpc { method: None, params: arguments.get("params") })?
        }
        _ => serde_json::Serializer::new(&mut body).collect_map(others).map_err(unwritable)?,
    }
    Ok(HttpRequest { method: method.clone(), target, bearer: String::new(), body })
}

fn placeholder(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

fn raw_http_request(arguments: Value) -> Result<HttpRequest> {
    let method = arguments.get("method").as_str().unwrap_or_default();
    let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
    let method = methods.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(method));
    let method = method.ok_or_else(|| Error::argument("method must be GET, POST, PUT, PATCH or DELETE"))?;
    let path = arguments.get("path").as_str().filter(|path| path.starts_with('/'));
    let path = path.ok_or_else(|| Error::argument("path must start with a slash, as in /api/v1/wallets"))?;
    let (mut target, mut body) = (utf8_percent_encode(path, IN_RAW_PATH).to_string(), Vec::new());
    let query = arguments.get("query");
    if !query.is_nothing() && query.kind() != Kind::Object {
        return Err(Error::argument("query must be an object"));
    }
    push_query(&mut target, query.entries())?;
    if !arguments.get("body").is_nothing() {
        write_json(&mut body, &arguments.get("body"))?;
    }
    Ok(HttpRequest { method, target, bearer: String::new(), body })
}

fn scalar_text(param: &str, value: Value) -> Result<String> {
    match value.kind() {
        Kind::Text => Ok(value.as_str().unwrap_or_default().to_owned()),
        Kind::Bool | Kind::Int => value.to_json(),
        Kind::Float => Ok(value.node().number.to_string()),
        _ => Err(Error::argument(format!("{param} must be a text, a number or a boolean"))),
    }
}

fn push_segment(target: &mut String, param: &str, value: Value) -> Result<()> {
    let text = scalar_text(param, value)?;
    // Servers resolve these even when they are percent-encoded, and would answer for another route.
    if matches!(text.as_str(), "" | "." | "..") {
        return Err(Error::argument(format!("{param} cannot be {text:?}: it is part of the path")));
    }
    target.extend(utf8_percent_encode(&text, IN_SEGMENT));
    Ok(())
}

fn push_query<'a>(target: &mut String, pairs: impl Iterator<Item = (Value<'a>, Value<'a>)>) -> Result<()> {
    for (key, value) in pairs.filter(|(_, value)| !value.is_nothing()) {
        let key = scalar_text("a query's key", key)?;
        target.push(if target.contains('?') { '&' } else { '?' });
        target.extend(utf8_percent_encode(&key, IN_VALUE));
        target.push('=');
        target.extend(utf8_percent_encode(&scalar_text(&key, value)?, IN_VALUE));
    }
    Ok(())
}

/// The text of an operation's socket message. `cid` is left out where no reply comes.
pub(super) fn socket_request(operation: &Operation, arguments: Value, cid: &str) -> Result<Vec<u8>> {
    let tag = if operation.carrier == Carrier::Socket { Tag::Cid(cid) } else { Tag::None };
    let text = |param| arguments.get(param).as_str().ok_or_else(|| Error::argument(format!("{param} must be a text")));
    if operation.name == "chat.send" && text("content")?.len() > MAX_CHAT_BYTES {
        return Err(Error::limit("the server drops chat of more than 2,000 bytes"));
    }
    let mut json = Vec::new();
    match operation.role {
        Role::Raw => socket_message(&mut json, text("type")?, &Object(arguments.get("payload")), tag),
        Role::Rpc => {
            let call = Rpc { method: Some(text("method")?), params: arguments.get("params") };
            socket_message(&mut json, operation.name, &call, tag)
        }
        _ => socket_message(&mut json, operation.name, &Object(arguments), tag),
    }?;
    Ok(json)
}

/// What a socket message carries beside its type and payload.
#[derive(Clone, Copy)]
pub(super) enum Tag<'a> {
    None,
    Cid(&'a str),
    Seq(u64),
}

/// Replaces `json` with one socket message.
pub(super) fn socket_message(json: &mut Vec<u8>, name: &str, payload: &impl Serialize, tag: Tag) -> Result<()> {
    json.clear();
    let mut writer = serde_json::Serializer::new(&mut *json);
    let mut write = || {
        let mut envelope = writer.serialize_map(None)?;
        envelope.serialize_entry("type", name)?;
        envelope.serialize_entry("payload", payload)?;
        match tag {
            Tag::None => {}
            Tag::Cid(cid) => envelope.serialize_entry("cid", cid)?,
            Tag::Seq(seq) => envelope.serialize_entry("seq", &seq)?,
        }
        envelope.end()
    };
    write().map_err(unwritable)?;
    if json.len() > MAX_SOCKET_MESSAGE_BYTES {
        return Err(Error::limit(format!("{name} takes {} bytes, and the server's limit is 65,536", json.len())));
    }
    Ok(())
}

/// Replaces `json` with the body of an input datagram.
pub(super) fn datagram_input(json: &mut Vec<u8>, input: Value, seq: u64) -> Result<()> {
    json.clear();
    let mut writer = serde_json::Serializer::new(json);
    let mut write = || {
        let mut body = writer.serialize_map(None)?;
        body.serialize_entry("input", &Object(input))?;
        body.serialize_entry("seq", &seq)?;
        body.end()
    };
    write().map_err(unwritable)
}

fn write_json(json: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(json, value).map_err(unwritable)
}

/// A value that is written as `{}` when there is none, since the server refuses null for a payload.
pub(super) struct Object<'a>(pub Value<'a>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0.is_nothing() { out.serialize_map(Some(0))?.end() } else { self.0.serialize(out) }
    }
}

/// An RPC's payload. Over REST the method is in the path.
struct Rpc<'a> {
    method: Option<&'a str>,
    params: Value<'a>,
}

impl Serialize for Rpc<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut call = out.serialize_map(None)?;
        if let Some(method) = self.method {
            call.serialize_entry("protocol", &1)?;
            call.serialize_entry("method", method)?;
        }
        call.serialize_entry("params", &Object(self.params))?;
        call.end()
    }
}
