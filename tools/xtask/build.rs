//! Tells the task runner its own target, which the `cc` crate needs in order to find the C compiler.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=TARGET={}", std::env::var("TARGET")?);
    Ok(())
}
