//! An accepted peer that sends what it should not.

use proptest::prelude::*;
use tickwire::freelay::wire::{Envelope, EnvelopeType, FrameKey, FrameType, SessionId, SessionKeys};
use tickwire::freelay::{Event, MAX_DELIVERED_BYTES, Route};

use crate::capped::capped;
use crate::sim::*;

const SESSION: SessionId = SessionId([5; 16]);

/// A peer that writes its own frames, in a ready session with client 0.
struct Rogue {
    sim: Sim,
    sealing: FrameKey,
    opening: FrameKey,
    counter: u64,
}

impl Rogue {
    fn new() -> Self {
        let (mut sim, me, secret) = (Sim::lobby(&[config()]), profile(9), [9; 32]);
        let hello = [&SESSION.0[..], &SessionKeys::public_key(&secret), &[0]].concat();
        sim.publish_as(&me, &sim.topics.inbox(sim.clients[0].id), EnvelopeType::Hello, 0, &hello);
        sim.run(0.1);
        let welcome = sim.published(&sim.topics.inbox(me.peer_id())).remove(0);
        let ephemeral = Envelope::parse(&welcome.payload).unwrap().body[16..48].try_into().unwrap();
        let keys =
            SessionKeys::derive(&secret, ephemeral, [&me.public_key(), &profile(0).public_key()], SESSION).unwrap();
        let sealing = FrameKey::new(&keys.from_initiator, &sim.topics.session(sim.clients[0].id, SESSION));
        let opening = FrameKey::new(&keys.from_responder, &sim.topics.session(me.peer_id(), SESSION));
        let mut rogue = Self { sim, sealing, opening, counter: 0 };
        rogue.send(FrameType::ANNOUNCE, &[1, 1]);
        assert_eq!(rogue.sim.names(0), "ConnectionRequested Ready");
        rogue
    }

    fn send(&mut self, kind: FrameType, body: &[u8]) {
        let mut frame = Vec::new();
        self.counter += 1;
        self.sealing.seal(&mut frame, kind, self.counter, body);
        self.sim.publish(&self.sim.topics.session(self.sim.clients[0].id, SESSION), &frame, false);
        self.sim.run(0.02);
    }

    /// The plaintext of each frame of this type that the client has sent.
    fn heard(&mut self, kind: FrameType) -> Vec<Vec<u8>> {
        let frames = self.sim.published(&self.sim.topics.session(profile(9).peer_id(), SESSION));
        let open = |frame: &[u8]| {
            let mut plaintext = Vec::new();
            (self.opening.open(&mut plaintext, frame).unwrap().0 == kind).then_some(plaintext)
        };
        frames.iter().map(|frame| &frame.payload[..]).filter_map(open).collect()
    }

    fn assert_still_served(&mut self) {
        self.send(FrameType::RELIABLE, b"still here");
        assert_eq!(self.sim.clients[0].messages.last().unwrap(), b"still here");
    }
}

/// A segment as docs/freelay-direct.md lays it out. It asks for a receipt.
fn segment(round: u8, offset: u64, verdict: u8, their_round: u8, received: u64, bytes: &[u8]) -> Vec<u8> {
    [&[1, round][..], &offset.to_be_bytes(), &[verdict, their_round], &received.to_be_bytes(), bytes].concat()
}

#[test]
fn segments_are_laid_out_as_documented_and_a_length_past_the_limit_is_refused() {
    let mut rogue = Rogue::new();
    let too_long = (MAX_DELIVERED_BYTES as u32 + 1).to_be_bytes();
    for (offset, bytes, receipt) in
        [(0, &b"\0\0\0\x03ab"[..], [0, 6]), (5, b"bc", [0, 7]), (9, b"", [1, 7]), (7, &too_long, [3, 7])]
    {
        rogue.send(FrameType::SEGMENT, &segment(offset as u8, offset, 0, 0, 0, bytes));
        let answer = rogue.heard(FrameType::SEGMENT).pop().unwrap();
        assert_eq!(answer[10..], [receipt[0], offset as u8, 0, 0, 0, 0, 0, 0, 0, receipt[1]]);
    }
    assert_eq!(
        (&rogue.sim.clients[0].messages[..], rogue.sim.clients[0].engine.rejoining()),
        (&[b"abc".to_vec()][..], 0)
    );
}

#[test]
fn a_receipt_for_what_was_never_sent_acknowledges_nothing() {
    let mut rogue = Rogue::new();
    rogue.sim.send(0, Route::Connection(ANSWERED), 0..3, true);
    rogue.send(FrameType::SEGMENT, &segment(0, 0, 0, 0, 3 * 8 + 1, &[]));
    rogue.send(FrameType::SEGMENT, &segment(0, 0, 0, 0, 8 + 7, &[]));
    rogue.send(FrameType::FIN, &[0]);
    assert_eq!(rogue.sim.events(0)[0], Event::Unacknowledged(ANSWERED, 2));
}

