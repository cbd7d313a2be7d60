//! The plane's life against the sandbox: what happens when it does not work, and each of the real gateway's faults.

use PlaneState::{Active, Degraded, Minting, Off, Probing};
use serde_json::json;
use tickwire::asobi::{PlaneReason, PlaneState, Switch};
use tickwire_sandbox::asobi::{Config, Faults, Gateway, Mode};

use crate::support::sim::Sim;
use crate::support::*;

const STARTUP: [PlaneState; 3] = [Minting, Probing, Active];

fn active_in(mode: &str) -> Sim {
    let sim = Sim::playing(with_plane(), Config::default(), mode);
    assert_eq!(sim.plane_states(), STARTUP);
    sim
}

fn assert_poses_flow(sim: &mut Sim) {
    let before = sim.counters().pose_datagrams;
    sim.run(secs(1));
    assert!(sim.counters().pose_datagrams > before);
    assert_eq!(sim.plane(), (Active, PlaneReason::None));
}

#[test]
fn it_stays_active_for_an_hour_in_a_busy_world_and_in_an_idle_one() {
    for (mode, faults) in [("busy", Faults::REAL), ("busy", Faults::MENDED), ("idle", Faults::REAL)] {
        let config = Config { faults, ..Config::default() }.with_mode("busy", Mode::crowd(2));
        let mut sim = Sim::playing(with_plane(), config, mode);
        sim.set(json!({ "udp_delay_ms": 40, "ws_delay_ms": 40 }));
        sim.poll_every = Some(secs(5));
        sim.run(secs(3_600));
        assert_eq!(sim.plane_states(), STARTUP, "{mode}");
        // One at two thirds of each credential's minute.
        assert!((89..=91).contains(&sim.server.counters().mints));
        sim.send_input(json!({ "kind": "move", "dx": 1, "dy": 0 })).unwrap();
        assert_poses_flow(&mut sim);
        sim.assert_view_is_right();
    }
}

#[test]
fn it_is_off_until_asked_for() {
    let mut sim = Sim::playing(on_binary_wire(), Config::default(), "arena");
    assert_eq!((sim.plane(), sim.server.counters().mints), ((Off, PlaneReason::NotRequested), 0));
    let now = sim.now;
    sim.session.set(now, Switch::Datagram, true);
    assert_poses_flow(&mut sim);
}

#[test]
fn a_server_without_a_usable_gateway_leaves_it_off_with_the_reason() {
    let with = |gateway| Config { gateway, ..Config::default() };
    for (config, reason) in [
        (with(Gateway::Absent), PlaneReason::Unavailable),
        (with(Gateway::EmptyFields), PlaneReason::NoFields),
        (with(Gateway::EmptyEndpoint), PlaneReason::NoEndpoint),
        (Config { binary_wire: false, ..Config::default() }, PlaneReason::JsonWire),
    ] {
        let mut sim = Sim::playing(with_plane(), config, "arena");
        assert_eq!((sim.plane(), sim.server.counters().hellos), ((Off, reason), 0));
        assert!(sim.messages("rpc.error").is_empty());
        sim.assert_view_is_right();
    }
}

#[test]
fn behind_a_firewall_it_gives_up_after_three_seconds() {
    let mut config = Config::default();
    config.switches.block_udp_down = true;
    let mut sim = Sim::playing(with_plane(), config, "arena");
    assert_eq!(sim.plane().0, Probing);
    sim.run(secs(2));
    assert_eq!(sim.plane(), (Off, PlaneReason::NoAnswer));
    sim.assert_view_is_right();
    let counters = sim.server.counters();
    assert_eq!((counters.mints, counters.hellos, counters.revocations), (1, 4, 1));
}

#[test]
fn a_quiet_path_degrades_in_two_seconds_and_recovers() {
    for outage in [1, 5, 30, 200] {
        let mut sim = Sim::playing(with_plane(), Config { faults: Faults::MENDED, ..Config::default() }, "arena");
        sim.set(json!({ "block_udp": true, "ws_delay_ms": 100 }));
        let noticed = sim.run_until(|sim| sim.plane().0 != Active);
        assert!((ms(2_000)..ms(2_300)).contains(&noticed), "{noticed:?}");
        assert_eq!(sim.plane(), (Degraded, PlaneReason::PosesStopped));
        sim.run(secs(outage));
        sim.assert_view_is_right();
        sim.set(json!({ "block_udp": false }));
        sim.run_until(|sim| sim.plane().0 == Active);
        assert_poses_flow(&mut sim);
        assert_eq!(sim.plane_states(), [Minting, Probing, Active, Degraded, Active]);
    }
}

#[test]
fn new_credentials_are_minted_with_backoff_while_degraded() {
    let mut sim = active_in("arena");
    sim.set(json!({ "block_udp_down": true }));
    sim.run(secs(4));
    let counters = sim.server.counters();
    assert_eq!(counters.mints, 2, "after two unanswered hellos");
    sim.run(secs(300));
    assert!((10..16).contains(&sim.server.counters().mints));
    assert_eq!(sim.plane().0, Degraded);
}

