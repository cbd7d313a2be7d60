//! The UDP gateway: credentials, bindings and the uplink.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use data_encoding::BASE64;
use fastrand::Rng;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::lobby::Carrier;
use super::refusal::{Answer, refuse};
use super::schedule::Window;
use super::server::Timer;
use super::wire::{self, opcode};
use super::zone::REFRESH_TICKS;
use super::{Gateway, Output, Server, SocketId};

const LIFETIME: Duration = Duration::from_secs(60);
/// Expired credentials are swept up this often.
const SWEEP_PERIOD: Duration = Duration::from_secs(30);
const LATE_POSES: Duration = Duration::from_millis(180);
const SLOW_INPUT_PERIOD: Duration = Duration::from_millis(100);
const SLOW_INPUT_BACKLOG: u32 = 15;
const MIN_HELLO_BYTES: usize = 64;
const MAC_LEN: usize = 16;

struct Credential {
    socket: SocketId,
    key: [u8; 32],
    cseq: u64,
    greeted: bool,
    /// The latest challenge, and the path that it was sent down.
    challenge: Option<([u8; 8], Path)>,
    bound: Option<Path>,
    rebinds: Window,
    ingress: Window,
    inputs: Window,
    next_input_due: Duration,
}

#[derive(Clone, Copy)]
struct Path {
    address: SocketAddr,
    tag: u64,
}

pub(super) struct Credentials {
    pub epoch: u16,
    by_conn: BTreeMap<u32, Credential>,
    /// The credential that gets each socket's poses.
    targets: BTreeMap<SocketId, u32>,
}

impl Credentials {
    pub fn new(rng: &mut Rng) -> Self {
        Self { epoch: rng.u16(1..), by_conn: BTreeMap::new(), targets: BTreeMap::new() }
    }

    pub fn pose_target(&self, socket: SocketId) -> Option<u32> {
        self.targets.get(&socket).copied().filter(|conn_id| self.by_conn.contains_key(conn_id))
    }

    pub fn revoke(&mut self, conn_id: u32) {
        self.by_conn.remove(&conn_id);
    }

    /// Stops a closed socket's poses. Credentials that will expire by themselves still get pongs.
    pub fn forget_socket(&mut self, socket: SocketId, will_expire: bool) {
        if !will_expire {
            self.by_conn.retain(|_, credential| credential.socket != socket);
        }
        self.targets.remove(&socket);
    }
}

struct Uplink<'a> {
    opcode: u8,
    conn_id: u32,
    cseq: u64,
    body: &'a [u8],
    signed: &'a [u8],
    mac: &'a [u8],
}

impl<'a> Uplink<'a> {
    fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (signed, mac) = datagram.split_last_chunk::<MAC_LEN>()?;
        let (&[magic, version, opcode, flags], rest) = signed.split_first_chunk()?;
        let (&conn_id, rest) = rest.split_first_chunk()?;
        let (&path_tag, rest) = rest.split_first_chunk::<8>()?;
        let (&cseq, body) = rest.split_first_chunk()?;
        let long_enough = match opcode {
            opcode::HELLO => datagram.len() >= MIN_HELLO_BYTES,
            opcode::HELLO_CONFIRM | opcode::PING => body.len() >= 8,
            opcode::BYE | opcode::INPUT => true,
            _ => return None,
        };
        let sound = [magic, version] == wire::MAGIC_AND_VERSION && flags == 0 && path_tag == [0; 8];
        let (conn_id, cseq) = (u32::from_le_bytes(conn_id), u64::from_le_bytes(cseq));
        (sound && long_enough && datagram.len() <= wire::MAX_DATAGRAM).then_some(Self {
            opcode,
            conn_id,
            cseq,
            body,
            signed,
            mac,
        })
    }

    fn is_signed_with(&self, key: &[u8]) -> bool {
        Hmac::<Sha256>::new_from_slice(key)
            .is_ok_and(|mac| mac.chain_update(self.signed).verify_truncated_left(self.mac).is_ok())
    }
}

impl Server {
    pub(super) fn mint(&mut self, socket: SocketId) -> Answer {
        let gateway = self.config.gateway;
        if gateway == Gateway::Absent {
            self.counters.mints_refused += 1;
            return Err(refuse(503, "datagram_unavailable"));
        }
        self.counters.mints += 1;
        let (conn_id, key) = (self.rng.u32(..), [(); 32].map(|()| self.rng.u8(..)));
        let credential = Credential {
            socket,
            key,
            cseq: 0,
            greeted: false,
            challenge: None,
            bound: None,
            rebinds: Window::default(),
            ingress: Window::default(),
            inputs: Window::default(),
            next_input_due: Duration::ZERO,
        };
        self.credentials.by_conn.insert(conn_id, credential);
        if self.config.faults.early_handover {
            self.credentials.targets.insert(socket, conn_id);
        }
        let expiry = self.now + LIFETIME + SWEEP_PERIOD.mul_f64(self.rng.f64());
        self.timers.add(expiry, Timer::ExpireCredential { conn_id });
        let fields = self.config.pose_fields.iter().filter(|_| gateway != Gateway::EmptyFields);
        let fields: Vec<_> = fields.map(|(name, scale)| json!({"name": name, "scale": scale})).collect();
        Ok(json!({
            "conn_id": conn_id, "kup": BASE64.encode(&key), "epoch": self.credentials.epoch,
            "endpoint": if gateway == Gateway::EmptyEndpoint { "" } else { &self.config.endpoint },
            "expires_in": LIFETIME.as_secs(),
            "period_ticks": if fields.is_empty() { 0 } else { REFRESH_TICKS }, "fields": fields,
        }))
    }

