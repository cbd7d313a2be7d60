//! Freelay's sends and receives over loopback TCP, each beside the least work that could do the same job.

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use ed25519_dalek::{Signer, SigningKey};
use tickwire::freelay::wire::{FrameKey, FrameType};
use tickwire::freelay::{Event, Route};
use tickwire::{FreelayClient, FreelayConfig};
use tickwire_sandbox::broker::{Broker, Settings, Transport};

const BURST: usize = 20;
const BURSTS: usize = 500;
const PAYLOAD: [u8; 64] = [7; 64];
const GIVE_UP: Duration = Duration::from_secs(30);

pub fn run() {
    let broker = Broker::start(Settings::default()).unwrap();
    let ([sign, verify], [seal, open]) = (bare_signatures(), bare_frames());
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
    let [wall, cpu] = settle(&broker, 200).map(|time| time.as_secs_f64());
    println!("a lobby of 200 and its broker, in one process, settle in {wall:.2} s, with {cpu:.2} s of CPU time");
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

fn bare_frames() -> [f64; 2] {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sender.set_nodelay(true).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    let (mut key, mut frames, mut plain) = (FrameKey::new(&[1; 32], &"t".repeat(72)), Vec::new(), Vec::new());
    let mut totals = [Duration::ZERO; 2];
    for burst in 0..BURSTS {
        totals[0] += cpu_time(|| {
            frames.clear();
            (0..BURST).for_each(|n| key.seal(&mut frames, FrameType::RELIABLE, (burst * BURST + n) as u64, &PAYLOAD));
            sender.write_all(&frames).unwrap();
        });
        totals[1] += cpu_time(|| {
            plain.clear();
            receiver.read_exact(&mut frames).unwrap();
            frames.chunks(frames.len() / BURST).for_each(|frame| _ = key.open(&mut plain, frame).unwrap());
        });
    }
    totals.map(each)
}

fn join(broker: &Broker, no_thread: bool) -> FreelayClient {
    let mut config = FreelayConfig::new("bench", [broker.url(Transport::Tcp)]);
    (config.raw_payloads, config.no_thread) = (true, no_thread);
    (config.settings.auto_accept_peers, config.settings.reliable_per_sec) = (true, u32::MAX);
    let mut client = FreelayClient::new(config).unwrap();
    client.open().and_then(|()| client.join("lobby")).unwrap();
    client
}

fn send_burst(client: &mut FreelayClient, route: Route) {
    (0..BURST).for_each(|_| client.send_bytes(route, &PAYLOAD, true).unwrap());
}

/// Gives the time spent in polls.
fn receive_burst(client: &mut FreelayClient) -> Duration {
    let (mut received, mut polling) = (0, Duration::ZERO);
    while received < BURST {
        assert!(client.wait(GIVE_UP).unwrap(), "a burst did not arrive");
        let start = Instant::now();
        received += client.poll().unwrap().iter().filter(|(event, _)| matches!(event, Event::Message(..))).count();
        polling += start.elapsed();
    }
    polling
}

/// One client's cost for each message: its CPU time on all threads, and the time in the game's calls.
///
/// The other client has no thread of its own, so its time and the broker's can be taken out of the process's.
fn measure(broker: &Broker, private: bool, sends: bool) -> [f64; 2] {
    let mut clients = [false, true].map(|no_thread| join(broker, no_thread));
    let other_id = clients[1].view().me().id;
    clients[0].connect_peer(other_id).unwrap();
    let start = Instant::now();
    let is_set = |client: &FreelayClient| {
        let view = client.view();
        !view.channels()[0].peers.is_empty() && view.connections().iter().any(|it| !it.last_received.is_zero())
    };
    while !clients.iter().all(is_set) {
        assert!(start.elapsed() < GIVE_UP, "the clients did not meet");
        clients.iter_mut().for_each(|client| _ = client.poll().unwrap());
    }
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
                let receive = move |_| {
                    receive_burst(other);
                    arrived.send(()).unwrap();
                };
                let other = scope.spawn(|| cpu_time(|| (0..BURSTS).for_each(receive)));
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
                    send_burst(other, theirs);
                    while has_arrived.recv_timeout(Duration::from_millis(1)).is_err() {
                        other.poll().unwrap();
                    }
                };
                let other = scope.spawn(|| cpu_time(|| (0..BURSTS).for_each(send)));
                for _ in 0..BURSTS {
                    game += receive_burst(client);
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
