//! What the process holds, with the sandbox in it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static HEAP: AtomicUsize = AtomicUsize::new(0);

/// Counts the bytes of every thread together.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub heap: usize,
    pub resident: usize,
    pub threads: usize,
    pub descriptors: usize,
}

impl Usage {
    pub fn now() -> Self {
        let [threads, descriptors] =
            ["task", "fd"].map(|it| std::fs::read_dir(format!("/proc/self/{it}")).unwrap().count());
        let (heap, status) = (HEAP.load(Relaxed), std::fs::read_to_string("/proc/self/status").unwrap());
        let kib = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1).unwrap();
        Self { heap, resident: kib.parse::<usize>().unwrap() << 10, threads, descriptors }
    }

    pub fn holds_no_more_than(self, other: Self) -> bool {
        self.threads <= other.threads && self.descriptors <= other.descriptors
    }
}

/// Raises the limit on descriptors as far as the system allows. It is often 1,024.
pub fn allow_descriptors(needed: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
    limit.rlim_cur = limit.rlim_max;
    assert!(limit.rlim_max >= needed, "this needs `ulimit -Hn` of {needed}");
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit) }, 0);
}
