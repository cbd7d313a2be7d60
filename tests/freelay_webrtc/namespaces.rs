//! Private networks. A test runs again as the first process of new namespaces, so all that it starts ends with it.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::Command;
use std::{env, thread};

const INSIDE: &str = "TICKWIRE_INSIDE_NAMESPACES";

/// Runs the calling test's body where there is only loopback, and `/run` is empty.
pub fn isolated(body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        shell("mount -t tmpfs tmpfs /run; ip link set lo up");
        return body();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    again.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let output = again.env(INSIDE, "1").output().unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && report.contains("1 passed"), "{report}{errors}");
}

pub fn shell(script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).status().unwrap().success(), "{script}");
}

/// Makes something in a named network namespace. The threads that it starts stay there.
#[allow(unsafe_code)]
pub fn within<T: Send>(name: &str, make: impl FnOnce() -> T + Send) -> T {
    let namespace = File::open(format!("/run/netns/{name}")).unwrap();
    let enter = || {
        // SAFETY: the descriptor is open, and only this new thread moves.
        assert_eq!(unsafe { libc::setns(namespace.as_raw_fd(), libc::CLONE_NEWNET) }, 0);
        make()
    };
    thread::scope(|scope| scope.spawn(enter).join().unwrap())
}