    pub(super) fn expire_credential(&mut self, conn_id: u32) {
        let Some(credential) = self.credentials.by_conn.get(&conn_id) else { return };
        if self.config.faults.silent_expiry || credential.bound.is_none() {
            self.counters.credentials_expired += 1;
            self.credentials.revoke(conn_id);
        }
    }

    pub(super) fn on_datagram(&mut self, from: SocketAddr, datagram: &[u8]) {
        let counters = &mut self.counters;
        let Some(uplink) = Uplink::parse(datagram) else { return counters.udp_malformed += 1 };
        let conn_id = uplink.conn_id;
        let Some(credential) = self.credentials.by_conn.get_mut(&conn_id) else {
            return counters.udp_unknown_conn += 1;
        };
        if !credential.ingress.allow(self.now, 120, 1) {
            return counters.udp_rate_limited += 1;
        }
        if !uplink.is_signed_with(&credential.key) {
            return counters.udp_bad_mac += 1;
        }
        if uplink.cseq <= credential.cseq {
            return counters.udp_stale_cseq += 1;
        }
        credential.cseq = uplink.cseq;
        let faults = self.config.faults;
        let bound_here = credential.bound.filter(|path| path.address == from);
        match uplink.opcode {
            opcode::HELLO => {
                counters.hellos += 1;
                if !std::mem::replace(&mut credential.greeted, true) && faults.lose_first_hello {
                    return;
                }
                let moved = credential.bound.is_some() && bound_here.is_none();
                if moved && faults.rebind_limit && !credential.rebinds.allow(self.now, 3, 60) {
                    counters.bindings_destroyed += 1;
                    return self.credentials.revoke(conn_id);
                }
                let pending = credential.challenge.map(|(_, path)| path).filter(|path| path.address == from);
                let path = bound_here.or(pending).unwrap_or(Path { address: from, tag: self.rng.u64(1..) });
                let challenge = self.rng.u64(..).to_le_bytes();
                credential.challenge = Some((challenge, path));
                self.send_datagram(path, opcode::HELLO_OK, conn_id, &challenge);
            }
            opcode::HELLO_CONFIRM => {
                let answered = |(challenge, path): &mut ([u8; 8], Path)| {
                    path.address == from && uplink.body.starts_with(challenge)
                };
                let Some((_, path)) = credential.challenge.take_if(answered) else {
                    return counters.udp_bad_challenge += 1;
                };
                counters.bindings += 1;
                credential.bound = Some(path);
                if !faults.early_handover {
                    self.credentials.targets.insert(credential.socket, conn_id);
                }
            }
            opcode::PING => {
                counters.udp_pings += 1;
                let tag = credential.bound.map_or(0, |path| path.tag);
                if bound_here.is_some() || faults.pong_unbound {
                    let body = [&uplink.body[..8], &self.unix_ms().to_le_bytes()].concat();
                    self.send_datagram(Path { address: from, tag }, opcode::PONG, conn_id, &body);
                }
            }
            opcode::BYE => {
                counters.byes += 1;
                self.credentials.revoke(conn_id);
            }
            _ => {
                let period = if faults.slow_input { SLOW_INPUT_PERIOD } else { Duration::ZERO };
                let due = self.now.max(credential.next_input_due);
                if due - self.now > SLOW_INPUT_PERIOD * SLOW_INPUT_BACKLOG || !credential.inputs.allow(self.now, 60, 1)
                {
                    return counters.udp_inputs_dropped += 1;
                }
                credential.next_input_due = due + period;
                self.timers.add(due, Timer::UdpInput { socket: credential.socket, body: uplink.body.into() });
            }
        }
    }

    pub(super) fn apply_udp_input(&mut self, socket: SocketId, body: &[u8]) {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let input = body.get("input").filter(|input| input.is_object()).unwrap_or(&body);
        if self.queue_input(socket, input, &body["seq"], Carrier::Udp).is_err() {
            self.counters.udp_malformed += 1;
        }
    }

    pub(super) fn schedule_poses(&mut self, conn_id: u32, bodies: &[Vec<u8>]) {
        let usual = if self.config.faults.late_poses { LATE_POSES } else { Duration::ZERO };
        let delay = self.network.switches.pose_delay.unwrap_or(usual);
        if delay.is_zero() {
            self.send_poses(conn_id, bodies);
        } else if !bodies.is_empty() {
            self.timers.add(self.now + delay, Timer::Poses { conn_id, bodies: bodies.into() });
        }
    }

    pub(super) fn send_poses(&mut self, conn_id: u32, bodies: &[Vec<u8>]) {
        if let Some(path) = self.credentials.by_conn.get(&conn_id).and_then(|credential| credential.bound) {
            for body in bodies {
                self.counters.pose_datagrams += 1;
                self.send_datagram(path, opcode::POSE, conn_id, body);
            }
        }
    }

    fn send_datagram(&mut self, path: Path, opcode: u8, conn_id: u32, body: &[u8]) {
        let tag = if self.config.faults.zero_path_tag { 0 } else { path.tag };
        self.emit(Output::Datagram(path.address, wire::downlink(opcode, conn_id, tag, body)));
    }
}
