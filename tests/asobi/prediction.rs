//! The player's own entity: acks, replays and corrections.

use serde_json::json;
use tickwire::asobi::{Event, Settings};
use tickwire::world::MotionSettings;
use tickwire_sandbox::asobi::{Config, Mode};

use crate::frames::*;
use crate::support::predictor::Predictor;
use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn predicting() -> Option<MotionSettings> {
    Some(MotionSettings { predict: true, teleport_distance: 50.0, ..MotionSettings::default() })
}

struct Player {
    sim: Sim,
    predictor: Predictor,
    drawn_x: Vec<f64>,
}

impl Player {
    fn new(settings: Settings, seed: u64) -> Self {
        let small_zones = Mode { grid_size: 6, zone_size: 50.0, entities: 0, ..Mode::arena() };
        let mut sim =
            Sim::playing(settings, Config { seed, ..Config::default() }.with_mode("zones", small_zones), "zones");
        sim.set(json!({ "ws_delay_ms": 60, "udp_delay_ms": 50 }));
        sim.poll_every = None;
        let now = sim.now;
        sim.session.set_motion(now, predicting()).unwrap();
        let mut player = Self { sim, predictor: Predictor::default(), drawn_x: Vec::new() };
        player.frames(1);
        player
    }

    fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.sim.run(ms(10));
            self.sim.poll();
            self.predictor.handle_poll(&mut self.sim.batch);
            let batch = &self.sim.batch;
            self.drawn_x.extend(batch.drawn.entity(batch.view.find(&self.sim.player()).unwrap()).next());
        }
    }

    fn walk(&mut self, dx: f64, dy: f64, steps: usize, frames_apart: usize) {
        for _ in 0..steps {
            let input = json!({ "kind": "move", "dx": dx, "dy": dy });
            self.sim.send_input(input.clone()).unwrap();
            self.predictor.handle_sent(&mut self.sim.batch, &input);
            self.frames(frames_apart);
        }
    }

    fn largest_drawn_step(&self) -> f64 {
        self.drawn_x.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max)
    }
}

#[test]
fn corrections_stay_within_f32_rounding_through_crossings() {
    for (seed, settings) in [(1, Settings::default()), (2, on_binary_wire()), (3, with_plane())] {
        let mut player = Player::new(settings, seed);
        for _ in 0..10 {
            player.walk(1.7, 1.1, 60, 3);
            player.walk(-1.7, -1.1, 60, 3);
        }
        player.frames(50);
        assert!(
            player.predictor.corrections.len() > 500 && player.predictor.worst() < 1e-4,
            "{}",
            player.predictor.worst()
        );
        assert!(player.drawn_x[10..].windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.6), "steps glide");
    }
}

#[test]
fn lost_input_is_a_correction_that_fades() {
    let mut player = Player::new(Settings { udp_input: true, ..with_plane() }, 1);
    player.walk(1.0, 0.0, 5, 10);
    player.sim.set(json!({ "block_udp_up": true }));
    player.walk(1.0, 0.0, 4, 10);
    player.sim.set(json!({ "block_udp_up": false }));
    player.walk(1.0, 0.0, 5, 10);
    player.drawn_x.drain(..20);
    player.frames(200);
    assert!((player.predictor.worst() - 4.0).abs() < 1e-4 && player.largest_drawn_step() < 0.5);
    assert!(
        (player.drawn_x.last().unwrap() - player.sim.field(&player.sim.player(), "x").as_f64().unwrap()).abs() < 1e-4
    );
}

#[test]
fn the_server_moving_the_player_is_followed_and_a_respawn_jumps() {
    let mut player = Player::new(on_binary_wire(), 1);
    let (world, id, start) = (player.sim.world(), player.sim.player(), player.drawn_x[0]);
    player.sim.server.set_entity(&world, &id, json!({ "x": start + 10.0 })).unwrap();
    player.frames(200);
    assert!(player.largest_drawn_step() < 1.0 && (player.drawn_x.last().unwrap() - start - 10.0).abs() < 1e-4);
    player.sim.server.set_entity(&world, &id, json!({ "x": start - 45.0 })).unwrap();
    player.frames(50);
    assert!(player.largest_drawn_step() > 54.0);
}

#[test]
fn an_ack_waits_while_the_entity_is_between_zones() {
    let mut script = Script::in_world(on_binary_wire());
    script.session.set_motion(ms(0), predicting()).unwrap();
    script.send_binary(keyframe(0, 0, [add(0, "me", json!({ "x": 99 }))]));
    (1..=3).for_each(|n| _ = script.send_input(json!({ "n": n })).unwrap());
    let reconciles = |script: &Script| script.batch.events.iter().any(|event| matches!(event, Event::Reconcile(_)));

    script.send_binary(delta(0, 1, 75, [remove(0, "me")]));
    script.push("world.ack", json!({ "tick": 75, "seq": 1 }));
    assert!(!reconciles(&script));
    script.send_unpolled(delta(1, 1, 75, [add(0, "me", json!({ "x": 101 }))]));
    script.send_binary(delta(1, 2, 78, [update(0, "me", json!({ "x": 103 }))]));
    let own = &script.batch.reconciliation;
    assert!(reconciles(&script));
    assert_eq!((own.tick, own.seq, own.fields.get().at(0).as_f64()), (75, 1, Some(101.0)));
    assert_eq!(to_json(own.inputs.root()), json!([{ "n": 2 }, { "n": 3 }]));
}

#[test]
fn a_prediction_needs_its_setting_its_entity_and_its_fields() {
    let mut script = Script::in_world(on_binary_wire());
    let refusal = |script: &mut Script, values: &[f64]| script.batch.set_predicted(values, false).unwrap_err().message;
    assert!(refusal(&mut script, &[0.0; 2]).contains("prediction is off"));
    script.session.set_motion(ms(0), predicting()).unwrap();
    script.flush();
    assert!(refusal(&mut script, &[0.0; 2]).contains("player's id"));
    assert!(refusal(&mut script, &[0.0]).contains("2 finite numbers"));
}
