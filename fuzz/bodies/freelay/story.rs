//! What one client's events and messages have said so far. Each must make sense after those before it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tickwire::freelay::{ChannelId, ConnectionId, Event, PeerId};

#[derive(Default)]
pub struct Story {
    pub channels: BTreeSet<ChannelId>,
    pub connections: BTreeSet<ConnectionId>,
    pub has_muted: bool,
    members: BTreeSet<(ChannelId, PeerId)>,
    ready: BTreeSet<ConnectionId>,
    direct: BTreeSet<ConnectionId>,
    heard: HashSet<Vec<u8>>,
    /// How many of each stream's messages have come.
    streams: BTreeMap<Stream, usize>,
}

/// A sender's connection to a peer that has the delivery extension.
pub type Stream = (usize, ConnectionId);

impl Story {
    pub fn follow(&mut self, event: &Event) {
        let fits = match *event {
            Event::Joined(id) => self.channels.contains(&id),
            Event::Left(id, _) => self.channels.remove(&id),
            Event::PeerJoined(id, peer) => self.channels.contains(&id) && self.members.insert((id, peer.id)),
            Event::PeerLeft(id, peer) => self.members.remove(&(id, peer.id)),
            Event::ConnectionRequested(id, _) => self.connections.insert(id),
            Event::Ready(id, _) => self.connections.contains(&id) && self.ready.insert(id),
            Event::Interrupted(id) | Event::Resumed(id) => self.ready.contains(&id),
            Event::Upgraded(id, _) => self.ready.contains(&id) && self.direct.insert(id),
            Event::FellBack(id, _) => self.direct.remove(&id),
            Event::ConnectionClosed(id, ..) => self.connections.remove(&id) && !self.direct.contains(&id),
            _ => true,
        };
        assert!(fits, "{event:?} came out of turn");
    }

    /// A message comes once. One that has a place in a stream comes in its turn, unless its sender was muted.
    pub fn hear(&mut self, message: Vec<u8>, place: Option<(Stream, usize)>) {
        assert!(self.heard.insert(message), "a message came twice");
        if let Some((stream, index)) = place {
            let due = self.streams.insert(stream, index + 1).unwrap_or(0);
            assert!(index == due || self.has_muted && index > due, "message {index} came in place of {due}");
        }
    }
}