#[test]
fn a_reconnect_turns_it_off_and_mints_afresh() {
    let config = Config::default().with_mode("kept", Mode { persistent: true, ..Mode::arena() });
    let mut sim = Sim::playing(with_plane(), config, "kept");
    sim.set(json!({ "drop_sockets": true }));
    sim.run(ms(50));
    assert_eq!(sim.plane(), (Off, PlaneReason::NotConnected));
    sim.run(secs(2));
    assert_poses_flow(&mut sim);
    assert_eq!(sim.plane_states(), [&STARTUP[..], &[Off], &STARTUP].concat());
    assert_eq!(sim.server.counters().mints, 2);
}

#[test]
fn turning_it_off_says_bye_and_revokes() {
    let mut sim = active_in("arena");
    let now = sim.now;
    sim.session.set(now, Switch::Datagram, false);
    sim.run(secs(100));
    let counters = sim.server.counters();
    assert_eq!(
        (sim.plane(), counters.byes, counters.revocations, counters.mints),
        ((Off, PlaneReason::NotRequested), 1, 1, 1)
    );
}

#[test]
fn a_resting_world_is_kept_open_by_pings_and_degrades_when_they_go_unanswered() {
    let mut sim = active_in("idle");
    sim.run(secs(30));
    assert!(sim.server.counters().udp_pings >= 3);
    sim.set(json!({ "block_udp": true }));
    sim.run_until(|sim| sim.plane().0 != Active);
    assert_eq!(sim.plane().0, Degraded);
    sim.set(json!({ "block_udp": false }));
    sim.run_until(|sim| sim.plane().0 == Active);

    let mut sim = active_in("idle");
    sim.set(json!({ "block_udp": true }));
    assert!(sim.run_until(|sim| sim.plane().0 != Active) < secs(10));
    assert_eq!(sim.plane(), (Degraded, PlaneReason::PingsUnanswered));
}

#[test]
fn single_moves_with_lost_poses_do_not_degrade_it() {
    let mut sim = active_in("idle");
    for _ in 0..10 {
        sim.set(json!({ "block_udp_down": true }));
        sim.send_input(json!({ "kind": "move", "dx": 1, "dy": 0 })).unwrap();
        sim.run(ms(400));
        sim.set(json!({ "block_udp_down": false }));
        sim.run(secs(3));
    }
    assert_eq!(sim.plane_states(), STARTUP);
}

#[test]
fn pongs_to_an_unbound_address_do_not_hide_that_poses_are_lost() {
    let mut sim = active_in("arena");
    sim.address.set_port(9_000);
    sim.run(secs(5));
    assert_eq!(sim.plane_states(), [Minting, Probing, Active, Degraded, Active]);
    assert_eq!(sim.server.counters().bindings, 2);
}

#[test]
fn a_binding_destroyed_by_the_rebind_limit_is_replaced() {
    let mut sim = active_in("arena");
    for port in 9_000..9_006 {
        sim.address.set_port(port);
        sim.run(secs(5));
        assert_poses_flow(&mut sim);
    }
    assert!(sim.server.counters().bindings_destroyed > 0);
}

#[test]
fn a_slow_lossy_path_binds_although_the_first_hello_is_lost() {
    let mut config = Config::default();
    config.switches.udp_delay = ms(350);
    let mut sim = Sim::playing(with_plane(), config, "arena");
    sim.run(secs(2));
    sim.set(json!({ "udp_delay_ms": 30, "udp_loss": 0.1, "udp_jitter_ms": 60 }));
    sim.run(secs(30));
    assert_eq!(sim.plane_states(), STARTUP);
    let counters = sim.counters();
    let loss = counters.lost_pose_datagrams as f64 / (counters.pose_datagrams + counters.lost_pose_datagrams) as f64;
    assert!((0.07..0.13).contains(&loss), "{loss}");
}

#[test]
fn late_poses_never_override_the_websocket_and_are_reported() {
    let mut sim = active_in("crowd");
    for _ in 0..10 {
        sim.run(ms(50));
        assert_eq!(sim.mirror.entities, sim.server.truth(&sim.player()));
    }
    let stats = sim.counters();
    assert!(stats.poses_first == 0 && stats.poses_late > 1_000, "{stats:?}");
}

#[test]
fn poses_keep_entities_moving_while_the_websocket_stalls() {
    let mut sim = active_in("crowd");
    sim.set(json!({ "stall_sockets": true }));
    sim.run(ms(300));
    let before = sim.field("n1", "x").clone();
    sim.run(ms(500));
    assert_ne!(sim.field("n1", "x"), &before);
    sim.set(json!({ "stall_sockets": false }));
    sim.assert_view_is_right();
}

#[test]
fn a_lua_games_poses_leave_x_and_y_to_the_websocket() {
    let faults = Faults { late_poses: false, ..Faults::REAL };
    let mut sim = Sim::playing(with_plane(), Config { faults, ..Config::default() }, "lua_arena");
    sim.run(secs(60));
    assert_eq!(sim.plane_states(), STARTUP);
    sim.set(json!({ "stall_sockets": true }));
    let positions = |sim: &Sim| sim.mirror.entities.values().map(|fields| fields["x"].clone()).collect::<Vec<_>>();
    let before = positions(&sim);
    sim.run(ms(50));
    assert_eq!(positions(&sim), before);
    sim.set(json!({ "stall_sockets": false }));
    sim.assert_view_is_right();
}
