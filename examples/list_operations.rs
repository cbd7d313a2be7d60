//! Prints every Asobi operation as a line of JSON. The bindings' named wrappers are generated from this.

use tickwire::asobi::{Carrier, OPERATIONS};

fn main() {
    for operation in OPERATIONS {
        let (carrier, route) = match operation.carrier {
            Carrier::Rest(method, path) => ("rest", Some(format!("{method} /api/v1{path}"))),
            Carrier::RawRest => ("rest", None),
            Carrier::Socket => ("socket", None),
            Carrier::SocketSend => ("socket_send", None),
        };
        let params: Vec<_> = operation.params().collect();
        let row = serde_json::json!({ "name": operation.name, "carrier": carrier, "route": route, "params": params });
        println!("{row}");
    }
}
