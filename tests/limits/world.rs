//! Entities, zones, fields and names.

use serde_json::Value as Json;
use tickwire::ErrorKind;
use tickwire::asobi::{Batch, Event, Settings};
use tickwire::world::{MAX_ENTITIES, MAX_FIELD_NAMES, MAX_FIELDS, MAX_ZONES};
use tickwire_sandbox::asobi::wire::{self, Fields, Frame, Op, Record};

use crate::capped::capped;
use crate::support::game::Game;
use crate::support::script::Script;

/// A game that keeps no copy of the entities, which would count against the cap.
struct Big(Script, u64);

impl Big {
    fn new(settings: Settings) -> Self {
        Self(Script::in_world(settings), 0)
    }

    /// Sends one delta, which gives each of these slots the same fields.
    fn send(&mut self, zone: usize, op: Op, slots: std::ops::Range<usize>, fields: Fields) {
        self.1 += 1;
        let record = |slot| Record {
            op,
            slot: slot as u16,
            generation: 0,
            id: format!("{zone}-{slot}"),
            fields: fields.clone(),
        };
        let (zone, records) = ([zone as i32, 0], slots.map(record).collect());
        let (frame, socket) =
            (Frame { zone, frame_seq: Some(self.1), keyframe: false, tick: self.1, records }, self.0.socket);
        match wire::tick_binary(&frame) {
            Some(bytes) => self.0.binary(socket.unwrap(), &bytes),
            None => self.0.text(socket.unwrap(), &wire::tick_json(&frame)),
        }
    }

    fn poll(&mut self) -> &Batch {
        let game: &mut Game = &mut self.0;
        game.session.poll_batch(game.now, &mut game.batch);
        &game.batch
    }

    /// The number of entities, and why a frame was refused, if one was.
    fn outcome(&mut self) -> (usize, &str) {
        let cause = |event: &Event| if let Event::Malformed { cause, .. } = event { Some(*cause) } else { None };
        let batch = self.poll();
        (batch.view.handles().len(), batch.events.iter().find_map(cause).unwrap_or_default())
    }
}

fn numbered(names: std::ops::Range<usize>) -> Fields {
    names.map(|name| (name.to_string(), Json::Null)).collect()
}

#[test]
fn entities() {
    capped(256, || {
        let mut game = Big::new(Settings::default());
        (0..32).for_each(|zone| game.send(zone, Op::Add, 0..MAX_ENTITIES / 32, numbered(0..1)));
        assert_eq!(game.outcome(), (MAX_ENTITIES, ""));
        game.send(32, Op::Add, 0..1, numbered(0..1));
        assert_eq!(game.outcome(), (MAX_ENTITIES, "more than 262,144 entities"));
        game.send(0, Op::Remove, 0..1, Vec::new());
        game.send(0, Op::Update, 1..2, numbered(0..2));
        assert_eq!(game.outcome().1, "");
    });
}

#[test]
fn zones() {
    capped(4, || {
        let mut game = Big::new(Settings::default());
        (0..MAX_ZONES).for_each(|zone| game.send(zone, Op::Add, 0..1, Vec::new()));
        assert_eq!(game.outcome(), (MAX_ZONES, ""));
        game.send(MAX_ZONES, Op::Add, 0..1, Vec::new());
        assert_eq!(game.outcome(), (MAX_ZONES, "more than 1,024 zones with entities"));
    });
}

#[test]
fn fields() {
    capped(4, || {
        let mut game = Big::new(Settings::default());
        game.send(0, Op::Add, 0..1, numbered(0..MAX_FIELDS));
        assert_eq!(game.outcome(), (1, ""));
        for (op, names) in [(Op::Add, 0..MAX_FIELDS + 1), (Op::Update, MAX_FIELDS - 40..MAX_FIELDS + 1)] {
            game.send(0, op, 0..1, numbered(names));
            assert_eq!(game.outcome(), (1, "more than 1,024 fields on an entity"));
        }
    });
}

#[test]
fn field_names() {
    capped(32, || {
        let mut game = Big::new(Settings::default());
        (0..MAX_FIELD_NAMES).step_by(32).for_each(|first| game.send(0, Op::Add, 0..1, numbered(first..first + 32)));
        assert_eq!(game.outcome(), (1, ""));
        game.send(0, Op::Add, 1..2, numbered(MAX_FIELD_NAMES..MAX_FIELD_NAMES + 1));
        assert_eq!(game.outcome(), (1, "more than 65,536 different field names"));
    });
}

#[test]
fn the_bytes_of_a_world() {
    capped(280, || {
        let mut game = Big::new(Settings::default());
        let mut fill = |zones: std::ops::Range<usize>| {
            zones.for_each(|zone| game.send(zone, Op::Add, 0..32, vec![("a".into(), "a".repeat(32 << 10).into())]));
            let mut outbox = tickwire::asobi::Outbox::default();
            game.0.session.poll_outputs(&mut outbox);
            outbox.iter().any(|(_, output)| matches!(output, tickwire::asobi::Output::Abort))
        };
        assert_eq!((fill(0..250), fill(250..1_000)), (false, true));
        let batch = game.poll();
        let is_named = |event: &Event| matches!(event, Event::Disconnected(Some(it)) if it.kind == ErrorKind::Limit && it.message.contains("256 MiB"));
        assert!(batch.view.handles().is_empty() && batch.events.iter().any(is_named));
    });
}

#[test]
fn raw_ticks_become_keyframes() {
    capped(180, || {
        let mut game = Big::new(Settings { raw_ticks: true, ..Settings::default() });
        game.send(0, Op::Add, 0..1, Vec::new());
        let is_keyframe =
            |event: &Event| matches!(event, Event::RawTick(it) if it.payload.root().get("kf").as_bool() == Some(true));
        game.poll();
        (0..200).for_each(|_| game.send(0, Op::Update, 0..1, vec![("a".into(), "a".repeat(60_000).into())]));
        assert!(game.poll().events.iter().any(is_keyframe));

        // Each of these 1-byte fields would take 319 bytes in a raw tick, and all of them 650 MB.
        let update = Record {
            op: Op::Update,
            slot: 0,
            generation: 0,
            id: "".into(),
            fields: vec![("a".repeat(255), Json::Null); 255],
        };
        let frame = Frame { frame_seq: Some(1_000), records: vec![update], ..Frame::default() };
        let one = wire::tick_binary(&frame).unwrap();
        let (head, record) = one.split_at(one.len() - 262);
        let (bytes, socket) = ([head, &8_000_u16.to_le_bytes(), &record[2..].repeat(8_000)].concat(), game.0.socket);
        game.0.binary(socket.unwrap(), &bytes);
        assert!(game.poll().events.iter().any(is_keyframe));
    });
}
