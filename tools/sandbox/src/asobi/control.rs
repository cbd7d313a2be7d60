//! The switches and actions as JSON, for programs in other languages.

use std::time::Duration;

use serde_json::{Value, json};

use super::refusal::{Answer, refuse};
use super::rest::Request;
use super::{Config, Faults, Gateway, Server, Switches};

const LONGEST_DELAY_MS: f64 = 3_600_000.0;

type Action<'a> = Box<dyn FnOnce(&mut Server) -> Result<(), String> + 'a>;

fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| format!("expected true or false, not {value}"))
}

fn number(value: &Value, most: f64) -> Result<f64, String> {
    let number = value.as_f64().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| format!("expected a number from 0 to {most}, not {value}"))
}

fn millis(value: &Value) -> Result<Duration, String> {
    Ok(Duration::from_micros((number(value, LONGEST_DELAY_MS)? * 1000.0) as u64))
}

fn text<'a>(value: &'a Value, name: &str) -> Result<&'a str, String> {
    value[name].as_str().ok_or_else(|| format!("expected an object with the text {name:?}"))
}

fn set_faults(faults: &mut Faults, value: &Value) -> Result<(), String> {
    match value {
        Value::Object(named) => {
            for (name, present) in named {
                *faults.by_name(name).ok_or_else(|| format!("there is no fault {name:?}"))? = flag(present)?;
            }
        }
        _ if value == "real" => *faults = Faults::REAL,
        _ if value == "mended" => *faults = Faults::MENDED,
        _ => return Err(format!(r#"expected "real", "mended" or an object, not {value}"#)),
    }
    Ok(())
}

/// Changes a setting; false if there is none of this name.
fn set(config: &mut Config, switches: &mut Switches, name: &str, value: &Value) -> Result<bool, String> {
    match name {
        "udp_loss" => switches.udp_loss = number(value, 1.0)?,
        "udp_delay_ms" => switches.udp_delay = millis(value)?,
        "udp_jitter_ms" => switches.udp_jitter = millis(value)?,
        "block_udp" => switches.block_udp(flag(value)?),
        "block_udp_up" => switches.block_udp_up = flag(value)?,
        "block_udp_down" => switches.block_udp_down = flag(value)?,
        "ws_delay_ms" => switches.ws_delay = millis(value)?,
        "stall_sockets" => switches.stall_sockets = flag(value)?,
        "refuse_connections" => switches.refuse_connections = flag(value)?,
        "pose_delay_ms" => switches.pose_delay = (!value.is_null()).then(|| millis(value)).transpose()?,
        "lose_frames" => switches.lose_frames = number(value, u32::MAX.into())? as u32,
        "faults" => set_faults(&mut config.faults, value)?,
        "binary_wire" => config.binary_wire = flag(value)?,
        "legacy_twins" => config.legacy_twins = flag(value)?,
        "rest_limits" => config.rest_limits = flag(value)?,
        "log" => config.log = flag(value)?,
        "gateway" => {
            config.gateway = match value.as_str() {
                Some("present") => Gateway::Present,
                Some("absent") => Gateway::Absent,
                Some("empty_fields") => Gateway::EmptyFields,
                Some("empty_endpoint") => Gateway::EmptyEndpoint,
                _ => return Err(format!("expected present, absent, empty_fields or empty_endpoint, not {value}")),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn action<'a>(name: &'a str, value: &'a Value) -> Result<Action<'a>, String> {
    let act: fn(&mut Server, bool) = match name {
        "freeze" => |server, on| server.frozen = on,
        "stall_open_sockets" => Server::stall_open_sockets,
        "drop_sockets" => |server, on| {
            if on {
                server.drop_sockets(server.now)
            }
        },
        "restart" => |server, on| {
            if on {
                server.restart(server.now)
            }
        },
        "expire_tokens" => |server, on| {
            if on {
                server.expire_tokens()
            }
        },
        "revoke_tokens" => |server, on| {
            if on {
                server.revoke_tokens()
            }
        },
        "push" => return Ok(Box::new(move |server| server.push_as_told(value))),
        "spawn_entity" | "set_entity" | "remove_entity" => {
            let id = text(value, "id")?;
            return Ok(Box::new(move |server| server.edit_as_told(name, id, value)));
        }
        _ => return Err("there is no such switch or action".into()),
    };
    let on = flag(value)?;
    Ok(Box::new(move |server| {
        act(server, on);
        Ok(())
    }))
}

impl Server {
    /// Applies an object of switches and actions, such as `{"block_udp": true}`; docs/sandbox.md
    /// lists them. An unknown name or an unfit setting changes nothing.
    pub fn set(&mut self, changes: &Value) -> Result<(), String> {
        let changes = changes.as_object().ok_or("expected a JSON object")?;
        let (mut config, mut switches) = (self.config.clone(), self.network.switches.clone());
        let mut actions = Vec::new();
        for (name, value) in changes {
            let blame = |cause| format!("{name}: {cause}");
            if !set(&mut config, &mut switches, name, value).map_err(blame)? {
                actions.push((name, action(name, value).map_err(blame)?));
            }
        }
        (self.config, self.network.switches) = (config, switches);
        actions.into_iter().try_for_each(|(name, act)| act(self).map_err(|cause| format!("{name}: {cause}")))
    }

    pub(super) fn answer_set(&mut self, changes: &Value) -> Answer {
        self.set(changes)
            .map_err(|cause| refuse(400, "sandbox.invalid_setting").with_details(json!({"cause": cause})))?;
        Ok(json!({"success": true}))
    }

    /// The routes under `/sandbox`, which need no token and ignore the switches.
    pub(super) fn control_route(&mut self, request: &Request, path: &[&str]) -> Option<Answer> {
        Some(match (request.method, path) {
            ("POST", ["set"]) => self.answer_set(&request.body),
            ("GET", ["counters"]) => Ok(self.counters.to_json()),
            ("GET", ["log"]) => Ok(self.take_log().iter().map(|entry| entry.to_json()).collect()),
            ("GET", ["truth"]) => match request.query("player") {
                Some(player) if self.accounts.players.contains_key(player) => Ok(json!(self.truth(player))),
                _ => Err(refuse(404, "player.not_found")),
            },
            _ => return None,
        })
    }

    fn push_as_told(&mut self, order: &Value) -> Result<(), String> {
        let message = match order.get("message").ok_or(r#"expected an object with a "message""#)? {
            Value::String(text) => text.clone(),
            message => message.to_string(),
        };
        let told =
            |player: Option<&str>| player.is_some() && order["player"].as_str().is_none_or(|only| player == Some(only));
        let sockets = self.sockets.iter().filter(|(_, socket)| told(socket.player.as_deref()));
        let sockets: Vec<_> = sockets.map(|(&id, _)| id).collect();
        sockets.iter().for_each(|&id| self.emit(super::Output::Text(id, message.clone())));
        if sockets.is_empty() { Err("no such player has a session".into()) } else { Ok(()) }
    }

    fn edit_as_told(&mut self, edit: &str, id: &str, order: &Value) -> Result<(), String> {
        let world = match (order["world"].as_str(), &self.worlds()[..]) {
            (Some(world), _) => world.to_owned(),
            (None, [only]) => only.clone(),
            (None, all) => return Err(format!(r#"{} worlds are running, so "world" is needed"#, all.len())),
        };
        match edit {
            "spawn_entity" => self.spawn_entity(&world, id, order["fields"].clone()),
            "set_entity" => self.set_entity(&world, id, order["fields"].clone()),
            _ => self.remove_entity(&world, id),
        }
    }
}
