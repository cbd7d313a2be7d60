//! A mint's reply, and what its datagrams must show.

use std::time::Duration;

use data_encoding::BASE64;
use zeroize::Zeroizing;

use super::PlaneReason;
use super::datagram::{Body, Downlink, Uplink};
use crate::value::Value;
use crate::world::{MAX_POSE_FIELDS, PoseField};

pub(super) struct Credential {
    pub uplink: Uplink,
    pub endpoint: String,
    pub fields: Vec<PoseField>,
    /// The server expires a credential without notice, bound or not.
    pub renew_at: Duration,
    /// Whether the gateway has answered a hello.
    pub bound: bool,
    /// Hellos that may still be answered.
    pub open_hellos: u8,
    epoch: u16,
    epoch_seen: bool,
    /// 0 until the binding shows another.
    path_tag: u64,
}

impl Credential {
    pub fn from_mint(now: Duration, mint: Value) -> Result<Self, PlaneReason> {
        let endpoint = mint.get("endpoint").as_str().unwrap_or_default().trim();
        if mint.get("fields").items().next().is_none() {
            return Err(PlaneReason::NoFields);
        }
        if endpoint.is_empty() {
            return Err(PlaneReason::NoEndpoint);
        }
        Self::read(now, mint, endpoint).ok_or(PlaneReason::MintFailed)
    }

    fn read(now: Duration, mint: Value, endpoint: &str) -> Option<Self> {
        let key = Zeroizing::new(BASE64.decode(mint.get("kup").as_bytes()?).ok()?);
        let field = |field: Value| {
            let scale = field.get("scale").as_f64().filter(|&scale| scale > 0.0)?;
            Some(PoseField { name: field.get("name").as_str()?.to_owned(), scale })
        };
        let fields = mint.get("fields").items().map(field).collect::<Option<Vec<_>>>();
        let lifetime = Duration::from_secs(mint.get("expires_in").as_u64()?.clamp(1, 86_400));
        Some(Self {
            uplink: Uplink::new(mint.get("conn_id").as_u64()?.try_into().ok()?, key[..].try_into().ok()?),
            endpoint: endpoint.to_owned(),
            fields: fields.filter(|fields| fields.len() <= MAX_POSE_FIELDS)?,
            renew_at: now + lifetime * 2 / 3,
            bound: false,
            open_hellos: 0,
            // A pose has room for the low 16 bits.
            epoch: mint.get("epoch").as_u64()? as u16,
            epoch_seen: false,
            path_tag: 0,
        })
    }

    /// Whether a datagram with this credential's id is its own.
    ///
    /// The real gateway writes 0 for both the epoch and the path tag, so each is required only once it has been seen.
    pub fn admits(&mut self, datagram: &Downlink) -> bool {
        let expected = match &datagram.body {
            Body::HelloOk(_) => self.open_hellos > 0,
            Body::Pose(pose) => pose.epoch == self.epoch || (pose.epoch == 0 && !self.epoch_seen),
            Body::Pong(_) => true,
        };
        // A hello from a new address makes a new binding, with a tag of its own.
        let new_binding = matches!(datagram.body, Body::HelloOk(_));
        if !expected || !(new_binding || self.path_tag == 0 || self.path_tag == datagram.path_tag) {
            return false;
        }
        self.path_tag = datagram.path_tag;
        self.epoch_seen |= matches!(&datagram.body, Body::Pose(pose) if pose.epoch == self.epoch);
        true
    }
}
