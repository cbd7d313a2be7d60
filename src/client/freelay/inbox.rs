//! Events that wait for a poll, in bounded memory however long the game stays away.

use std::mem;

use foldhash::HashMap;

use crate::freelay::{ChannelId, ConnectionId, Event, PeerId, Route};
use crate::value::Payload;

/// Past this many waiting events other than messages, those that cancel out are merged.
const MERGE_AFTER: usize = 4096;

const MAX_SPARE_BYTES: usize = 1 << 20;

/// Used payloads, whose memory the next messages take over.
#[derive(Default)]
pub(super) struct Spare {
    payloads: Vec<Payload>,
    bytes: usize,
}

impl Spare {
    pub fn keep(&mut self, payload: Payload) {
        if payload.capacity() > 0 && self.bytes + payload.capacity() <= MAX_SPARE_BYTES {
            self.bytes += payload.capacity();
            self.payloads.push(payload);
        }
    }

    pub fn get(&mut self) -> Payload {
        self.payloads.pop().inspect(|payload| self.bytes -= payload.capacity()).unwrap_or_default()
    }

    /// Takes all of the other's payloads, unless there are plenty here. It frees nothing, as a lock is held.
    pub fn take_from(&mut self, other: &mut Self) {
        if self.bytes < MAX_SPARE_BYTES {
            self.bytes += mem::take(&mut other.bytes);
            self.payloads.append(&mut other.payloads);
        }
    }
}

pub(super) struct Arrival {
    pub event: Event,
    pub payload: Payload,
    /// Such a message is never dropped. Its sender is told to wait instead.
    pub is_acknowledged: bool,
}

pub(super) struct Inbox {
    events: Vec<(Event, Payload)>,
    max_bytes: usize,
    pub message_bytes: usize,
    dropped: u64,
    notices: usize,
    merge_after: usize,
}

/// Something that events turn on and off.
#[derive(PartialEq, Eq, Hash)]
enum Switch {
    Broker,
    Member(ChannelId, PeerId),
    Away(ConnectionId),
    Direct(ConnectionId),
}

impl Inbox {
    pub fn new(max_bytes: usize) -> Self {
        Self { events: Vec::new(), max_bytes, message_bytes: 0, dropped: 0, notices: 0, merge_after: MERGE_AFTER }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.dropped == 0
    }

    pub fn is_full(&self) -> bool {
        self.message_bytes >= self.max_bytes
    }

    pub fn push(&mut self, Arrival { event, payload, is_acknowledged }: Arrival) {
        if matches!(event, Event::Message(..) | Event::Undecodable(..)) {
            if self.is_full() && !is_acknowledged {
                return self.dropped += 1;
            }
            self.message_bytes += size_of::<(Event, Payload)>() + payload.capacity();
        } else {
            self.notices += 1;
        }
        self.events.push((event, payload));
        if self.notices > self.merge_after {
            self.merge();
        }
    }

    pub fn take(&mut self, empty: &mut Vec<(Event, Payload)>) {
        if let count @ 1.. = mem::take(&mut self.dropped) {
            self.events.push((Event::MessagesDropped(count), Payload::default()));
        }
        (self.message_bytes, self.notices, self.merge_after) = (0, 0, MERGE_AFTER);
        mem::swap(&mut self.events, empty);
    }

