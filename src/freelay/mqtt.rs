//! MQTT 3.1.1 packets.
//!
//! PUBLISH and PUBACK are read and written in place, because the packet library allocates for each one and must hold
//! a packet whole, however large. The library does the rest.

use std::sync::Arc;

use mqtt_protocol_core::mqtt::packet::{Qos, SubEntry, SubOpts, v3_1_1};
use mqtt_protocol_core::mqtt::result_code::{ConnectReturnCode, MqttError};

use super::{Config, MAX_PUBLISH_BYTES};

const CONNACK: u8 = 2;
const PUBLISH: u8 = 3;
const PUBACK: u8 = 4;
const SUBACK: u8 = 9;
const UNSUBACK: u8 = 11;
const PINGRESP: u8 = 13;

/// The longest packet that is read whole: the largest payload, with room for any Freelay topic.
const MAX_PACKET_BYTES: usize = MAX_PUBLISH_BYTES + 256;

const CHECKED: &str = "the settings were checked, and topics are short and plain";

pub(super) const PINGREQ: [u8; 2] = [0xc0, 0];
pub(super) const DISCONNECT: [u8; 2] = [0xe0, 0];

pub(super) struct Publish<'a> {
    pub topic: &'a [u8],
    pub payload: &'a [u8],
    /// Present at QoS 1.
    pub id: Option<u16>,
    pub retain: bool,
}

pub(super) enum Packet<'a> {
    Connack(ConnectReturnCode),
    Publish(Publish<'a>),
    /// A publish that is too large, of which only the start was read.
    Oversized(Option<u16>),
    Puback(u16),
    Suback {
        id: u16,
        granted: bool,
    },
    Pingresp,
    /// An UNSUBACK.
    Other,
}

pub(super) struct Malformed;

impl From<MqttError> for Malformed {
    fn from(_: MqttError) -> Self {
        Self
    }
}

/// The first packet and its length, which for an oversized publish may exceed `bytes`. None if more must come first.
pub(super) fn read(bytes: &[u8]) -> Result<Option<(Packet<'_>, usize)>, Malformed> {
    let Some((&first, rest)) = bytes.split_first() else { return Ok(None) };
    // Only a PUBLISH has flags (section 2.2.2).
    if !matches!((first >> 4, first & 15), (PUBLISH, _) | (CONNACK | PUBACK | SUBACK | UNSUBACK | PINGRESP, 0)) {
        return Err(Malformed);
    }
    let Some(last_digit) = rest.iter().take(4).position(|digit| digit & 0x80 == 0) else {
        return if rest.len() < 4 { Ok(None) } else { Err(Malformed) };
    };
    let (digits, rest) = rest.split_at(last_digit + 1);
    let len = digits.iter().rev().fold(0, |len, digit| len << 7 | usize::from(digit & 0x7f));
    if !matches!((first >> 4, len), (PUBLISH, _) | (CONNACK | PUBACK | UNSUBACK, 2) | (SUBACK, 3..256) | (PINGRESP, 0))
    {
        return Err(Malformed);
    }
    let Some(body) = rest.get(..len.min(MAX_PACKET_BYTES)) else { return Ok(None) };
    let packet = match first >> 4 {
        PUBLISH => match read_publish(first, body).ok_or(Malformed)? {
            publish if len > body.len() || publish.payload.len() > MAX_PUBLISH_BYTES => Packet::Oversized(publish.id),
            publish => Packet::Publish(publish),
        },
        PUBACK => Packet::Puback(u16::from_be_bytes(*body.first_chunk().ok_or(Malformed)?)),
        CONNACK => Packet::Connack(v3_1_1::Connack::parse(body)?.0.return_code()),
        SUBACK => {
            let (suback, _) = v3_1_1::Suback::parse(body)?;
            let granted = suback.return_codes().iter().all(|code| code.is_success());
            Packet::Suback { id: suback.packet_id(), granted }
        }
        PINGRESP => Packet::Pingresp,
        _ => Packet::Other,
    };
    Ok(Some((packet, 1 + digits.len() + len)))
}

fn read_publish(first: u8, body: &[u8]) -> Option<Publish<'_>> {
    let (topic_len, rest) = body.split_first_chunk()?;
    let (topic, rest) = rest.split_at_checked(u16::from_be_bytes(*topic_len).into())?;
    let (id, payload) = match first >> 1 & 3 {
        0 => (None, rest),
        1 if rest.starts_with(&[0, 0]) => return None,
        1 => rest.split_first_chunk().map(|(id, payload)| (Some(u16::from_be_bytes(*id)), payload))?,
        _ => return None,
    };
    Some(Publish { topic, payload, id, retain: first & 1 != 0 })
}

impl Publish<'_> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(PUBLISH << 4 | u8::from(self.id.is_some()) << 1 | u8::from(self.retain));
        let mut len = 2 + self.topic.len() + self.id.map_or(0, |_| 2) + self.payload.len();
        while len > 0x7f {
            out.push(len as u8 | 0x80);
            len >>= 7;
        }
        out.push(len as u8);
        out.extend((self.topic.len() as u16).to_be_bytes());
        out.extend_from_slice(self.topic);
        out.extend(self.id.into_iter().flat_map(u16::to_be_bytes));
        out.extend_from_slice(self.payload);
    }
}

pub(super) fn puback(id: u16) -> [u8; 4] {
    let [high, low] = id.to_be_bytes();
    [PUBACK << 4, 2, high, low]
}

pub(super) fn connect(config: &Config, client_id: &str, keep_alive_s: u16, will_topic: &str, will: &[u8]) -> Vec<u8> {
    let build = || {
        let mut connect = v3_1_1::Connect::builder().client_id(client_id)?.clean_session(true).keep_alive(keep_alive_s);
        connect = connect.will_message(will_topic, will.to_vec(), Qos::AtLeastOnce, true)?;
        if !config.broker_username.is_empty() {
            connect = connect.user_name(config.broker_username.as_str())?;
        }
        if !config.broker_password.is_empty() {
            connect = connect.password(config.broker_password.as_bytes().to_vec())?;
        }
        connect.build()
    };
    build().expect(CHECKED).to_continuous_buffer()
}

pub(super) fn subscribe(id: u16, filters: &[Arc<str>]) -> Vec<u8> {
    let entry = |filter: &Arc<str>| SubEntry::new(&**filter, SubOpts::new().set_qos(Qos::AtLeastOnce)).expect(CHECKED);
    let subscribe = v3_1_1::Subscribe::builder().packet_id(id).entries(filters.iter().map(entry).collect::<Vec<_>>());
    subscribe.build().expect(CHECKED).to_continuous_buffer()
}

pub(super) fn unsubscribe(id: u16, filters: &[Arc<str>]) -> Vec<u8> {
    let unsubscribe = v3_1_1::Unsubscribe::builder().packet_id(id).entries(filters.iter().map(|filter| &**filter));
    unsubscribe.and_then(|builder| builder.build()).expect(CHECKED).to_continuous_buffer()
}
