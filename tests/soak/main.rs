//! Long runs on real sockets. Each test counts what its whole process holds, so `cargo xtask soak` runs them one by one.

#![cfg(target_os = "linux")]

mod asobi;
mod crowd;
mod freelay;
#[allow(dead_code, reason = "the socket suite uses the rest")]
#[path = "../asobi_sockets/player.rs"]
mod player;
#[path = "../support/mod.rs"]
mod support;
mod usage;

use std::time::{Duration, Instant};

use fastrand::Rng;
use usage::Usage;

use crate::support::{ms, secs};

/// Far longer than any recovery takes, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(240);
/// Buffers keep the size of the largest burst that they have met.
const HEAP_SLACK: usize = 1 << 20;

fn setting(name: &str) -> u64 {
    std::env::var(name).expect("run this with `cargo xtask soak`").parse().unwrap()
}

struct Scene {
    world: asobi::World,
    lobby: freelay::Lobby,
    random: Rng,
}

impl Scene {
    fn frame(&mut self) {
        self.world.frame(&mut self.random);
        self.lobby.frame();
        std::thread::sleep(ms(40));
    }

    #[track_caller]
    fn until(&mut self, what: &str, done: impl Fn(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < PATIENCE, "{what}: never.\n{}\n{}\n{:?}", self.world, self.lobby, Usage::now());
            self.frame();
        }
        if start.elapsed() > secs(20) {
            eprintln!("{what} after {} s", start.elapsed().as_secs());
        }
    }

    /// Plays with a new fault in each protocol every so often, and gives their number.
    fn storm(&mut self, length: Duration) -> usize {
        let (end, mut faults) = (Instant::now() + length, 0);
        while Instant::now() < end {
            self.world.fault(&mut self.random);
            self.lobby.fault(&mut self.random);
            faults += 2;
            let next = end.min(Instant::now() + length.mul_f64(self.random.f64().powi(3) / 3.0));
            self.frame();
            self.until("the next fault", |_| Instant::now() >= next);
        }
        faults
    }

    /// Ends the faults, and checks that every client comes right.
    fn calm(&mut self) {
        self.world.mend();
        self.lobby.mend();
        self.until("everyone is back", |scene| scene.world.is_whole() && scene.lobby.is_whole());
        self.world.freeze(true);
        self.lobby.call_the_roll();
        self.until("every view is right", |scene| scene.world.is_right() && scene.lobby.has_heard_everyone());
        self.world.freeze(false);
    }
}

#[test]
#[ignore = "takes a process of its own"]
fn faults_leave_nothing_behind() {
    let (length, seed) = (secs(setting("TICKWIRE_SOAK_SECONDS")), setting("TICKWIRE_SOAK_SEED"));
    let (before, start) = (Usage::now(), Instant::now());
    let mut scene = Scene { world: asobi::World::new(), lobby: freelay::Lobby::new(), random: Rng::with_seed(seed) };
    scene.until("the planes are active", |scene| scene.world.has_its_planes());
    scene.calm();
    let (playing, mut heaps, mut faults) = (Usage::now(), Vec::new(), 0);
    println!(
        "seed {seed}\n| minute | faults | heap KiB | resident KiB | threads | descriptors |\n|{}",
        " --- |".repeat(6)
    );
    while start.elapsed() < length || heaps.len() < 2 {
        faults += scene.storm((length / 40).max(secs(2)));
        scene.calm();
        scene.lobby.hang_up();
        scene.until("threads and descriptors are back", |_| Usage::now().holds_no_more_than(playing));
        let Usage { heap, resident, threads, descriptors } = Usage::now();
        let minute = start.elapsed().as_secs_f64() / 60.0;
        println!("| {minute:.1} | {faults} | {} | {} | {threads} | {descriptors} |", heap >> 10, resident >> 10);
        heaps.push(heap);
    }
    println!("{}\n{}", scene.world, scene.lobby);
    let early = heaps[..heaps.len().div_ceil(4)].iter().max().unwrap();
    assert!(heaps[heaps.len() - 1] <= early + HEAP_SLACK, "the heap grows");

    drop(scene);
    let ended = Instant::now();
    while !Usage::now().holds_no_more_than(before) || Usage::now().heap > before.heap + (16 << 10) {
        assert!(ended.elapsed() < PATIENCE, "{before:?} became {:?}", Usage::now());
        std::thread::sleep(ms(100));
    }
}
