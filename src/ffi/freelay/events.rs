//! Freelay's events in their C form.

use bumpalo::Bump;

use crate::ffi::diagnostics::log_event;
use crate::ffi::event::tickwire_event;
use crate::ffi::event::tickwire_event_kind::*;
use crate::ffi::text::tickwire_text;
use crate::freelay::{CloseReason, Event, Peer, PeerId, Route, Transport};
use crate::value::Payload;

/// Why a Freelay client, channel or connection ended: the `reason` of its last event.
///
/// cbindgen:rename-all=None
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum tickwire_close_reason {
    /// You closed it, left it or rejected it.
    TICKWIRE_CLOSE_LOCAL = 1,
    /// The peer rejected the request. The event's `number` is 0 unspecified, 1 declined, 2 rate limited, 3 unsupported
    /// version or 4 shutting down.
    TICKWIRE_CLOSE_REJECTED_BY_PEER = 2,
    /// The peer closed the connection, with one of the same numbers.
    TICKWIRE_CLOSE_CLOSED_BY_PEER = 3,
    /// The session was not ready in time.
    TICKWIRE_CLOSE_HANDSHAKE_TIMEOUT = 4,
    /// The peer's ephemeral key was not usable.
    TICKWIRE_CLOSE_HANDSHAKE_FAILED = 5,
    /// The peer was offline for 20 s.
    TICKWIRE_CLOSE_PEER_OFFLINE = 6,
    /// Nothing came from the peer for 60 s.
    TICKWIRE_CLOSE_SILENCE = 7,
    /// This client was without its broker for 15 s or more.
    TICKWIRE_CLOSE_BROKER_OUTAGE = 8,
    /// The client has as many channels or connections as it may.
    TICKWIRE_CLOSE_TOO_MANY = 9,
    /// The broker refused for good.
    TICKWIRE_CLOSE_REFUSED = 10,
}

fn close_numbers(reason: &CloseReason) -> (tickwire_close_reason, u8) {
    use tickwire_close_reason::*;
    match *reason {
        CloseReason::ClosedLocally | CloseReason::Left | CloseReason::RejectedLocally => (TICKWIRE_CLOSE_LOCAL, 0),
        CloseReason::RejectedByPeer(number) => (TICKWIRE_CLOSE_REJECTED_BY_PEER, number),
        CloseReason::ClosedByPeer(number) => (TICKWIRE_CLOSE_CLOSED_BY_PEER, number),
        CloseReason::HandshakeTimeout => (TICKWIRE_CLOSE_HANDSHAKE_TIMEOUT, 0),
        CloseReason::HandshakeFailed => (TICKWIRE_CLOSE_HANDSHAKE_FAILED, 0),
        CloseReason::PeerOffline => (TICKWIRE_CLOSE_PEER_OFFLINE, 0),
        CloseReason::Silence => (TICKWIRE_CLOSE_SILENCE, 0),
        CloseReason::BrokerOutage => (TICKWIRE_CLOSE_BROKER_OUTAGE, 0),
        CloseReason::TooMany => (TICKWIRE_CLOSE_TOO_MANY, 0),
        CloseReason::Refused(_) => (TICKWIRE_CLOSE_REFUSED, 0),
    }
}