#[cfg(feature = "webrtc")]
mod signalling {
    use super::*;

    const CANDIDATE: &str =
        r#"{"candidate":"candidate:1 1 UDP 2114977791 192.0.2.9 4000 typ host","index":0,"mid":"0"}"#;

    /// A rogue to which the client has made an offer, and that offer.
    fn offered() -> (Rogue, Vec<u8>) {
        let mut rogue = Rogue::new();
        rogue.sim.act(0, |engine, now| engine.upgrade_to_rtc(now, ANSWERED));
        rogue.sim.run(0.1);
        let offer = rogue.heard(FrameType::RTC_OFFER).remove(0);
        (rogue, offer)
    }

    #[test]
    fn a_flood_of_offers_gets_few_answers_and_a_bad_one_is_named() {
        capped(4, || {
            let (mut rogue, offer) = (Rogue::new(), offered().1);
            (0..50).for_each(|_| rogue.send(FrameType::RTC_OFFER, &offer));
            assert_eq!((rogue.heard(FrameType::RTC_ANSWER).len(), rogue.sim.udp.sockets.len()), (5, 1));
            rogue.sim.run(1.0);
            rogue.send(FrameType::RTC_OFFER, br#"{"sdp": 7}"#);
            assert!(matches!(&rogue.sim.events(0)[..], [Event::UpgradeFailed(_, why)] if why.contains("no SDP")));
            assert!(rogue.sim.udp.sockets.is_empty());
        });
    }

    #[test]
    fn only_a_few_candidates_are_checked_and_none_on_loopback_or_for_many_hosts() {
        capped(4, || {
            let (mut rogue, offer) = (Rogue::new(), offered().1);
            rogue.send(FrameType::RTC_OFFER, &offer);
            let odd =
                ["127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0", "224.0.0.1", "255.255.255.255", "a.local", "a.invalid"];
            for address in odd.map(String::from).into_iter().chain((10..110).map(|host| format!("192.0.2.{host}"))) {
                rogue.send(FrameType::RTC_CANDIDATE, CANDIDATE.replace("192.0.2.9", &address).as_bytes());
            }
            rogue.sim.run(1.0);
            let checked = &rogue.sim.udp.destinations;
            assert!(checked.iter().all(|to| to.to_string().starts_with("192.0.2.")), "{checked:?}");
            assert!((25..=32).contains(&checked.len()) && rogue.sim.udp.lookups.is_empty(), "{checked:?}");
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn no_damaged_signal_causes_a_panic_or_ends_the_session(
            signals in prop::collection::vec((0x10..0x13u8, any::<prop::sample::Index>(), 0..12usize, "[ -~]{0,6}"), 1..8),
        ) {
            let (mut rogue, offer) = offered();
            for (kind, place, cut, insert) in signals {
                let mut body = if FrameType(kind) == FrameType::RTC_CANDIDATE { CANDIDATE.into() } else { offer.clone() };
                let start = place.index(body.len());
                body.splice(start..body.len().min(start + cut), insert.bytes());
                rogue.send(FrameType(kind), &body);
            }
            rogue.sim.run(0.5);
            rogue.assert_still_served();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn no_segment_causes_a_panic_or_ends_the_session(
        segments in prop::collection::vec((
            [0..3u8, 0..5u8, 0..4u8],
            prop::array::uniform2(prop_oneof![0..60u64, any::<u64>()]),
            prop::collection::vec(prop_oneof![4 => Just(0u8), 1 => any::<u8>()], 0..40),
        ), 1..30),
    ) {
        let mut rogue = Rogue::new();
        for ([round, verdict, their_round], [offset, received], bytes) in segments {
            rogue.sim.send(0, Route::Connection(ANSWERED), 0..1, true);
            rogue.send(FrameType::SEGMENT, &segment(round, offset, verdict, their_round, received, &bytes));
        }
        rogue.sim.run(10.0);
        rogue.assert_still_served();
    }
}

#[test]
fn the_length_of_a_long_message_is_not_allocated_before_its_bytes() {
    capped(1, || {
        let mut rogue = Rogue::new();
        let start = [&(MAX_DELIVERED_BYTES as u32).to_be_bytes()[..], b"little"].concat();
        rogue.send(FrameType::SEGMENT, &segment(0, 0, 0, 0, 0, &start));
        assert_eq!(rogue.sim.clients[0].engine.rejoining(), MAX_DELIVERED_BYTES);
    });
}
