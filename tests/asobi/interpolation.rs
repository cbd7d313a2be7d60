//! The clock, and other entities as they are drawn.

use serde_json::{Value as Json, json};
use tickwire::asobi::Settings;
use tickwire::world::{MotionSettings, SmoothedField};
use tickwire_sandbox::asobi::wire::Frame;
use tickwire_sandbox::asobi::{Config, Mode};

use crate::frames::*;
use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

/// What was drawn in one frame of the game.
#[derive(Clone, Copy, Debug)]
struct Drawing {
    render_tick: f64,
    value: f64,
}

struct Scene {
    script: Script,
    field: &'static str,
    seqs: [u64; 2],
    tick: u64,
    drawings: Vec<Drawing>,
}

impl Scene {
    /// Entity "a" in zone 0, at 0, with a bystander that keeps the world busy.
    fn new(settings: Settings, motion: MotionSettings, field: &'static str) -> Self {
        let mut script = Script::in_world(settings.clone());
        if settings.datagram {
            script.bind(0);
        }
        script.session.set_motion(ms(0), Some(motion)).unwrap();
        script.send_binary(keyframe(0, 0, [add(0, "a", json!({ field: 0.0 })), add(1, "bystander", json!({}))]));
        script.send_binary(keyframe(1, 0, []));
        let mut scene = Self { script, field, seqs: [0; 2], tick: 0, drawings: Vec::new() };
        (0..40).for_each(|_| scene.tick(None));
        scene.drawings.clear();
        scene
    }

    fn plain() -> Self {
        Self::new(on_binary_wire(), MotionSettings::default(), "x")
    }

    fn frame(&mut self, zone: usize, records: Vec<tickwire_sandbox::asobi::wire::Record>) -> Frame {
        self.seqs[zone] += 1;
        delta(zone as i32, self.seqs[zone], self.tick, records)
    }

    /// The next tick's frame, in which "a" changes these fields, if any.
    fn next_frame(&mut self, fields: Option<Json>) -> Frame {
        self.tick += 1;
        let bystander = update(1, "bystander", json!({ "n": self.tick }));
        self.frame(0, fields.map(|fields| update(0, "a", fields)).into_iter().chain([bystander]).collect())
    }

    fn tick(&mut self, value: Option<f64>) {
        let frame = self.next_frame(value.map(|value| json!({ self.field: value })));
        self.script.send_unpolled(frame);
        self.draw(5);
    }

    /// Draws frames 10 ms apart.
    fn draw(&mut self, frames: usize) {
        for _ in 0..frames {
            self.script.run(ms(10));
            let batch = self.script.poll();
            let value = batch.drawn.column(self.field).unwrap()[batch.view.find("a").unwrap().index()];
            self.drawings.push(Drawing { render_tick: batch.clock.render_tick, value });
        }
    }

    fn last(&self) -> f64 {
        self.drawings.last().unwrap().value
    }

    fn steps(&self) -> impl Iterator<Item = f64> {
        self.drawings.windows(2).map(|pair| pair[1].value - pair[0].value)
    }

    /// Checks every drawing against the truth at its render tick, counted from the scene's start.
    #[track_caller]
    fn assert_drawn(&self, truth: impl Fn(f64) -> f64) {
        for drawing in &self.drawings {
            assert!((drawing.value - truth(drawing.render_tick - 40.0)).abs() < 0.011, "{drawing:?}");
        }
    }
}

#[test]
fn the_clock_is_learned_from_traffic() {
    for (tick_rate, settings) in [(20, Settings::default()), (7, on_binary_wire()), (60, with_plane())] {
        let config = Config::default().with_mode("timed", Mode { tick_rate, ..Mode::crowd(3) });
        let start = config.start_time;
        let mut sim = Sim::playing(settings, config, "timed");
        sim.set(json!({ "ws_delay_ms": 40 }));
        let now = sim.now;
        sim.session.set_motion(now, Some(MotionSettings::default())).unwrap();
        sim.run(secs(40));
        let clock = sim.batch.clock;
        assert!((clock.tick_rate / f64::from(tick_rate) - 1.0).abs() < 0.001, "{clock:?}");
        assert!((clock.server_time - (start + sim.now).as_secs_f64()).abs() < 0.002, "{clock:?}");
        // The world began as the player joined, a second before `now`.
        assert!((clock.tick - (sim.now - now + secs(1)).as_secs_f64() * f64::from(tick_rate)).abs() < 4.0, "{clock:?}");
        assert!(clock.round_trip == 0.08 && clock.jitter < 0.001 && (clock.delay - 1.0 / clock.tick_rate).abs() < 0.01);
    }
}

