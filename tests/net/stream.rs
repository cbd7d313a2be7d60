//! Bare TCP and TLS.

use std::io::{Read, Write};
use std::sync::{Mutex, mpsc};

use crate::support::*;

#[test]
fn bytes_go_both_ways_until_the_server_closes() {
    const SIZE: usize = 3 << 20;
    fn reverse(peer: &mut dyn Peer) {
        let mut bytes = vec![0; SIZE];
        peer.read_exact(&mut bytes).unwrap();
        bytes.reverse();
        peer.write_all(&bytes).and_then(|()| peer.flush()).unwrap();
    }
    let authority = Authority::new("test");
    let mut client = authority.client();
    for server in [address("mqtt", serve(reverse)), address("mqtts", authority.serve(|peer| reverse(peer)))] {
        let link = client.net.open_stream(&server);
        pattern(SIZE).chunks(1000).for_each(|piece| client.net.send_binary(link, piece));
        assert_eq!((client.net.unsent_bytes(link), client.next(link)), (SIZE, Seen::Opened));
        let mut received = Vec::new();
        let last = loop {
            match client.next(link) {
                Seen::Binary(bytes) => received.extend(bytes),
                other => break other,
            }
        };
        assert_eq!(last, Seen::Closed(None, String::new()));
        received.reverse();
        assert!(received == pattern(SIZE));
    }
}

#[test]
fn close_flushes_and_ends_tls_properly() {
    let (report, heard) = mpsc::channel();
    let authority = Authority::new("test");
    let server = authority.serve(move |peer| {
        peer.write_all(b"never delivered").unwrap();
        let mut bytes = Vec::new();
        // This is an error unless close_notify came.
        report.send(peer.read_to_end(&mut bytes).map(|_| bytes)).unwrap();
    });
    let mut client = authority.client();
    let link = client.net.open_stream(&address("mqtts", server));
    client.net.send_binary(link, &pattern(500_000));
    client.net.close(link);
    client.until(|client| client.net.is_drained());
    assert!(client.receive(&heard).unwrap() == pattern(500_000));
    assert_eq!(client.seen, []);
}

#[test]
fn close_gives_up_on_a_server_that_never_reads() {
    let (_release, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let server = serve(move |_| _ = gate.lock().unwrap().recv());
    let mut client = Client::new();
    let link = client.open(|net| net.open_stream(&address("mqtt", server)));
    client.net.send_binary(link, &vec![0; 32 << 20]);
    client.net.close(link);
    assert!(!client.net.is_drained());
    client.until(|client| client.net.is_drained());
    assert_eq!(client.seen, []);
}

/// Rust programs ignore SIGPIPE, which would hide it, so this one catches it.
#[test]
#[cfg(unix)]
fn writing_to_a_closed_peer_raises_no_sigpipe() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    // A signal reaches the whole process, so the test runs again in one of its own.
    const ALONE: &str = "TICKWIRE_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
        return;
    }
    let raised = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGPIPE, raised.clone()).unwrap();

    let (hand_over, sockets) = mpsc::channel();
    let hand_over_plain = hand_over.clone();
    let plain = serve_on("127.0.0.1", move |socket| hand_over_plain.send(socket).unwrap());
    let authority = Authority::new("test");
    let secure = authority.serve(move |peer| {
        peer.flush().unwrap();
        hand_over.send(peer.sock.try_clone().unwrap()).unwrap();
    });
    let mut client = authority.client();
    for server in [address("mqtt", plain), address("mqtts", secure)] {
        let link = client.open(|net| net.open_stream(&server));
        client.receive(&sockets).shutdown(std::net::Shutdown::Both).unwrap();
        // The first write draws a reset, and the next one meets it.
        client.net.send_binary(link, &pattern(1 << 20));
        assert!(matches!(client.next(link), Seen::Closed(..) | Seen::Failed(_)));
    }
    assert!(!raised.load(Ordering::SeqCst));
}