    /// Removes what leaves the game's picture unchanged: a coming and its going, a connection that began and ended
    /// without a message, and all but the last of a repeated notice, which takes on their counts.
    fn merge(&mut self) {
        let mut removed = vec![false; self.events.len()];
        let (mut switches, mut repeats, mut failures) = (HashMap::default(), HashMap::default(), HashMap::default());
        let mut unseen: HashMap<ConnectionId, Vec<usize>> = HashMap::default();
        for index in 0..self.events.len() {
            let (earlier, [(event, _), ..]) = self.events.split_at_mut(index) else { continue };
            match *event {
                Event::ConnectionRequested(id, _) => _ = unseen.insert(id, vec![index]),
                Event::Ready(id, _)
                | Event::Interrupted(id)
                | Event::Resumed(id)
                | Event::Upgraded(id, _)
                | Event::FellBack(id, _) => _ = unseen.entry(id).and_modify(|events| events.push(index)),
                Event::UpgradeFailed(id, _) => {
                    unseen.entry(id).and_modify(|events| events.push(index));
                    failures.insert(id, index).into_iter().for_each(|last| removed[last] = true);
                }
                Event::Message(Route::Connection(id), _) | Event::Undecodable(Route::Connection(id), ..) => {
                    unseen.remove(&id);
                }
                Event::ConnectionClosed(id, ..) => {
                    let events = unseen.remove(&id).into_iter().flat_map(|events| events.into_iter().chain([index]));
                    events.for_each(|index| removed[index] = true);
                }
                Event::ConnectionFailed(_)
                | Event::OutboundThrottled(_)
                | Event::DuplicateIdentity
                | Event::ReliableDropped(_)
                | Event::UnreliableDropped(_) => {
                    let Some(last) = repeats.insert(mem::discriminant(event), index) else { continue };
                    removed[last] = true;
                    if let Some((total, count)) = dropped_count(event).zip(dropped_count(&mut earlier[last].0)) {
                        *total += *count;
                    }
                }
                _ => {}
            }
            let switch = match *event {
                Event::Disconnected(_) | Event::Reconnected => Switch::Broker,
                Event::PeerJoined(id, peer) | Event::PeerLeft(id, peer) => Switch::Member(id, peer.id),
                Event::Interrupted(id) | Event::Resumed(id) => Switch::Away(id),
                Event::Upgraded(id, _) | Event::FellBack(id, _) => Switch::Direct(id),
                _ => continue,
            };
            match switches
                .remove(&switch)
                .filter(|&last: &usize| mem::discriminant(&earlier[last].0) != mem::discriminant(event))
            {
                Some(opposite) => (removed[opposite], removed[index]) = (true, true),
                None => _ = switches.insert(switch, index),
            }
        }
        self.notices -= removed.iter().filter(|&&removed| removed).count();
        self.merge_after = MERGE_AFTER.max(2 * self.notices);
        let mut removed = removed.into_iter();
        self.events.retain(|_| removed.next() == Some(false));
    }
}

fn dropped_count(event: &mut Event) -> Option<&mut u64> {
    match event {
        Event::ReliableDropped(count) | Event::UnreliableDropped(count) => Some(count),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::freelay::{CloseReason, Peer};

    fn peer(number: u32) -> Peer {
        Peer { id: PeerId(u128::from(number).to_le_bytes()), public_key: [0; 32] }
    }

    fn arrival(event: Event) -> Arrival {
        Arrival { event, payload: Payload::default(), is_acknowledged: false }
    }

    #[test]
    fn endless_comings_and_goings_merge_and_leave_what_matters() {
        let (mut inbox, lobby, talker) = (Inbox::new(1 << 20), ChannelId(1), ConnectionId(2));
        let closed = |id, number| Event::ConnectionClosed(id, peer(number).id, CloseReason::HandshakeTimeout);
        let dialled = ConnectionId(3);
        let failed = Event::UpgradeFailed(dialled, "no path".into());
        let kept = [
            Event::PeerJoined(lobby, peer(0)),
            Event::ConnectionRequested(talker, peer(0)),
            Event::Message(Route::Connection(talker), peer(0)),
            closed(talker, 0),
        ];
        kept.iter().for_each(|event| inbox.push(arrival(event.clone())));
        for number in 2..20_002 {
            let (id, peer) = (ConnectionId(2 * number), peer(number));
            let member = [Event::PeerJoined(lobby, peer), Event::PeerLeft(lobby, peer)];
            let request = [Event::ConnectionRequested(id, peer), Event::Ready(id, peer), closed(id, number)];
            let link = [Event::Disconnected("lost".into()), Event::ReliableDropped(2), Event::Reconnected];
            let direct = [Event::Upgraded(dialled, false), Event::FellBack(dialled, "dead".into()), failed.clone()];
            member.into_iter().chain(request).chain(link).chain(direct).for_each(|event| inbox.push(arrival(event)));
            assert!(inbox.events.len() <= MERGE_AFTER + 1);
        }
        inbox.merge();
        let events: Vec<_> = inbox.events.into_iter().map(|(event, _)| event).collect();
        assert_eq!(events, [&kept[..], &[Event::ReliableDropped(40_000), failed]].concat());
    }
}