#[test]
fn a_burst_at_the_start_does_not_mislead_the_clock() {
    let mut script = Script::in_world(on_binary_wire());
    script.session.set_motion(ms(0), Some(MotionSettings::default())).unwrap();
    for tick in 1..=40 {
        script.send_binary(delta(0, tick, tick, []));
        script.run(ms(if tick < 30 { 1 } else { 50 }));
        assert!(script.poll().clock.render_tick <= tick as f64 + 0.5);
    }
    assert!((script.batch.clock.tick_rate - 20.0).abs() < 0.1 && script.batch.clock.render_tick > 39.0);
}

#[test]
fn a_rest_and_then_a_move_are_drawn_as_they_happened() {
    let mut scene = Scene::plain();
    (1..=10).for_each(|step| scene.tick(Some(f64::from(step))));
    (0..20).for_each(|_| scene.tick(None));
    (11..=15).for_each(|step| scene.tick(Some(f64::from(step))));
    (0..5).for_each(|_| scene.tick(None));
    scene.assert_drawn(|tick| tick.clamp(0.0, 10.0) + (tick - 30.0).clamp(0.0, 5.0));
    assert_eq!(scene.last(), 15.0);
}

#[test]
fn a_lone_mover_in_a_silent_world_starts_and_stops_without_overshoot() {
    let mut scene = Scene::plain();
    for round in 0..3 {
        scene.draw(1_000);
        scene.tick += 200;
        for step in 1..=10 {
            scene.tick += 1;
            let frame = scene.frame(0, vec![update(0, "a", json!({ "x": f64::from(round * 10 + step) }))]);
            scene.script.send_unpolled(frame);
            scene.draw(5);
        }
    }
    scene.draw(100);
    assert!(scene.steps().all(|step| (0.0..0.26).contains(&step)));
    assert_eq!(scene.last(), 30.0);
}

#[test]
fn an_angle_goes_the_short_way_round() {
    let fields = vec![SmoothedField { name: "heading".into(), turn: 360.0, ..SmoothedField::default() }];
    let mut scene = Scene::new(on_binary_wire(), MotionSettings { fields, ..MotionSettings::default() }, "heading");
    [350.0, 340.0, 355.0, 10.0, 10.0, 10.0].into_iter().for_each(|heading| scene.tick(Some(heading)));
    assert!(scene.drawings.iter().all(|drawing| drawing.value.to_radians().cos() > 0.93));
    assert_eq!(scene.last(), 10.0);
}

#[test]
fn a_teleport_is_a_jump() {
    let mut scene =
        Scene::new(on_binary_wire(), MotionSettings { teleport_distance: 20.0, ..MotionSettings::default() }, "x");
    [1.0, 2.0, 300.0, 301.0, 302.0, 303.0].into_iter().for_each(|x| scene.tick(Some(x)));
    assert!(scene.drawings.iter().all(|drawing| drawing.value <= 2.0 || drawing.value >= 300.0));
    assert!(scene.last() > 301.0);
}

#[test]
fn a_crossing_does_not_show() {
    for add_is_late in [false, true] {
        let mut scene = Scene::plain();
        (1..=10).for_each(|step| scene.tick(Some(f64::from(step))));
        scene.tick += 1;
        let out = scene.frame(0, vec![remove(0, "a")]);
        scene.script.send_unpolled(out);
        if add_is_late {
            scene.draw(5);
            scene.tick += 1;
        }
        for step in 0..10 {
            let fields = json!({ "x": scene.tick as f64 - 40.0 });
            let frame = scene.frame(1, vec![if step == 0 { add(0, "a", fields) } else { update(0, "a", fields) }]);
            scene.script.send_unpolled(frame);
            scene.draw(5);
            scene.tick += 1;
        }
        let worst = scene.steps().skip(10).map(|step| (step - 0.2).abs()).fold(0.0, f64::max);
        assert!(worst < 0.21 && scene.steps().all(|step| step >= 0.0), "{worst}");
    }
}

#[test]
fn a_stall_is_bridged_for_a_bounded_time_and_its_end_does_not_snap() {
    for (velocity, furthest) in [(json!(null), 13.0), (json!(40.0), 16.0)] {
        let mut scene = Scene::plain();
        for step in 1..=10 {
            let frame = scene.next_frame(Some(json!({ "x": f64::from(step), "vx": velocity })));
            scene.script.send_unpolled(frame);
            scene.draw(5);
        }
        scene.draw(30);
        assert!((scene.last() - furthest).abs() < 1e-6, "{}", scene.last());
        for step in 11..=16 {
            let frame = scene.next_frame(Some(json!({ "x": f64::from(step) })));
            scene.script.send_unpolled(frame);
        }
        (17..=60).for_each(|step| scene.tick(Some(f64::from(step))));
        assert!(scene.steps().all(|step| step.abs() < 0.6));

        // With no news at all, the guess is undone.
        scene.draw(200);
        assert_eq!(scene.last(), 60.0);
    }
}

