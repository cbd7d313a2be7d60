use std::sync::mpsc;

use tickwire::net::{Address, NetErrorKind};
use tungstenite::Message;

use crate::support::*;

/// A server that sends these bytes in one write with its upgrade, and reports the close code it gets.
fn sending(bytes: Vec<u8>) -> (Address, mpsc::Receiver<u16>) {
    let (report, codes) = mpsc::channel();
    let server = serve(move |peer| {
        let answer = upgrade_answer(peer);
        let _ = peer.write_all(&[answer.as_bytes(), &bytes].concat());
        if let [.., 0x88, length, mask_0, mask_1, _, _, high, low] = read_all(peer)[..] {
            assert_eq!(length, 0x82);
            let _ = report.send(u16::from_be_bytes([high ^ mask_0, low ^ mask_1]));
        }
    });
    (address("ws", server), codes)
}

#[test]
fn messages_of_every_length_class_go_both_ways_in_order() {
    let authority = Authority::new("test");
    let mut client = authority.client();
    for server in [address("http", serve(echo_websocket)), address("wss", authority.serve(|peer| echo_websocket(peer)))]
    {
        let link = client.net.open_websocket(&server, Some("mqtt"));
        client.net.send_text(link, "sent before it opened: é");
        assert_eq!(client.next(link), Seen::Opened);
        let sizes = [0, 125, 126, 65_535, 65_536, 2 << 20, 1];
        sizes.iter().for_each(|&size| client.net.send_binary(link, &pattern(size)));
        assert!(client.net.unsent_bytes(link) > sizes.iter().sum());
        assert_eq!(client.next(link), Seen::Text("sent before it opened: é".into()));
        for size in sizes {
            assert!(client.next(link) == Seen::Binary(pattern(size)), "{size}");
        }
        assert_eq!(client.net.unsent_bytes(link), 0);
    }
}

#[test]
fn the_message_limit_is_exact_whole_or_fragmented() {
    const LIMIT: usize = 70_000;
    let mut client = Client::with(|config| config.max_message_bytes = LIMIT);
    for size in [LIMIT - 1, LIMIT, LIMIT + 1] {
        let message = pattern(size);
        let (start, rest) = message.split_at(40_000);
        let fragmented = [frame(0x02, start), frame(0x8a, b"pong"), frame(0x00, rest), frame(0x80, b"")].concat();
        for bytes in [frame(0x82, &message), fragmented] {
            let (server, codes) = sending(bytes.repeat(2));
            let link = client.websocket(&server);
            if size <= LIMIT {
                assert!((0..2).all(|_| client.next(link) == Seen::Binary(message.clone())));
            } else {
                client.expect_failure(link, NetErrorKind::TooLarge, "max_message_bytes");
                assert_eq!(client.receive(&codes), 1009);
            }
        }
    }
}

#[test]
fn the_default_limit_is_16_mib() {
    let message = pattern(16 << 20);
    let one_more = [&[0x82, 127][..], &((16u64 << 20) + 1).to_be_bytes()].concat();
    let mut client = Client::new();
    let link = client.websocket(&sending([frame(0x82, &message), one_more].concat()).0);
    assert!(client.next(link) == Seen::Binary(message));
    client.expect_failure(link, NetErrorKind::TooLarge, "16777216");
}

#[test]
fn a_bad_frame_fails_the_link_after_the_good_ones_and_the_server_is_told() {
    let mut client = Client::new();
    for (bad, code) in [
        (frame(0x81, b"\xff"), 1007),
        (frame(0x83, b""), 1002),
        (frame(0xc1, b"reserved bit"), 1002),
        (frame(0x80, b"continues nothing"), 1002),
        (frame(0x09, b"fragmented ping"), 1002),
        (frame(0x88, b"x"), 1002),
        (vec![0x89, 126, 1, 0], 1002),
        (vec![0x81, 0x80, 1, 2, 3, 4], 1002),
    ] {
        let (server, codes) = sending([frame(0x01, b"\xc3"), frame(0x80, b"\xa9"), bad, frame(0x81, b"late")].concat());
        let link = client.websocket(&server);
        assert_eq!(client.next(link), Seen::Text("é".into()));
        client.expect_failure(link, NetErrorKind::Protocol, "bad WebSocket frame");
        assert_eq!(client.receive(&codes), code);
    }
}

#[test]
fn pings_pongs_and_parts_of_messages_show_life() {
    let (report, heard) = mpsc::channel();
    let server = serve(move |peer| {
        let mut socket = accept_websocket(peer);
        socket.send(Message::Ping("there?".into())).unwrap();
        while let Ok(message) = socket.read() {
            if message.is_text() {
                socket.get_mut().write_all(&frame(0x81, b"unfinished")[..5]).unwrap();
            }
            let _ = report.send(message);
        }
    });
    let mut client = Client::new();
    let link = client.websocket(&address("ws", server));
    assert_eq!(client.next_or_activity(link), Seen::Activity);
    assert_eq!(client.receive(&heard), Message::Pong("there?".into()));
    client.net.send_ping(link);
    assert_eq!(client.next_or_activity(link), Seen::Activity);
    client.net.send_text(link, "start");
    assert_eq!(client.next_or_activity(link), Seen::Activity);
}

