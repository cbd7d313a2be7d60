//! The size of the stripped shared library that packages ship, as each default feature is added.

use crate::package::target::Target;
use crate::task::options;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    let (features, mut rows) = (cargo::default_features()?, String::new());
    for count in 1..=features.len() {
        let chosen = features[..count].join(",");
        rows += &format!("\n| `{chosen}` |");
        for profile in ["dist", "small"] {
            let target = Target { features: Some(chosen.clone()), profile: profile.to_owned(), ..Target::host() };
            rows += &format!(" {:.2} |", std::fs::metadata(target.shared_library()?)?.len() as f64 / 1e6);
        }
    }
    println!("| features | {}, MB | with `--profile small` |\n| --- | --: | --: |{rows}", env!("TARGET"));
    Ok(())
}
