//! `cargo xtask bench [NAME...]`: every benchmark, or those that are named.

#[path = "../../tests/support/mod.rs"]
mod support;

mod baseline;
mod freelay;
mod measure;
mod recordings;
mod scene;
mod ticks;

const BENCHMARKS: &[(&str, fn())] =
    &[("merge", ticks::merge), ("shapes", ticks::shapes), ("recordings", ticks::recorded), ("freelay", freelay::run)];

fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let known: Vec<_> = BENCHMARKS.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no benchmark {unknown:?}; the benchmarks are: {}", known.join(", "));
        std::process::exit(2);
    }
    for (name, run) in BENCHMARKS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
