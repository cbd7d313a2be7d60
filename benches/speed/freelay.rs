//! Freelay's sends and receives over loopback TCP, each beside the least work that could do the same job, and its
//! round trips by the relay and by WebRTC.

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use ed25519_dalek::{Signer, SigningKey};
use tickwire::freelay::wire::{FrameKey, FrameType};
use tickwire::freelay::{ConnectionId, Event, Route, Transport::Rtc};
use tickwire::{FreelayClient, FreelayConfig};
use tickwire_sandbox::broker::{Broker, Settings, Transport};

const BURST: usize = 20;
const BURSTS: usize = 500;
const ROUND_TRIPS: usize = 5000;
const FLOOD_FRAMES: usize = 5000;
const PAYLOAD: [u8; 64] = [7; 64];
const GIVE_UP: Duration = Duration::from_secs(30);

pub fn run() {
    let broker = Broker::start(Settings::default()).unwrap();
    let ([sign, verify], [seal, open]) = (bare_signatures(), bare_frames(true));
    println!("Freelay: 64 bytes, reliable, in bursts of {BURST}; µs for each message");
    println!("{:18}{:>12}{:>14}{:>10}{:>8}", "", "all threads", "game's thread", "bare", "ratio");
    for (name, private, sends, bare, what) in [
        ("channel send", false, true, sign, "one signature"),
        ("channel receive", false, false, verify, "one verify_strict"),
        ("session send", true, true, seal, "the cipher and a TCP write"),
        ("session receive", true, false, open, "a TCP read and the cipher"),
    ] {
        let [all, game] = measure(&broker, private, sends);
        println!("{name:18}{all:12.2}{game:14.2}{bare:10.2}{:8.2}  {what}", all / bare);
    }
    let [seal, open] = bare_frames(false);
    println!(
        "with both ends in one thread, which never sleeps, the bare work is {seal:.2} to send and {open:.2} to receive"
    );
    println!("{:32}{:>10}{:>10}{:>10}", "µs, on loopback", "median", "99%", "99.9%");
    for (name, direct) in [("relay", false), ("direct", true)] {
        for (how, reliable) in [("unreliable", false), ("reliable", true)] {
            print_shares(&format!("round trip, {name}, {how}"), round_trips(&broker, direct, reliable));
        }
    }
    let (calls, per_sec) = calls_in_a_flood(&broker);
    print_shares("a poll or a send, in a flood", calls);
    println!("the flood brought {per_sec:.0} signed messages a second");
    let [wall, cpu] = settle(&broker, 200).map(|time| time.as_secs_f64());
    println!("a lobby of 200 and its broker, in one process, settle in {wall:.2} s, with {cpu:.2} s of CPU time");
}

fn print_shares(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let [median, high, highest] = [500, 990, 999].map(|share| times[times.len() * share / 1000].as_secs_f64() * 1e6);
    println!("{name:32}{median:10.1}{high:10.1}{highest:10.1}");
}

fn each(total: Duration) -> f64 {
    total.as_secs_f64() * 1e6 / (BURST * BURSTS) as f64
}

fn cpu_time(work: impl FnOnce()) -> Duration {
    let start = ThreadTime::now();
    work();
    start.elapsed()
}

fn bare_signatures() -> [f64; 2] {
    let (key, message) = (SigningKey::from_bytes(&[1; 32]), [7; 147]);
    let (public, signature) = (key.verifying_key(), key.sign(&message));
    let repeat = |work: &dyn Fn()| each(cpu_time(|| (0..BURST * BURSTS).for_each(|_| work())));
    [
        repeat(&|| _ = black_box(key.sign(black_box(&message)))),
        repeat(&|| public.verify_strict(black_box(&message), &signature).unwrap()),
    ]
}

