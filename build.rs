//! Writes the C header into `OUT_DIR`. A test fails when `include/tickwire.h` differs from it.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let header = PathBuf::from(std::env::var("OUT_DIR")?).join("tickwire.h");
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    match cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate() {
        Ok(bindings) => _ = bindings.write_to_file(header),
        // The compiler is about to explain the same mistake better.
        Err(cbindgen::Error::ParseSyntaxError { .. }) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
