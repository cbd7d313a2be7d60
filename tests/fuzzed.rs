//! The fuzz targets, on their seeds and on seeded changes to them.

#[path = "../fuzz/bodies/mod.rs"]
mod bodies;

/// Changes a few bytes, cuts some out, or copies some in from another seed.
fn mutate(random: &mut fastrand::Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut input = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(1..6) {
        let other = &seeds[random.usize(..seeds.len())];
        let (at, from) = (random.usize(..=input.len()), random.usize(..other.len()));
        let (cut, put) = match random.u8(..4) {
            0 => (random.usize(..8), other[from..].iter().take(random.usize(..16)).copied().collect()),
            1 => (1, vec![random.choice([0, 1, 0x7f, 0x80, 0xff]).unwrap()]),
            _ => (1, vec![random.u8(..)]),
        };
        input.splice(at..input.len().min(at + cut), put);
    }
    input
}

fn check(run: fn(&[u8]), seeds: Vec<Vec<u8>>, mutants: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for input in seeds.iter().cloned().chain((0..mutants).map(|_| mutate(&mut random, &seeds))) {
        let passed = std::panic::catch_unwind(|| run(&input)).is_ok();
        assert!(passed, "the input was b\"{}\"", input.escape_ascii());
    }
}

macro_rules! targets {
    ($($name:ident: $mutants:literal),*) => {$(
        #[test]
        fn $name() {
            check(bodies::$name::run, bodies::$name::seeds(), $mutants);
        }
    )*};
}

targets!(values: 10_000, ticks: 400, session: 400, freelay: 30, net: 300, recording: 60, c_api: 20);
