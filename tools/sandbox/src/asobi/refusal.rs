//! The server's error shapes. Codes and statuses are the real ones; the wording is not.

use serde_json::{Value, json};

/// A refused REST request or RPC.
pub(super) struct Refusal {
    pub status: u16,
    code: &'static str,
    details: Value,
}

/// A result or a refusal, for REST and RPC alike.
pub(super) type Answer = Result<Value, Refusal>;

pub(super) fn refuse(status: u16, code: &'static str) -> Refusal {
    Refusal { status, code, details: json!({}) }
}

impl Refusal {
    pub fn with_details(self, details: Value) -> Self {
        Self { details, ..self }
    }

    pub fn to_json(&self) -> Value {
        let message = format!("Refused: {}.", self.code.replace(['.', '_'], " "));
        let mut body = json!({"error": {"code": self.code, "message": message, "details": self.details}});
        // Older clients read these two beside the error.
        for name in ["fields", "retry_after"] {
            if let Some(value) = self.details.get(name) {
                body[name] = value.clone();
            }
        }
        body
    }
}

/// A string that a request must have.
pub(super) fn required<'a>(body: &'a Value, name: &str) -> Result<&'a str, Refusal> {
    body[name].as_str().ok_or_else(|| refuse(400, "missing_field"))
}

/// The refusal that goes with a socket error's `reason`.
pub(super) fn for_reason(reason: &'static str) -> Refusal {
    match reason {
        "invalid_json" | "invalid_message" | "invalid_payload" | "unknown_type" => refuse(400, reason),
        "rate_limited" | "join_rate_limited" => refuse(429, reason),
        "payload_too_large" => refuse(413, reason),
        "invalid_token" => refuse(401, "unauthenticated"),
        "not_authorized" | "not_owner" => refuse(403, "forbidden"),
        "world_not_found" => refuse(404, "world.not_found"),
        "already_in_world" => refuse(409, "world.already_joined"),
        "match_not_found" => refuse(404, "match.not_found"),
        "match_full" => refuse(409, "match.full"),
        "not_in_match" => refuse(409, "match.not_in_match"),
        "unknown_mode" => refuse(400, "matchmaker.unknown_mode"),
        "invalid_channel_id" => refuse(400, "chat.invalid_channel_id"),
        "too_many_channels" => refuse(429, "chat.too_many_channels"),
        _ => refuse(400, "ws.request_failed").with_details(json!({"reason": reason})),
    }
}