#[test]
fn the_delay_follows_jitter_and_the_render_clock_never_runs_backwards() {
    let (mut scene, mut rng, mut delays) = (Scene::plain(), fastrand::Rng::with_seed(3), Vec::new());
    for jitter in [0, 3, 0] {
        let (mut late, mut x) = (std::collections::VecDeque::new(), scene.tick as f64 - 40.0);
        for _ in 0..400 {
            x += 1.0;
            late.push_back(scene.next_frame(Some(json!({ "x": x }))));
            let held = rng.usize(..=jitter).min(late.len());
            late.drain(..late.len() - held).for_each(|frame| scene.script.send_unpolled(frame));
            scene.draw(5);
        }
        late.into_iter().for_each(|frame| scene.script.send_unpolled(frame));
        delays.push(scene.script.batch.clock.delay);
    }
    assert!(delays[0] < 0.06 && delays[1] > 0.14 && delays[2] < 0.06, "{delays:?}");
    assert!(scene.drawings.windows(2).all(|pair| pair[1].render_tick >= pair[0].render_tick));
    assert!(scene.steps().skip(10).all(|step| (0.05..0.4).contains(&step)));
}

#[test]
fn poses_carry_the_motion_through_a_stall_and_forged_ones_do_not_move_the_clock() {
    let mut scene = Scene::new(with_plane(), MotionSettings::default(), "x");
    for step in 1..=60 {
        let frame = scene.next_frame(Some(json!({ "x": f64::from(step) })));
        if step <= 10 {
            scene.script.send_unpolled(frame);
        }
        // Every seventh is lost.
        if step % 7 != 0 {
            scene.script.feed_datagram(&pose(scene.tick as u32, step * 100, 0, 0));
        }
        scene.script.feed_datagram(&pose(u32::MAX, -9_000, 0, 0));
        scene.draw(5);
    }
    scene.assert_drawn(|tick| tick.max(0.0));
    assert!(scene.last() > 58.0);
}

#[test]
fn smoothing_can_be_turned_on_and_off_in_play() {
    let mut sim = Sim::playing(Settings::default(), Config::default(), "arena");
    assert_eq!((sim.batch.drawn.field_count(), sim.batch.drawn.column("x")), (0, None));
    for interpolate in [true, false, true] {
        let now = sim.now;
        sim.session.set_motion(now, Some(MotionSettings { interpolate, ..MotionSettings::default() })).unwrap();
        sim.run(ms(1_020));
        let batch = &sim.batch;
        let gaps = batch
            .drawn
            .column("x")
            .unwrap()
            .iter()
            .zip(batch.view.column("x"))
            .map(|(drawn, newest)| (drawn - newest).abs());
        let widest = gaps.fold(0.0, |widest, gap| if gap <= widest { widest } else { gap });
        assert!(widest < 3.0 && (widest > 0.0) == interpolate, "{widest}");
        let own = batch.view.find(&sim.player()).unwrap();
        assert_eq!(batch.drawn.entity(own).collect::<Vec<_>>(), ["x", "y"].map(|name| own.get(name).in_column()));
    }
    let now = sim.now;
    let none = MotionSettings { fields: Vec::new(), ..MotionSettings::default() };
    assert!(sim.session.set_motion(now, Some(none)).unwrap_err().message.contains("1 to 8 fields"));
}

#[test]
fn sampling_four_thousand_entities_allocates_nothing() {
    let mut script = Script::in_world(on_binary_wire());
    script.session.set_motion(ms(0), Some(MotionSettings::default())).unwrap();
    let records = |make: fn(u16, &str, Json) -> _, at: u64| -> Vec<_> {
        (0..4_000).map(|slot| make(slot, &slot.to_string(), json!({ "x": at as f64, "y": f64::from(slot) }))).collect()
    };
    script.send_unpolled(keyframe(0, 0, records(add, 0)));
    for tick in 1..=16 {
        let bytes = tickwire_sandbox::asobi::wire::tick_binary(&delta(0, tick, tick, records(update, tick))).unwrap();
        let (socket, game) = (script.socket.unwrap(), &mut *script);
        let allocations = allocation_counter::measure(|| {
            game.binary(socket, &bytes);
            for _ in 0..2 {
                game.now += ms(25);
                game.session.poll_batch(game.now, &mut game.batch);
            }
        });
        assert!(tick < 8 || allocations.count_total == 0, "tick {tick}: {allocations:?}");
    }
    assert!(script.batch.drawn.column("x").unwrap().iter().all(|x| (15.0..16.0).contains(x)));
}
