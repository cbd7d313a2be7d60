//! HTTP.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use http::Method;
use tickwire::net::{Address, NetErrorKind};

use crate::support::*;

/// A server that answers a request with these bytes, `step` at a time, and hangs up.
fn answering(answer: impl Into<Vec<u8>>, step: usize) -> Address {
    let answer = answer.into();
    let server = serve(move |peer| {
        read_request(peer);
        let _ = answer.chunks(step).try_for_each(|piece| {
            std::thread::yield_now();
            peer.write_all(piece)
        });
    });
    address("http", server)
}

/// A server that tells `handle` the number of each connection.
fn numbering(handle: impl Fn(&mut dyn Peer, usize) + Send + Sync + 'static) -> Address {
    let count = AtomicUsize::new(0);
    address("http", serve(move |peer| handle(peer, count.fetch_add(1, Ordering::SeqCst))))
}

#[test]
fn a_request_arrives_as_it_was_given() {
    let server = serve(|peer| {
        while let Some(request) = read_request(peer) {
            respond(peer, &request);
        }
    });
    let target = address("http", server).with_target("/a b?c=d");
    let mut client = Client::new();
    let large = "x".repeat(3 << 20);
    for (method, body, length) in [
        (Method::GET, "", None),
        (Method::POST, "", Some("0")),
        (Method::DELETE, "{}", Some("2")),
        (Method::PUT, &large, Some("3145728")),
    ] {
        let link = client.net.request(&target, method.clone(), &[("Authorization", "Bearer t")], body.as_bytes());
        let Seen::Response(200, echo) = client.next(link) else { panic!("no response to {method}") };
        let echo = String::from_utf8(echo).unwrap();
        let (head, echoed_body) = echo.split_once("\r\n\r\n").unwrap();
        assert!(head.starts_with(&format!("{method} /a%20b?c=d HTTP/1.1\r\n")) && echoed_body == body);
        assert_eq!((header(head, "authorization"), header(head, "content-length")), (Some("Bearer t"), length));
    }
}

#[test]
fn every_framing_is_read_whole_or_a_byte_at_a_time() {
    let mut client = Client::new();
    for (answer, status, body) in [
        ("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello", 200, "hello"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", 200, ""),
        ("HTTP/1.1 204 No Content\r\n\r\n", 204, ""),
        ("HTTP/1.0 500 Oops\r\n\r\nuntil the end", 500, "until the end"),
        ("HTTP/1.1 200 OK\r\n\r\n", 200, ""),
        (
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3;x\r\nllo\r\n0\r\nA: b\r\n\r\n",
            200,
            "hello",
        ),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 201 Made\r\n\r\nit", 201, "it"),
        ("HTTP/1.1 302 Found\r\nLocation: /there\r\nContent-Length: 5\r\n\r\nmoved", 302, "moved"),
        ("HTTP/1.1 307 Again\r\nLocation: /there\r\nContent-Length: 0\r\n\r\n", 307, ""),
    ] {
        for step in [1, usize::MAX] {
            let link = client.get(&answering(answer, step));
            assert_eq!(client.next(link), Seen::Response(status, body.into()), "{answer}");
        }
    }
}

#[test]
fn a_bad_response_is_a_named_failure() {
    let endless_header = format!("HTTP/1.1 200 OK\r\nA: {}", "a".repeat(70_000));
    let mut client = Client::new();
    for (answer, kind, words) in [
        ("", NetErrorKind::Io, "closed the connection"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhel", NetErrorKind::Io, "complete"),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n", NetErrorKind::Io, "complete"),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", NetErrorKind::Protocol, "not valid HTTP"),
        ("SSH-2.0-OpenSSH\r\n", NetErrorKind::Protocol, "not valid HTTP"),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 18446744073709551615\r\n\r\n",
            NetErrorKind::TooLarge,
            "max_message_bytes",
        ),
        (&endless_header, NetErrorKind::TooLarge, "headers"),
    ] {
        let link = client.get(&answering(answer, usize::MAX));
        assert!(client.expect_failure(link, kind, words).may_have_been_sent);
    }
}

