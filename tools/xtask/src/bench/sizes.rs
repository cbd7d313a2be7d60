//! The size of the stripped shared library that packages ship, as each default feature is added.

use crate::package::target::Target;
use crate::task::options;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    let (features, mut rows) = (cargo::default_features()?, String::new());
    for count in 1..=features.len() {
        let chosen = features[..count].join(",");
        let library = Target { features: Some(chosen.clone()), ..Target::host() }.shared_library()?;
        rows += &format!("\n| `{chosen}` | {:.2} |", std::fs::metadata(library)?.len() as f64 / 1e6);
    }
    println!("| features | {}, MB |\n| --- | --: |{rows}", env!("TARGET"));
    Ok(())
}
