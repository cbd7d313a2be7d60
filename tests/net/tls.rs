use std::io::Write;

use rcgen::{CertificateParams, date_time_ymd};
use tickwire::net::{Net, NetConfig, NetErrorKind};

use crate::support::*;

fn greet(peer: &mut TlsPeer) {
    while read_request(peer).is_some() {
        respond(peer, "hello");
    }
}

#[test]
fn a_bundle_saved_on_windows_is_trusted() {
    let (other, authority) = (Authority::new("other"), Authority::new("ours"));
    let bundle = format!("\u{feff}{}\n# A comment\n{}", authority.pem(), other.pem()).replace('\n', "\r\n");
    let mut client = Client::with(|config| config.ca_pem = bundle.into());
    let port = authority.serve(greet).port();
    for host in ["localhost", "127.0.0.1", "localhost"] {
        let link = client.get(&address("https", format!("{host}:{port}")));
        assert_eq!(client.next(link), ok("hello"));
    }
}

#[test]
fn a_bundle_that_was_pasted_or_joined_is_trusted() {
    let (other, authority) = (Authority::new("other"), Authority::new("ours"));
    let (first, ours, server) = (other.pem(), authority.pem(), address("https", authority.serve(greet)));
    for bundle in [
        format!("{first}\u{feff}{ours}"),
        format!("{}{ours}", first.trim_end()),
        format!("\t{ours}").replace('\n', "\n\t"),
        ours.replace('\n', " "),
        ours.replace('\n', ""),
    ] {
        let mut client = Client::with(|config| config.ca_pem = bundle.into());
        let link = client.get(&server);
        assert_eq!(client.next(link), ok("hello"));
    }
}

#[test]
fn empty_or_corrupt_system_roots_change_nothing() {
    let this_program = std::env::current_exe().unwrap();
    for roots in [std::path::Path::new(""), &this_program] {
        let mut tests = std::process::Command::new(&this_program);
        tests.args(["a_bundle_saved_on_windows_is_trusted", "each_certificate_fault_has_its_own_message"]);
        let report = tests.env("SSL_CERT_FILE", roots).env("SSL_CERT_DIR", roots).output().unwrap().stdout;
        assert!(String::from_utf8_lossy(&report).contains("ok. 2 passed"));
    }
}

#[test]
fn a_bad_ca_text_is_refused_at_once() {
    let pem = Authority::new("test").pem();
    for (ca_pem, words) in [
        ("certs/ca.pem", "not a path"),
        (&rcgen::KeyPair::generate().unwrap().serialize_pem(), "holds no certificate"),
        (&pem[..100], "cut short"),
        (&format!("{pem}-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"), "block 2"),
    ] {
        let error = Net::new(NetConfig { ca_pem: ca_pem.into(), ..NetConfig::default() }).err().unwrap();
        assert_eq!(error.kind, NetErrorKind::Certificate);
        assert!(error.message.contains("ca_pem") && error.message.contains(words), "{error}");
    }
}

#[test]
fn each_certificate_fault_has_its_own_message() {
    let authority = Authority::new("ours");
    let serve_as = |name: &str, from, to| {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        (params.not_before, params.not_after) = (date_time_ymd(from, 1, 1), date_time_ymd(to, 1, 1));
        authority.serve_as(params, greet)
    };
    for (mut client, server, words) in [
        (Client::new(), authority.serve(greet), "in ca_pem"),
        (Authority::new("other").client(), authority.serve(greet), "not from a trusted authority"),
        (Authority::new("ours").client(), authority.serve(greet), "current certificate"),
        (authority.client(), serve_as("127.0.0.1", 2000, 2001), "has expired"),
        (authority.client(), serve_as("127.0.0.1", 3000, 3001), "not valid yet"),
        (authority.client(), serve_as("elsewhere.test", 2000, 3000), "elsewhere.test"),
    ] {
        let server = address("https", server);
        for link in [client.get(&server), client.net.open_websocket(&server, None), client.net.open_stream(&server)] {
            assert!(!client.expect_failure(link, NetErrorKind::Certificate, words).may_have_been_sent);
        }
    }
}

#[test]
fn tls_to_a_plain_port_says_so() {
    let mut client = Client::new();
    for answer in ["HTTP/1.1 400 Bad Request\r\n\r\n", ""] {
        let server = serve(move |peer| {
            let _ = peer.read(&mut [0; 4096]).and_then(|_| peer.write_all(answer.as_bytes()));
        });
        let link = client.get(&address("https", server));
        assert!(!client.expect_failure(link, NetErrorKind::Tls, "if this port has no TLS").may_have_been_sent);
    }
}

#[test]
fn plain_text_to_a_tls_port_says_so() {
    let server = address("http", Authority::new("test").serve(greet));
    let mut client = Client::new();
    for link in [client.get(&server), client.net.open_websocket(&server, None)] {
        client.expect_failure(link, NetErrorKind::Tls, "use https://");
    }
}

#[test]
fn a_body_of_no_stated_length_needs_close_notify() {
    let authority = Authority::new("test");
    let server = authority.serve(|peer| {
        let request = read_request(peer).unwrap();
        peer.write_all(b"HTTP/1.1 200 OK\r\n\r\nhello").unwrap();
        if request.contains("/whole") {
            peer.conn.send_close_notify();
        }
        peer.flush().unwrap();
    });
    let mut client = authority.client();
    let [whole, cut] = ["/whole", "/cut"].map(|path| client.get(&address("https", server).with_target(path)));
    assert_eq!(client.next(whole), ok("hello"));
    client.expect_failure(cut, NetErrorKind::Io, "cut short");
}
