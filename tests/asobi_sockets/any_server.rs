//! What must hold against any Asobi server that has guest sign-in, a datagram gateway, and a world mode `arena` in
//! which npcs wander and `{"kind": "move", "dx", "dy"}` moves the player.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tickwire::AsobiConfig;
use tickwire::asobi::{Event, PlaneState, Settings, Tokens};
use tickwire_sandbox::Sandbox;
use tickwire_sandbox::asobi::{Config, Mode};

use crate::player::{PATIENCE, Player, guest};
use crate::support::{on_binary_wire, with_plane};

struct Server {
    url: String,
    _sandbox: Option<Sandbox>,
}

impl Server {
    fn start() -> Self {
        if let Ok(url) = std::env::var("TICKWIRE_LIVE_URL") {
            return Self { url, _sandbox: None };
        }
        let sandbox =
            Sandbox::start(Config::default().with_mode("arena", Mode { persistent: true, ..Mode::arena() })).unwrap();
        Self { url: sandbox.url(), _sandbox: Some(sandbox) }
    }

    fn config(&self, settings: Settings) -> AsobiConfig {
        AsobiConfig { settings, ..AsobiConfig::new(&self.url) }
    }
}

fn x_of(player: &Player) -> f64 {
    player.mirror.entities[&player.id()]["x"].as_f64().unwrap()
}

#[test]
fn a_player_moves_is_acknowledged_and_leaves_on_each_wire() {
    let server = Server::start();
    let on_udp = Settings { udp_input: true, ..with_plane() };
    for (settings, no_thread) in
        [(Settings::default(), false), (on_binary_wire(), true), (with_plane(), false), (on_udp, true)]
    {
        let mut player = Player::playing(AsobiConfig { no_thread, ..server.config(settings.clone()) }, "arena");
        if settings.datagram {
            player.until(|player| player.batch().stats.poses_late + player.batch().stats.poses_first > 50);
            assert_eq!((player.status().plane, player.status().udp_input), (PlaneState::Active, settings.udp_input));
        }
        let (before, sent) = (x_of(&player), player.step(2.0));
        player.until(|player| player.count(|event| matches!(event, Event::Ack { seq, .. } if *seq == sent)) == 1);
        player.until(|player| x_of(player) == before + 2.0 && player.mirror.entities.len() > 5);
        player.mirror.check(&player.batch().view);
        player.expect("world.leave", json!({}));
        player.until(|player| player.mirror.entities.is_empty());
        let counters = player.batch().stats;
        assert_eq!((counters.malformed_frames, counters.malformed_datagrams, counters.resyncs), (0, 0, 0));
    }
}

#[test]
fn an_account_keeps_its_data_through_upgrade_refresh_and_login() {
    let server = Server::start();
    let mut player = Player::new(server.config(Settings::default()));
    let id = player.expect("auth.guest", guest())["player_id"].clone();
    let account = json!({ "username": format!("u{}", &id.as_str().unwrap().replace('-', "")[12..]), "password": "p\"ss é 12345" });
    let (slot, data) = ("slot 1?é&#", json!({ "id": (1_i64 << 53) + 1, "empty": {}, "none": [] }));
    player.expect("saves.put", json!({ "slot": slot, "data": data }));
    player.expect("auth.upgrade_guest", account.clone());

    let saved = player.batch().tokens.clone();
    player.set_tokens(Tokens::new("expired", &saved.refresh, &saved.player_id).unwrap()).unwrap();
    assert_eq!(player.expect("players.get", json!({ "player_id": id }))["username"], account["username"]);
    assert_ne!(player.batch().tokens.refresh, saved.refresh);

    player.expect("auth.logout", json!({}));
    let wrong =
        player.request("auth.login", json!({ "username": account["username"], "password": "not the password" }));
    assert_eq!(
        wrong.failure.map(|failure| (failure.status, failure.code)),
        Some((401, "auth.invalid_credentials".into()))
    );
    player.expect("auth.login", account);
    assert_eq!(player.expect("saves.get", json!({ "slot": slot }))["data"], data);
}

#[test]
fn every_listing_answers() {
    let server = Server::start();
    let mut player = Player::connected(server.config(Settings::default()));
    let lists = "worlds.list matches.list matches.list_live economy.get_wallets economy.get_store inventory.list friends.list \
                 tournaments.list notifications.list saves.list world.list match.list session.heartbeat presence.update";
    lists.split_whitespace().for_each(|operation| assert!(player.expect(operation, json!({})).is_object()));
    for operation in ["rpc.call", "rpc.post"] {
        assert_eq!(
            player.request(operation, json!({ "method": "no.such" })).failure.unwrap().code,
            "rpc.unknown_method"
        );
    }
}

#[test]
fn a_socket_with_a_stale_token_is_refreshed_and_messages_reach_another_player() {
    let server = Server::start();
    let mut receiver = Player::connected(server.config(Settings::default()));
    let mut sender = Player::new(server.config(Settings::default()));
    let refresh = sender.expect("auth.guest", guest())["refresh_token"].clone();
    sender.set_tokens(Tokens::new("stale", refresh.as_str().unwrap(), "").unwrap()).unwrap();
    sender.connect().unwrap();
    sender.expect("dm.send", json!({ "recipient_id": receiver.id(), "content": "hej 🌍 \"quoted\"" }));
    receiver.until(|receiver| receiver.heard("dm.message").is_some());
    assert_eq!(receiver.heard("dm.message").unwrap()["content"], "hej 🌍 \"quoted\"");
}

#[test]
fn the_send_budget_keeps_within_the_servers() {
    let server = Server::start();
    let mut player = Player::connected(server.config(Settings::default()));
    let requests: Vec<_> = (0..130).map(|_| player.start("session.heartbeat", json!({}))).collect();
    requests.into_iter().for_each(|request| assert_eq!(player.wait(request, PATIENCE).unwrap().failure, None));
}

/// Forwards TCP to a plain-text server, and gives the connections so that they can be cut.
fn proxy(url: &str) -> (String, Arc<Mutex<Vec<TcpStream>>>) {
    let target = tickwire::net::Address::parse(url).unwrap();
    let (listener, open) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
    let (url, accepted) = (format!("http://{}", listener.local_addr().unwrap()), open.clone());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect((target.host(), target.port())).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || (copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            accepted.lock().unwrap().push(client);
        }
    });
    (url, open)
}

#[test]
fn a_cut_is_survived_with_the_same_handles_and_a_fresh_mint() {
    let server = Server::start();
    if tickwire::net::Address::parse(&server.url).unwrap().is_tls() {
        return eprintln!("left out: the proxy that cuts the connection needs an http:// server");
    }
    let (url, connections) = proxy(&server.url);
    let mut player = Player::playing(AsobiConfig { url, ..server.config(with_plane()) }, "arena");
    player.until(|player| player.status().plane == PlaneState::Active);
    let own_handle = player.mirror.handles[&player.id()];
    connections.lock().unwrap().drain(..).for_each(|connection| _ = connection.shutdown(Shutdown::Both));
    player.until(|player| player.events.contains(&Event::Reconnected) && player.status().plane == PlaneState::Active);
    let (poses, sent) = (player.batch().stats.pose_datagrams, player.step(1.0));
    player.until(|player| player.count(|event| matches!(event, Event::Ack { seq, .. } if *seq == sent)) == 1);
    player.until(|player| player.batch().stats.pose_datagrams > poses + 50);
    assert_eq!(player.mirror.handles[&player.id()], own_handle);
    assert_eq!(
        player.count(|event| matches!(event, Event::Connected(_) | Event::Disconnected(_) | Event::RejoinFailed(_))),
        1
    );
}