/// Converts an event. What it points to lives in the event, the payload and `arena`.
pub(super) fn convert(event: &Event, payload: &Payload, arena: &Bump) -> tickwire_event {
    let new = |kind, id| tickwire_event { id, ..tickwire_event::new(kind) };
    let name = |peer: PeerId| tickwire_text::from(&arena.alloc(peer.to_ascii())[..]);
    let told = |kind, why: &str| tickwire_event { text: why.into(), ..new(kind, 0) };
    let counted = |kind, &number: &u64| tickwire_event { number, ..new(kind, 0) };
    let from = |kind, id, peer: &Peer| tickwire_event {
        name: name(peer.id),
        text: peer.public_key[..].into(),
        ..new(kind, id)
    };
    let message = |kind, route: &Route, peer| tickwire_event {
        payload: arena.alloc(payload.into()),
        ..from(kind, route.id(), peer)
    };
    let ended = |kind, id, why: &CloseReason| {
        let ((reason, number), text) = (close_numbers(why), (&*arena.alloc_str(&why.to_string())).into());
        tickwire_event { reason: reason as u32, number: number.into(), text, ..new(kind, id) }
    };
    let moved = |id, transport: Transport, text: &str| tickwire_event {
        state: transport as u32,
        name: transport.name().into(),
        text: text.into(),
        ..new(TICKWIRE_EVENT_TRANSPORT_CHANGED, id)
    };
    match event {
        Event::Message(route @ Route::Channel(_), peer) => message(TICKWIRE_EVENT_CHANNEL_MESSAGE, route, peer),
        Event::Message(route, peer) => message(TICKWIRE_EVENT_CONNECTION_MESSAGE, route, peer),
        Event::Undecodable(route, peer, why) => {
            tickwire_event { text: why.as_str().into(), ..message(TICKWIRE_EVENT_UNDECODABLE, route, peer) }
        }
        Event::Log(line) => log_event(line),
        Event::Opened => new(TICKWIRE_EVENT_OPENED, 0),
        Event::Reconnected => new(TICKWIRE_EVENT_RECONNECTED, 0),
        Event::Disconnected(why) => told(TICKWIRE_EVENT_BROKER_LOST, why),
        Event::ConnectionFailed(why) => told(TICKWIRE_EVENT_CONNECTION_FAILED, why),
        Event::Closed(why) => ended(TICKWIRE_EVENT_CLOSED, 0, why),
        Event::ReliableDropped(count) => counted(TICKWIRE_EVENT_RELIABLE_DROPPED, count),
        Event::UnreliableDropped(count) => counted(TICKWIRE_EVENT_UNRELIABLE_DROPPED, count),
        Event::OutboundThrottled(count) => counted(TICKWIRE_EVENT_OUTBOUND_THROTTLED, count),
        Event::MessagesDropped(count) => counted(TICKWIRE_EVENT_MESSAGES_DROPPED, count),
        Event::DuplicateIdentity => new(TICKWIRE_EVENT_DUPLICATE_IDENTITY, 0),
        Event::Joined(id) => new(TICKWIRE_EVENT_CHANNEL_JOINED, id.0),
        Event::Left(id, why) => ended(TICKWIRE_EVENT_CHANNEL_LEFT, id.0, why),
        Event::PeerJoined(id, peer) => from(TICKWIRE_EVENT_PEER_JOINED, id.0, peer),
        Event::PeerLeft(id, peer) => from(TICKWIRE_EVENT_PEER_LEFT, id.0, peer),
        Event::ConnectionRequested(id, peer) => from(TICKWIRE_EVENT_CONNECTION_REQUESTED, id.0, peer),
        Event::Ready(id, peer) => from(TICKWIRE_EVENT_CONNECTION_READY, id.0, peer),
        Event::Interrupted(id) => new(TICKWIRE_EVENT_CONNECTION_INTERRUPTED, id.0),
        Event::Resumed(id) => new(TICKWIRE_EVENT_CONNECTION_RESUMED, id.0),
        Event::Upgraded(id, false) => moved(id.0, Transport::Rtc, "peer to peer"),
        Event::Upgraded(id, true) => moved(id.0, Transport::Rtc, "through a TURN server"),
        Event::FellBack(id, why) => moved(id.0, Transport::Relay, why),
        Event::UpgradeFailed(id, why) => tickwire_event { id: id.0, ..told(TICKWIRE_EVENT_UPGRADE_FAILED, why) },
        Event::Unacknowledged(id, count) => {
            tickwire_event { id: id.0, ..counted(TICKWIRE_EVENT_RELIABLE_DROPPED, count) }
        }
        Event::ConnectionClosed(id, peer, why) => {
            tickwire_event { name: name(*peer), ..ended(TICKWIRE_EVENT_CONNECTION_CLOSED, id.0, why) }
        }
    }
}
