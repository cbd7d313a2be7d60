//! Seeded runs in which everything that can go wrong with the broker and the direct path does, while both ends send.
//!
//! The seed fixes the faults and the messages. The WebRTC stack draws its own keys, so a rerun may differ in detail.

use std::num::NonZero;
use std::thread;

use tickwire::freelay::{Config, ConnectionId, Event, Route, Sending};

use crate::sim::*;

const RUNS: u64 = 1000;
const STEPS: usize = 12;
const IDS: [ConnectionId; 2] = [DIALLED, ANSWERED];

/// The first byte of an unreliable message. Reliable ones start with 0.
const UNRELIABLE: u8 = 1;

/// What happened over many runs, which shows that they were no easy ones.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    messages: usize,
    upgrades: usize,
    fallbacks: usize,
    outages: usize,
    closed: usize,
}

fn send_some(sim: &mut Sim, client: usize, sent: &mut Vec<Vec<u8>>) {
    for _ in 0..sim.random.usize(0..6) {
        let (length, how) = match sim.random.usize(0..1000) {
            0 => (sim.random.usize(10_000..80_000), Sending::Reliable),
            1..15 => (8, Sending::ReliableByRelay),
            15..150 => (8, Sending::Unreliable),
            _ => (sim.random.usize(0..40), Sending::Reliable),
        };
        let mut message = vec![if how.is_reliable() { 0 } else { UNRELIABLE }; 9 + length];
        sim.random.fill(&mut message[1..]);
        sim.act(client, |engine, now| engine.send(now, Route::Connection(IDS[client]), &message, how));
        sent.extend(how.is_reliable().then_some(message));
    }
}

fn cause_trouble(sim: &mut Sim) {
    let client = sim.random.usize(0..2);
    match sim.random.usize(0..16) {
        0 => sim.kill_broker(),
        1 => sim.kick(client),
        2 => sim.clients[client].cut_off = true,
        3 => sim.udp.blocked = vec![0, 1],
        4 => sim.udp.blocked = vec![client],
        5 => (sim.frame_loss, sim.udp.loss) = (0.3 * sim.random.f64(), 0.3 * sim.random.f64()),
        6 => sim.clients[client].engine.set_queue_full(true),
        7 => sim.act(client, |engine, now| {
            [false, true].into_iter().for_each(|on| engine.set_rtc_enabled(now, IDS[client], on))
        }),
        8..11 => sim.act(client, |engine, now| engine.upgrade_to_rtc(now, IDS[client])),
        _ => mend(sim),
    }
}

fn mend(sim: &mut Sim) {
    (sim.reachable, sim.udp.blocked) = ([true; 2], Vec::new());
    for client in 0..2 {
        sim.clients[client].engine.set_queue_full(false);
        // A TCP connection that lost bytes does not go on.
        if std::mem::take(&mut sim.clients[client].cut_off) {
            sim.kick(client);
        }
    }
}

fn storm(seed: u64, tally: &mut Tally) {
    let reliable_qos = u8::from(!seed.is_multiple_of(4));
    let mut sim = Sim::session([0; 2].map(|_| Config { reliable_qos, ..config() }));
    let mut sent = [Vec::new(), Vec::new()];
    sim.random.seed(seed);
    sim.udp.jitter = secs(0.02 * sim.random.f64());
    sim.act(0, |engine, now| engine.upgrade_to_rtc(now, DIALLED));
    for _ in 0..STEPS {
        (0..2).for_each(|client| send_some(&mut sim, client, &mut sent[client]));
        let pause = 0.02 * sim.random.f64();
        sim.run(pause);
        cause_trouble(&mut sim);
        (0..2).for_each(|client| send_some(&mut sim, client, &mut sent[client]));
        let pause = 2.5 * sim.random.f64().powi(2);
        sim.run(pause);
    }
    mend(&mut sim);
    let is_settled = |sim: &Sim, client: usize| {
        sim.clients[client].engine.connections().all(|status| status.settled.messages == sent[client].len())
    };
    while !(0..2).all(|client| is_settled(&sim, client)) {
        assert!(sim.time < secs(400.0), "seed {seed} is stuck");
        sim.run(0.5);
    }
    for (client, sent) in sent.iter().enumerate() {
        let arrived: Vec<_> = sim.clients[1 - client].messages.iter().filter(|it| it[0] != UNRELIABLE).collect();
        assert!(sent.iter().take(arrived.len()).eq(arrived.iter().copied()), "seed {seed} repeats or reorders");
        let (missing, reported) = (sent.len() - arrived.len(), sim.reliable_dropped(client) as usize);
        assert!(missing <= reported, "seed {seed} lost {missing} and reported {reported}");
        assert!(reported == 0 || sim.close_reason(client).is_some(), "seed {seed} gave up in an open session");
        assert!(sim.frames_to(client).is_sorted_by(|(_, one), (_, next)| one < next), "seed {seed} repeats a nonce");
        tally.messages += arrived.len();
    }
    for event in sim.events(0) {
        tally.upgrades += usize::from(matches!(event, Event::Upgraded(..)));
        tally.fallbacks += usize::from(matches!(event, Event::FellBack(..)));
        tally.outages += usize::from(matches!(event, Event::Disconnected(_)));
        tally.closed += usize::from(matches!(event, Event::ConnectionClosed(..)));
    }
}

#[test]
fn a_thousand_storms_lose_repeat_and_reorder_no_reliable_message() {
    let (threads, total) = (thread::available_parallelism().map_or(1, NonZero::get), std::sync::Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for first in 0..threads {
            let total = &total;
            scope.spawn(move || {
                let mut tally = Tally::default();
                (first as u64..RUNS).step_by(threads).for_each(|seed| storm(seed, &mut tally));
                total.lock().unwrap().push(tally);
            });
        }
    });
    let tallies = total.into_inner().unwrap();
    let sum = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>() as u64;
    println!("{tallies:?}");
    assert!(sum(|it| it.messages) > 50 * RUNS && sum(|it| it.closed) < RUNS / 20);
    assert!(
        [sum(|it| it.upgrades), sum(|it| it.fallbacks), sum(|it| it.outages)].iter().all(|&count| count > RUNS / 3)
    );
}
