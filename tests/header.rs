//! The committed C header.

const HEADER: &str = include_str!("../include/tickwire.h");

fn code() -> impl Iterator<Item = &'static str> {
    HEADER.lines().map(str::trim).filter(|line| !line.starts_with("//"))
}

#[test]
fn the_committed_header_is_fresh() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/tickwire.h"));
    assert!(HEADER.lines().eq(generated.lines()), "include/tickwire.h is stale: run `cargo xtask generate`");
}

/// A callback on a worker thread crashes engines, and IL2CPP rejects one.
#[test]
fn nothing_takes_a_function_pointer() {
    assert_eq!(code().find(|line| line.contains("(*")), None);
}

#[test]
fn every_type_and_macro_has_the_prefix() {
    let declares = |line: &&str| ["typedef ", "struct ", "enum ", "#define "].iter().any(|word| line.starts_with(word));
    assert_eq!(code().filter(declares).find(|line| !line.to_lowercase().contains(" tickwire_")), None);
}

#[test]
fn every_item_and_member_has_a_comment() {
    let opens_an_item = |line: &str| {
        let is_function = line.contains('(') && line.starts_with(char::is_alphabetic);
        is_function || ["typedef struct ", "enum ", "#define "].iter().any(|word| line.starts_with(word))
    };
    let is_member = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        indent == 4 && line.ends_with([';', ',']) && !line.starts_with("    //")
    };
    let bare = HEADER.lines().zip(HEADER.lines().skip(1)).find(|&(above, line)| {
        (opens_an_item(line) || is_member(line)) && !above.trim().starts_with("//") && !above.starts_with("#ifndef")
    });
    assert_eq!(bare, None);
}