#[test]
fn the_body_limit_is_exact_in_every_framing() {
    const LIMIT: usize = 100_000;
    let mut client = Client::with(|config| config.max_message_bytes = LIMIT);
    for size in [LIMIT - 1, LIMIT, LIMIT + 1] {
        let body = "x".repeat(size);
        for rest in [
            format!("Content-Length: {size}\r\n\r\n{body}"),
            format!("Transfer-Encoding: chunked\r\n\r\n{}0\r\n\r\n", "1\r\nx\r\n".repeat(size)),
            format!("\r\n{body}"),
        ] {
            let link = client.get(&answering(format!("HTTP/1.1 200 OK\r\n{rest}"), 7000));
            if size <= LIMIT {
                assert!(client.next(link) == ok(&body));
            } else {
                client.expect_failure(link, NetErrorKind::TooLarge, "max_message_bytes");
            }
        }
    }
}

#[test]
fn a_header_cannot_add_another() {
    let server = answering("", 1);
    let mut client = Client::new();
    for bad in [("Authorization", "secret\r\nX-Admin: 1"), ("X-Admin: 1\r\nAuthorization", "secret")] {
        let link = client.net.request(&server, Method::GET, &[bad], b"");
        let error = client.expect_failure(link, NetErrorKind::Protocol, "line break");
        assert!(!error.may_have_been_sent && !error.message.contains("secret"));
    }
}

#[test]
fn a_connection_is_reused_and_then_dropped_when_idle() {
    let (report, served) = mpsc::channel();
    let server = serve(move |peer| {
        let count = std::iter::from_fn(|| read_request(peer).map(|_| respond(peer, ""))).count();
        let _ = report.send(count);
    });
    let mut client = Client::new();
    for _ in 0..5 {
        let link = client.get(&address("http", server));
        assert_eq!(client.next(link), ok(""));
    }
    assert!(client.receive(&served) > 1);
}

#[test]
fn a_connection_that_closed_while_idle_is_not_used() {
    let (report, closed) = mpsc::channel();
    let server = serve_on("127.0.0.1", move |mut socket| {
        read_request(&mut socket);
        respond(&mut socket, "done");
        drop(socket);
        let _ = report.send(());
    });
    let mut client = Client::new();
    for _ in 0..3 {
        let link = client.net.request(&address("http", server), Method::POST, &[], b"");
        assert_eq!(client.next(link), ok("done"));
        closed.recv().unwrap();
    }
}

#[test]
fn only_a_safe_request_is_repeated_when_a_reused_connection_dies() {
    for method in [Method::GET, Method::POST] {
        // Each connection answers one request, then reads another and hangs up.
        let server = numbering(|peer, number| {
            read_request(peer);
            respond(peer, &number.to_string());
            read_request(peer);
        });
        let mut client = Client::new();
        let first = client.get(&server);
        assert_eq!(client.next(first), ok("0"));
        let second = client.net.request(&server, method.clone(), &[], b"");
        if method == Method::GET {
            assert_eq!(client.next(second), ok("1"));
        } else {
            assert!(client.expect_failure(second, NetErrorKind::Io, "closed").may_have_been_sent);
        }
    }
}

#[test]
fn six_requests_run_at_once_and_the_rest_wait() {
    let gate = Arc::new(Mutex::new(()));
    let closed_gate = gate.lock().unwrap();
    let (report, arrivals) = mpsc::channel();
    let gate_for_server = gate.clone();
    let server = numbering(move |peer, _| {
        while let Some(request) = read_request(peer) {
            let path = request.split(' ').nth(1).unwrap();
            report.send(path.to_owned()).unwrap();
            drop(gate_for_server.lock());
            respond(peer, path);
        }
    });
    let mut client = Client::new();
    let links: Vec<_> = (0..20).map(|number| client.get(&server.with_target(&format!("/{number}")))).collect();
    let mut running: Vec<_> = (0..6).map(|_| client.receive(&arrivals)).collect();
    running.sort();
    assert_eq!(running, ["/0", "/1", "/2", "/3", "/4", "/5"]);

    // Another origin is not held up, and cancelling a running request makes room for one more.
    let other = client.get(&answering("HTTP/1.1 200 OK\r\n\r\n", usize::MAX));
    assert_eq!(client.next(other), ok(""));
    assert!(arrivals.try_recv().is_err());
    client.net.abort(links[6]);
    client.net.abort(links[0]);
    assert_eq!(client.receive(&arrivals), "/7");

    drop(closed_gate);
    for number in (1..6).chain(7..20) {
        assert_eq!(client.next(links[number]), ok(&format!("/{number}")));
    }
    assert_eq!(client.seen, []);
}
