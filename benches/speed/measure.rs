//! Timing one scene, in this thread's CPU time.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use serde_json::json;
use tickwire::asobi::{Input, PlaneState};
use tickwire_sandbox::asobi::wire::{downlink, opcode};

use crate::baseline::Columns;
use crate::scene::{Packet, Scene};
use crate::support::game::Game;
use crate::support::script::{CONN_ID, Script};
use crate::support::{ms, on_binary_wire, with_plane};

/// These bring the keyframes and grow the buffers, and are not timed.
const WARM_UP_TICKS: usize = 4;
const LEAST_ROUNDS: usize = 5;
const LEAST_TIME: Duration = Duration::from_millis(500);

/// Microseconds for one tick.
pub struct Cost {
    pub baseline: f64,
    pub merge: f64,
    pub with_poll: f64,
}

/// The three take turns, and each keeps its best round.
pub fn measure(scene: &Scene) -> Cost {
    let (start, mut columns, mut best) = (Instant::now(), Columns::new(), [f64::INFINITY; 3]);
    for _ in (0..).take_while(|&round| round < LEAST_ROUNDS || start.elapsed() < LEAST_TIME) {
        let baseline = time(scene, |tick| tick.iter().for_each(|packet| columns.read(packet)));
        let round = [baseline, time_session(scene, scene.queues), time_session(scene, true)];
        best = std::array::from_fn(|index| best[index].min(round[index]));
    }
    let [baseline, merge, with_poll] = best;
    Cost { baseline, merge, with_poll }
}

fn time(scene: &Scene, mut take: impl FnMut(&[Packet])) -> f64 {
    let (warm_up, timed) = scene.ticks.split_at(WARM_UP_TICKS);
    warm_up.iter().for_each(|tick| take(tick));
    let start = ThreadTime::now();
    timed.iter().for_each(|tick| take(tick));
    start.elapsed().as_secs_f64() * 1e6 / timed.len() as f64
}

fn time_session(scene: &Scene, polls: bool) -> f64 {
    let has_poses = scene.ticks.iter().flatten().any(|packet| matches!(packet, Packet::Datagram(_)));
    let mut script = if has_poses { on_the_plane() } else { Script::in_world(on_binary_wire()) };
    let (socket, udp, game): (_, _, &mut Game) = (script.socket.unwrap(), script.udp, &mut script);
    let cost = time(scene, |tick| {
        game.now += ms(50);
        game.input(socket, Input::Alive);
        for packet in tick {
            match packet {
                Packet::Text(text) => game.text(socket, text),
                Packet::Binary(bytes) => game.binary(socket, bytes),
                Packet::Datagram(bytes) => game.input(udp.unwrap(), Input::Datagram(bytes)),
            }
        }
        game.fire_timers();
        if polls {
            game.session.poll_batch(game.now, &mut game.batch);
            black_box((game.batch.view.column("x"), game.batch.view.column("y")));
        }
    });

    // A packet that was turned away would be cheap.
    game.session.poll_batch(game.now, &mut game.batch);
    let (status, counters) = (game.batch.status, game.counters());
    let frames = scene.ticks.iter().flatten().filter(|packet| !matches!(packet, Packet::Datagram(_))).count();
    assert!(scene.queues || counters.frames + counters.stale_frames == frames as u64, "{counters:?}");
    assert!(counters.malformed_frames + counters.malformed_datagrams + counters.foreign_datagrams == 0, "{counters:?}");
    assert!(counters.resyncs == 0 && counters.stale_frames * 20 <= counters.frames, "{counters:?}");
    assert!(
        !has_poses
            || (status.plane == PlaneState::Active
                && counters.poses_unknown * 20 < counters.poses_first + counters.poses_late)
    );
    cost
}

fn on_the_plane() -> Script {
    let (mut script, mut mint) = (Script::in_world(with_plane()), Script::mint());
    mint["fields"] = json!(["x", "y", "vx", "vy"].map(|name| json!({ "name": name, "scale": 100 })));
    script.answer("rpc.call", "rpc.ok", json!({ "result": mint }));
    script.open_udp(1);
    script.feed_datagram(&downlink(opcode::HELLO_OK, CONN_ID, 0, &[0; 8]));
    script
}