/// The cost of sealing and writing a burst, and of reading and opening it. With `apart`, each end has a thread that
/// sleeps between bursts, as the ends of a real connection do.
fn bare_frames(apart: bool) -> [f64; 2] {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sender.set_nodelay(true).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    let [mut sealing, mut opening] = [(); 2].map(|()| FrameKey::new(&[1; 32], &"t".repeat(72)));
    let (mut frames, mut plain, (arrived, has_arrived)) = (Vec::new(), Vec::new(), channel());
    sealing.seal(&mut frames, FrameType::RELIABLE, 0, &PAYLOAD);
    let mut received = frames.repeat(BURST);
    let mut send = |burst| {
        frames.clear();
        (0..BURST).for_each(|n| sealing.seal(&mut frames, FrameType::RELIABLE, (burst * BURST + n) as u64, &PAYLOAD));
        sender.write_all(&frames).unwrap();
    };
    let mut take = || {
        plain.clear();
        receiver.read_exact(&mut received).unwrap();
        received.chunks(received.len() / BURST).for_each(|frame| _ = opening.open(&mut plain, frame).unwrap());
    };
    if !apart {
        let burst =
            |[sending, taking]: [Duration; 2], n| [sending + cpu_time(|| send(n)), taking + cpu_time(&mut take)];
        return (0..BURSTS).fold([Duration::ZERO; 2], burst).map(each);
    }
    std::thread::scope(|scope| {
        let take_burst = move |_| {
            take();
            arrived.send(()).unwrap();
        };
        let taking = scope.spawn(|| cpu_time(|| (0..BURSTS).for_each(take_burst)));
        let send_burst = |burst| {
            send(burst);
            has_arrived.recv_timeout(GIVE_UP).unwrap();
        };
        [cpu_time(|| (0..BURSTS).for_each(send_burst)), taking.join().unwrap()].map(each)
    })
}

fn join(broker: &Broker, no_thread: bool) -> FreelayClient {
    let mut config = FreelayConfig::new("bench", [broker.url(Transport::Tcp)]);
    (config.raw_payloads, config.no_thread) = (true, no_thread);
    (config.settings.auto_accept_peers, config.settings.reliable_per_sec) = (true, u32::MAX);
    config.settings.rtc_local_address = Some([127, 0, 0, 1].into());
    let mut client = FreelayClient::new(config).unwrap();
    client.open().and_then(|()| client.join("lobby")).unwrap();
    client
}

fn send_burst(client: &mut FreelayClient, route: Route) {
    (0..BURST).for_each(|_| client.send_bytes(route, &PAYLOAD, true).unwrap());
}

/// Gives the time spent in polls.
fn receive(client: &mut FreelayClient, count: usize) -> Duration {
    let (mut received, mut polling) = (0, Duration::ZERO);
    while received < count {
        assert!(client.wait(GIVE_UP).unwrap(), "a message did not arrive");
        let start = Instant::now();
        received += client.poll().unwrap().iter().filter(|(event, _)| matches!(event, Event::Message(..))).count();
        polling += start.elapsed();
    }
    polling
}

/// Polls until both are in the lobby and have a connection.
fn meet(clients: &mut [FreelayClient; 2]) {
    let other_id = clients[1].view().me().id;
    clients[0].connect_peer(other_id).unwrap();
    poll_until(clients, |client| {
        let view = client.view();
        !view.channels()[0].peers.is_empty() && view.connections().iter().any(|it| !it.last_received.is_zero())
    });
}

fn poll_until(clients: &mut [FreelayClient; 2], is_set: impl Fn(&FreelayClient) -> bool) {
    let start = Instant::now();
    while !clients.iter().all(&is_set) {
        assert!(start.elapsed() < GIVE_UP, "the clients did not meet");
        clients.iter_mut().for_each(|client| _ = client.poll().unwrap());
    }
}

fn connection(client: &FreelayClient) -> ConnectionId {
    client.view().connections()[0].id
}

/// From a game's send to its poll of the other game's echo.
fn round_trips(broker: &Broker, direct: bool, reliable: bool) -> Vec<Duration> {
    let mut clients = [false; 2].map(|no_thread| join(broker, no_thread));
    meet(&mut clients);
    if direct {
        clients[0].upgrade_to_rtc(connection(&clients[0])).unwrap();
        poll_until(&mut clients, |client| client.view().connections()[0].transport == Rtc);
    }
    let send = |client: &mut FreelayClient| {
        client.send_bytes(Route::Connection(connection(client)), &PAYLOAD, reliable).unwrap()
    };
    let [client, other] = &mut clients;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..ROUND_TRIPS {
                receive(other, 1);
                send(other);
            }
        });
        let mut round_trip = || {
            send(client);
            receive(client, 1);
        };
        (0..ROUND_TRIPS).map(|_| wall_time(&mut round_trip)).collect()
    })
}

