//! What a Freelay game may ask for.

use tickwire::ErrorKind::{Limit, RateLimited};
use tickwire::freelay::{
    Config, Engine, Event, IceServer, MAX_CHANNEL_BYTES, MAX_CHANNELS, MAX_CONNECTIONS, Now, PeerId, Profile, Route,
};
use tickwire::{FreelayClient, FreelayConfig};

use crate::assert_refused;
use crate::capped::capped;

/// It is never opened. With no thread, all that it holds counts against the cap.
fn client(settings: Config) -> FreelayClient {
    let config = FreelayConfig::new("limits", ["mqtt://127.0.0.1"]);
    FreelayClient::new(FreelayConfig { settings, no_thread: true, raw_payloads: true, ..config }).unwrap()
}

fn settings() -> Config {
    Config { app_id: "limits".into(), ..Config::default() }
}

#[test]
fn channels_connections_and_servers() {
    capped(2, || {
        let mut client = client(settings());
        (0..MAX_CHANNELS).for_each(|number| _ = client.join(&number.to_string()).unwrap());
        let servers = vec![IceServer::new("stun:127.0.0.1"); 17];
        assert_refused(IceServer::check(&servers, "ice_servers"), Limit, "the most is 16");
        assert_refused(client.join("one more"), Limit, "64 channels");
        (0..MAX_CONNECTIONS)
            .for_each(|number| _ = client.connect_peer(PeerId((number as u128).to_le_bytes())).unwrap());
        assert_refused(client.connect_peer(PeerId([0xff; 16])), Limit, "256 connections");
    });
}

#[test]
fn messages_that_wait_for_the_broker() {
    capped(20, || {
        let mut client = client(settings());
        let lobby = Route::Channel(client.join("lobby").unwrap());
        assert_refused(client.send_bytes(lobby, &vec![0; MAX_CHANNEL_BYTES + 1], true), Limit, "65426");
        (0..1_100).for_each(|_| client.send_bytes(lobby, b"small", true).unwrap());
        let count = |(event, _): &(Event, _)| if let Event::ReliableDropped(count) = event { *count } else { 0 };
        assert_eq!(client.poll().unwrap().iter().map(count).sum::<u64>(), 1_100 - 1_024);
        let largest = vec![0; MAX_CHANNEL_BYTES];
        (0..250).for_each(|_| client.send_bytes(lobby, &largest, true).unwrap());
        assert_refused((0..10).try_for_each(|_| client.send_bytes(lobby, &largest, true)), RateLimited, "too much");
    });
}

#[test]
fn the_largest_publish_that_mqtt_allows_is_skipped() {
    capped(2, || {
        let (profile, now) = (Profile::from_seed(&[1; 32]), Now::default());
        let mut engine =
            Engine::new(settings(), profile, vec!["broker".into()], Box::new(|bytes| bytes.fill(1))).unwrap();
        engine.open(now);
        engine.handle_link_opened(now);
        engine.handle_link_bytes(now, b"\x30\xff\xff\xff\x7f");
        let piece = vec![0; 0xffff];
        (0..4_096).for_each(|_| engine.handle_link_bytes(now, &piece));
        assert_eq!(engine.stats().oversized, 1);
    });
}
