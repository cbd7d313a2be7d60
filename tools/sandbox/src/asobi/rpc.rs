//! `rpc.call`, on the socket and over REST.

use serde_json::{Value, json};

use super::refusal::{Answer, refuse};
use super::session::{Caller, envelope};
use super::{Output, Server, SocketId};

/// An answer's type and payload.
fn outcome(answer: Answer) -> (&'static str, Value) {
    match answer {
        Ok(result) => ("rpc.ok", json!({"result": result})),
        Err(refusal) => ("rpc.error", refusal.to_json()),
    }
}

impl Server {
    pub(super) fn socket_rpc(&mut self, socket: SocketId, caller: Option<&Caller>, message: &Value) {
        let printable =
            |cid: &str| (1..=64).contains(&cid.len()) && cid.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        let cid = message.get("cid").filter(|cid| cid.as_str().is_some_and(printable));
        let payload = &message["payload"];
        let method = payload["method"].as_str().unwrap_or_default();
        let queued = self.network.delivered.len();
        let answer = if cid.is_none() {
            Err(refuse(400, "rpc.invalid_cid"))
        } else if payload["protocol"] != 1 {
            Err(refuse(400, "rpc.unsupported_protocol").with_details(json!({"supported": [1]})))
        } else if caller.is_none() {
            Err(refuse(401, "unauthenticated"))
        } else if method == "sandbox.never" {
            return;
        } else {
            self.call(Some(socket), method, payload)
        };
        let (kind, payload) = outcome(answer);
        let reply = Output::Text(socket, envelope(kind, &payload, cid));
        if method == "sandbox.set" {
            // The answer goes ahead of the stall or the cut that it reports.
            self.network.delivered.insert(queued, reply);
        } else {
            self.emit(reply);
        }
    }

    pub(super) fn rest_rpc(&mut self, method: &str, body: &Value) -> (u16, String) {
        let answer = self.call(None, method, body);
        let status = answer.as_ref().map_or_else(|refusal| refusal.status, |_| 200);
        let (kind, payload) = outcome(answer);
        (status, envelope(kind, &payload, None))
    }

    fn call(&mut self, socket: Option<SocketId>, method: &str, request: &Value) -> Answer {
        let no_params = json!({});
        let params = request.get("params").unwrap_or(&no_params);
        let invalid = || refuse(400, "rpc.invalid_params");
        match method {
            _ if !params.is_object() => Err(invalid()),
            "asobi.datagram.open" => self.mint(socket.ok_or_else(|| refuse(503, "datagram_unavailable"))?),
            "asobi.datagram.close" => {
                let conn_id = params["conn_id"].as_u64().ok_or_else(invalid)?;
                self.counters.revocations += 1;
                if let Ok(conn_id) = conn_id.try_into() {
                    self.credentials.revoke(conn_id);
                }
                Ok(json!({"closed": true}))
            }
            "sandbox.echo" => Ok(params.clone()),
            "sandbox.set" => self.answer_set(params),
            _ => Err(refuse(404, "rpc.unknown_method")),
        }
    }
}
