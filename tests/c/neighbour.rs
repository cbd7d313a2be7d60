//! A second Rust static library, with its own use of the allocator, threads and unwinding.

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_sum(last: u32) -> u32 {
    let unwound = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(())));
    assert!(unwound.is_err());
    std::thread::spawn(move || (1..=last).collect::<Vec<_>>().iter().sum()).join().unwrap_or(0)
}
