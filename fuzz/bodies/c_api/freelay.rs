//! Calls on two `tickwire_freelay` handles that share a broker.

use std::mem::zeroed;
use std::ptr::{null, null_mut};

use tickwire::ffi::*;
use tickwire::freelay::Profile;
use tickwire::value::Payload;
use tickwire_sandbox::broker::{Broker, Settings, Transport};

use super::super::tape::Tape;
use super::loans::Loans;
use super::{Arguments, check, link_conditions, out, sized};

struct Caller {
    client: *mut tickwire_freelay,
    loans: Loans,
    /// The other handle's peer id.
    other: String,
}

fn as_variant(payload: &Payload) -> Vec<u8> {
    payload.root().to_variant().unwrap_or_default()
}

pub unsafe fn run(tape: &mut Tape) {
    let transport = tape.pick(&[Transport::Tcp, Transport::WebSocket]);
    let broker = Broker::start(Settings::default()).unwrap();
    let url = broker.url(transport);
    unsafe {
        let mut callers = [1, 2].map(|seed| Caller::new(tape, &url, seed));
        // Enough turns to meet in the lobby and open a session, unless the machine is busy.
        for turn in 0..tape.pick(&[12, 12, 12, 0]) {
            let caller = &mut callers[turn % 2];
            tickwire_freelay_wait(caller.client, 1);
            caller.poll();
        }
        let mut left = 100;
        while let Some(step) = tape.step(&mut left) {
            let caller = &mut callers[usize::from(step >> 7)];
            let code = if step % 4 == 0 { caller.poll() } else { caller.act(tape) };
            check(code, tickwire_freelay_last_error(caller.client));
        }
        for mut caller in callers {
            caller.loans.end();
            tickwire_freelay_destroy(caller.client);
        }
    }
}

impl Caller {
    unsafe fn new(tape: &mut Tape, url: &str, seed: u8) -> Self {
        let (mut config, url) = (unsafe { sized::<tickwire_freelay_config>() }, tickwire_text::from(url));
        (config.app_id, config.broker_urls, config.broker_url_count) = ("fuzz".into(), &raw const url, 1);
        (config.auto_accept_peers, config.raw_payloads, config.no_thread) =
            (tape.flag(), tape.rarely(), !tape.rarely());
        (config.rtc_local_address, config.no_rtc) = ("127.0.0.1".into(), tape.rarely());
        if tape.rarely() {
            [
                config.reliable_per_sec,
                config.handshake_timeout_ms,
                config.max_queued_reliable,
                config.max_queued_bytes,
            ] = [(); 4].map(|()| tape.number() as u32);
            [config.reliable_qos, config.offline_buffer_size, config.max_clock_skew_s] =
                [(); 3].map(|()| tape.number() as i32);
            for limit in [&mut config.outbound_limit, &mut config.inbound_limit_per_peer] {
                [limit.max_publishes_per_sec, limit.max_bytes_per_sec] = [(); 2].map(|()| tape.number() as u32);
            }
        }
        let other = Profile::from_seed(&[3 - seed; 32]).peer_id().to_string();
        let (mut profile, mut client, mut error) = (null_mut(), null_mut(), vec![1; tape.below(64)]);
        unsafe {
            assert_eq!(tickwire_profile_from_seed([seed; 32].as_ptr(), 32, &raw mut profile, null_mut(), 0), 0);
            config.profile = profile;
            let code = tickwire_freelay_create(&raw const config, &raw mut client, error.as_mut_ptr(), error.len());
            assert!((code == 0) != client.is_null() && (error.is_empty() || error.contains(&0)));
            tickwire_profile_destroy(profile);
            tickwire_freelay_open(client);
            tickwire_freelay_join(client, c"w".as_ptr(), 1, &mut 0);
            if seed == 1 {
                tickwire_freelay_connect_peer(client, other.as_ptr().cast(), other.len(), null_mut());
            }
        }
        Self { client, loans: Loans::default(), other }
    }

    unsafe fn poll(&mut self) -> i32 {
        unsafe {
            self.loans.end();
            let mut batch = zeroed();
            let code = tickwire_freelay_poll(self.client, &raw mut batch);
            self.loans.batch(&batch);
            code
        }
    }

    unsafe fn act(&mut self, tape: &mut Tape) -> i32 {
        let (client, mut given, word) = (self.client, Arguments::default(), tape.word());
        let (id, peer, name) = (tape.number() as u32, given.text(tape, &self.other), given.text(tape, &word));
        let payload = tape.json(2).to_string();
        let payload = given.payload(tape, &payload, as_variant);
        unsafe {
            let (mut channel, mut meta) = (sized::<tickwire_channel_info>(), null());
            let code = match tape.below(29) {
                0 if tape.rarely() => tickwire_freelay_close(client),
                0 => tickwire_freelay_open(client),
                1 => tickwire_freelay_join(client, name.ptr, name.len, out(tape, &mut 0)),
                2 => tickwire_freelay_leave(client, id),
                3 => tickwire_freelay_connect_peer(client, peer.ptr, peer.len, out(tape, &mut 0)),
                4 => tickwire_freelay_accept(client, id),
                5 => tickwire_freelay_reject(client, id),
                6 => tickwire_freelay_close_connection(client, id),
                7 => tickwire_freelay_send_relay(client, id, payload),
                8 => tickwire_freelay_mute_peer(client, peer.ptr, peer.len, tape.flag()),
                9 => tickwire_freelay_set_peer_meta(client, peer.ptr, peer.len, payload),
                10 => tickwire_freelay_peer_info(client, peer.ptr, peer.len, out(tape, &mut false), &raw mut meta),
                11 => tickwire_freelay_get_connection(client, peer.ptr, peer.len, out(tape, &mut 0)),
                12 => tickwire_freelay_channel_info(client, id, out(tape, &mut channel)),
                13 => tickwire_freelay_connection_info(client, id, out(tape, &mut sized())),
                14 => tickwire_freelay_get_status(client, out(tape, &mut sized())),
                15 => tickwire_freelay_get_stats(client, out(tape, &mut sized())),
                16 => tickwire_freelay_set_log_level(client, id),
                17 if tape.flag() => tickwire_freelay_simulate_link(client, &link_conditions(tape)),
                17 => tickwire_freelay_simulate_link(client, null()),
                18 => tickwire_freelay_wait(client, 1),
                19 => tickwire_freelay_upgrade_to_rtc(client, id),
                20 => tickwire_freelay_set_rtc_enabled(client, id, tape.flag()),
                21 => {
                    let url = tape.pick(&["stun:127.0.0.1:9", "turn:127.0.0.1:9", "turns:127.0.0.1:9", ""]).into();
                    let servers =
                        vec![tickwire_ice_server { url, username: name, credential: name }; tape.pick(&[0, 1, 17])];
                    tickwire_freelay_set_rtc_ice_servers(client, id, servers.as_ptr(), servers.len())
                }
                _ => tickwire_freelay_send(client, id, payload, tape.flag()),
            };
            self.loans.text(channel.name);
            self.loans.array(channel.peers, channel.peer_count);
            self.loans.payload(meta);
            code
        }
    }
}
