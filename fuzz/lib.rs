//! Joins the bodies to libFuzzer. `tests/fuzzed.rs` runs the same bodies on seeded input.

#![cfg(feature = "targets")]

pub mod bodies;

/// Writes a target's seeds to the folder that `TICKWIRE_CORPUS` names, before libFuzzer reads it.
pub fn sow(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(corpus) = std::env::var_os("TICKWIRE_CORPUS").map(std::path::PathBuf::from) else { return };
    for (index, seed) in seeds().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), seed).expect("TICKWIRE_CORPUS is a folder");
    }
}

#[macro_export]
macro_rules! target {
    ($name:ident) => {
        use $crate::bodies::$name as body;

        #[cfg(feature = "libfuzzer")]
        libfuzzer_sys::fuzz_target!(init: $crate::sow(body::seeds), |data: &[u8]| body::run(data));

        #[cfg(not(feature = "libfuzzer"))]
        fn main() {
            std::env::args_os().skip(1).for_each(|path| body::run(&std::fs::read(path).unwrap()));
        }
    };
}
