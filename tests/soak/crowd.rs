//! A thousand clients on one thread, as a load test would run them.

use std::time::Instant;

use tickwire::asobi::{ConnectionState, Event};
use tickwire::{AsobiClient, AsobiConfig};
use tickwire_sandbox::asobi::{Config, Mode, Sandbox};

use crate::player::guest;
use crate::support::{ms, payload, secs};
use crate::usage::{Usage, allow_descriptors};
use crate::{PATIENCE, setting};

const CLIENTS: usize = 1_000;
const IN_A_WORLD: usize = 10;

/// Gives how many see a full world.
fn frame(clients: &mut [AsobiClient]) -> usize {
    let is_playing = |client: &mut AsobiClient| {
        let batch = client.poll().unwrap();
        for event in &batch.events {
            let failed = matches!(event, Event::Result(reply) if reply.failure.is_some());
            assert!(!failed && !matches!(event, Event::Reconnecting { .. } | Event::Disconnected(_)), "{event:?}");
        }
        batch.status.connection == ConnectionState::Connected && batch.view.handles().len() == IN_A_WORLD
    };
    let playing = clients.iter_mut().map(is_playing).filter(|&is_playing| is_playing).count();
    std::thread::sleep(ms(100));
    playing
}

#[test]
#[ignore = "takes a process of its own"]
fn a_thousand_clients_stay_connected() {
    allow_descriptors(7 * CLIENTS as u64);
    let mode = Mode { entities: 0, grid_size: 1, tick_rate: 2, max_players: IN_A_WORLD, ..Mode::idle() };
    let sandbox = Sandbox::start(Config::default().with_mode("rest", mode)).unwrap();
    let (before, start, mut clients) = (Usage::now(), Instant::now(), Vec::new());
    while frame(&mut clients) < CLIENTS {
        assert!(start.elapsed() < PATIENCE, "{} are playing", frame(&mut clients));
        for _ in 0..(CLIENTS - clients.len()).min(50) {
            let mut client =
                AsobiClient::new(AsobiConfig { no_thread: true, ..AsobiConfig::new(sandbox.url()) }).unwrap();
            client.call("auth.guest", payload(&guest()).root()).unwrap();
            client.connect().unwrap();
            client.call_text("world.find_or_create", &[("mode", "rest")]).unwrap();
            clients.push(client);
        }
    }
    // Up to twice the time after which the server closes a silent client.
    let (stay, joined) = (secs(setting("TICKWIRE_SOAK_SECONDS").min(120)), Instant::now());
    let counters = || sandbox.with_server(|server, _| server.counters());
    let pings = counters().ws_pings;
    while joined.elapsed() < stay
        || counters().ws_pings < pings + CLIENTS as u64
        || Usage::now().threads > before.threads
    {
        assert_eq!(frame(&mut clients), CLIENTS);
        assert!(joined.elapsed() < stay + PATIENCE, "{:?}", Usage::now());
    }
    assert_eq!((counters().sessions, counters().idle_closes), (CLIENTS as u64, 0));
    let (all, seconds) = (Usage::now(), joined.elapsed().as_secs());
    drop(clients);
    let each = all.heap.saturating_sub(Usage::now().heap) / CLIENTS;
    println!("{CLIENTS} clients stayed for {seconds} s, with {} KiB of heap each: {all:?}", each >> 10);
}