#[test]
fn behind_a_backlog_only_the_latest_ping_is_answered() {
    let (report, pongs) = mpsc::channel();
    let (start_reading, may_read) = mpsc::channel();
    let may_read = std::sync::Mutex::new(may_read);
    let server = serve(move |peer| {
        let mut socket = accept_websocket(peer);
        socket
            .get_mut()
            .write_all(&[frame(0x89, b"old").repeat(1000), frame(0x89, b"new"), frame(0x81, b"")].concat())
            .unwrap();
        may_read.lock().unwrap().recv().unwrap();
        while let Ok(message) = socket.read() {
            if let Message::Pong(payload) = message {
                let _ = report.send(payload);
            }
        }
    });
    let mut client = Client::new();
    let link = client.net.open_websocket(&address("ws", server), None);
    (0..12).for_each(|_| client.net.send_binary(link, &[0; 1 << 20]));
    assert_eq!([client.next(link), client.next(link)], [Seen::Opened, Seen::Text(String::new())]);
    start_reading.send(()).unwrap();
    assert_eq!(client.receive(&pongs), "new");
}

#[test]
fn the_servers_close_is_reported_once_and_answered() {
    let mut client = Client::new();
    let (server, codes) = sending([frame(0x88, b"\x0f\xa1"), frame(0x81, b"late")].concat());
    let link = client.websocket(&server);
    assert_eq!(client.next(link), Seen::Closed(Some(4001), String::new()));
    assert_eq!(client.receive(&codes), 4001);

    for (last_bytes, code, reason) in [
        (frame(0x88, b"\x03\xf0kicked"), Some(1008), "kicked"),
        (frame(0x88, b""), None, ""),
        (vec![0x81, 5, b'c', b'u', b't'], None, ""),
    ] {
        let server = serve(move |peer| accept_websocket(peer).get_mut().write_all(&last_bytes).unwrap());
        let link = client.websocket(&address("ws", server));
        assert_eq!(client.next(link), Seen::Closed(code, reason.into()));
    }
}

#[test]
fn close_sends_what_is_queued_and_then_a_close_frame() {
    for waits_for_open in [true, false] {
        let (report, heard) = mpsc::channel();
        let authority = Authority::new("test");
        let server = authority.serve(move |peer| {
            let mut socket = accept_websocket(peer);
            report.send(std::iter::from_fn(|| socket.read().ok()).collect::<Vec<_>>()).unwrap();
        });
        let mut client = authority.client();
        let link = client.net.open_websocket(&address("wss", server), None);
        if waits_for_open {
            assert_eq!(client.next(link), Seen::Opened);
        }
        client.net.send_text(link, "goodbye");
        client.net.close(link);
        client.net.send_text(link, "too late");
        assert!(!client.net.is_drained());
        client.until(|client| client.net.is_drained());
        let heard = client.receive(&heard);
        let [goodbye, Message::Close(Some(close))] = &heard[..] else { panic!("{heard:?}") };
        assert_eq!((goodbye, u16::from(close.code)), (&Message::text("goodbye"), 1000));
        assert_eq!(client.seen, []);
    }
}

#[test]
fn a_bad_upgrade_says_why() {
    let mut client = Client::new();
    for (good, bad, words) in [
        ("101 Switching Protocols", "401 Unauthorized", "HTTP 401"),
        ("101 Switching Protocols", "301 Moved\r\nLocation: /there", "HTTP 301"),
        ("101 Switching Protocols", "400 Bad Request", "wss://"),
        ("HTTP/1.1", "SSH-2.0", "not HTTP"),
        ("Upgrade: websocket", "Upgrade: h2c", "Upgrade or Connection"),
        ("Accept: ", "Accept: x", "Sec-WebSocket-Accept"),
        ("Protocol: mqtt", "Protocol: chat", "subprotocol \"mqtt\""),
        ("Upgrade: ", "Sec-WebSocket-Extensions: permessage-deflate\r\nUpgrade: ", "extension"),
        ("\r\n\r\n", "", "closed the connection"),
    ] {
        let server = serve(move |peer| {
            let answer = upgrade_answer(peer).replace(good, bad);
            peer.write_all(answer.as_bytes()).unwrap();
        });
        let link = client.net.open_websocket(&address("ws", server), Some("mqtt"));
        client.expect_failure(link, NetErrorKind::Upgrade, words);
    }
}