fn wall_time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The game's calls while another client sends to the lobby as fast as it can sign, and the rate of what arrived.
fn calls_in_a_flood(broker: &Broker) -> (Vec<Duration>, f64) {
    let mut clients = [false, true].map(|no_thread| join(broker, no_thread));
    meet(&mut clients);
    let ([client, flooder], is_over) = (&mut clients, AtomicBool::new(false));
    let lobby = |client: &FreelayClient| Route::Channel(client.view().channels()[0].id);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                // A refusal only means that the flood is ahead of the broker.
                _ = flooder.send_bytes(lobby(flooder), &PAYLOAD, true);
                flooder.poll().unwrap();
            }
        });
        let (start, mut calls, mut received) = (Instant::now(), Vec::new(), 0);
        for _ in 0..FLOOD_FRAMES {
            std::thread::sleep(Duration::from_millis(1));
            calls.push(wall_time(|| received += client.poll().unwrap().len()));
            calls.push(wall_time(|| client.send_bytes(lobby(client), &PAYLOAD, false).unwrap()));
        }
        is_over.store(true, Ordering::Relaxed);
        (calls, received as f64 / start.elapsed().as_secs_f64())
    })
}

/// One client's cost for each message: its CPU time on all threads, and the time in the game's calls.
///
/// The other client has no thread of its own, so its time and the broker's can be taken out of the process's.
fn measure(broker: &Broker, private: bool, sends: bool) -> [f64; 2] {
    let mut clients = [false, true].map(|no_thread| join(broker, no_thread));
    meet(&mut clients);
    let [own, theirs] = clients.each_ref().map(|client| match private {
        true => Route::Connection(client.view().connections()[0].id),
        false => Route::Channel(client.view().channels()[0].id),
    });
    let [client, other] = &mut clients;
    let broker_time = || broker.with_server(|_| ThreadTime::now().as_duration());
    let (process, broker_before, mut game) = (ProcessTime::now(), broker_time(), Duration::ZERO);
    let (arrived, has_arrived) = channel();
    let other_time = std::thread::scope(|scope| {
        let other = match sends {
            true => {
                let take_burst = move |_| {
                    receive(other, BURST);
                    arrived.send(()).unwrap();
                };
                let other = scope.spawn(|| cpu_time(|| (0..BURSTS).for_each(take_burst)));
                for _ in 0..BURSTS {
                    let start = Instant::now();
                    send_burst(client, own);
                    game += start.elapsed();
                    has_arrived.recv_timeout(GIVE_UP).unwrap();
                }
                other
            }
            false => {
                let send = move |_| {
                    // With no thread each send is a write, so the broker is held until it has the whole burst.
                    let hold = broker.hold();
                    send_burst(other, theirs);
                    drop(hold);
                    while has_arrived.recv_timeout(Duration::from_millis(1)).is_err() {
                        other.poll().unwrap();
                    }
                };
                let other = scope.spawn(|| cpu_time(|| (0..BURSTS).for_each(send)));
                for _ in 0..BURSTS {
                    game += receive(client, BURST);
                    arrived.send(()).unwrap();
                }
                other
            }
        };
        other.join().unwrap()
    });
    let others = other_time + (broker_time() - broker_before);
    [each(process.elapsed() - others), each(game)]
}

/// How long it takes until each of this many new clients knows all the others, and the CPU time of that.
fn settle(broker: &Broker, count: usize) -> [Duration; 2] {
    let (start, process) = (Instant::now(), ProcessTime::now());
    let mut clients: Vec<_> = (0..count).map(|_| join(broker, false)).collect();
    for client in &mut clients {
        while client.view().channels()[0].peers.len() < count - 1 {
            assert!(client.wait(GIVE_UP).unwrap(), "the lobby did not settle");
            client.poll().unwrap();
        }
    }
    [start.elapsed(), process.elapsed()]
}
