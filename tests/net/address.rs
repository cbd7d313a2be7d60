use proptest::prelude::*;
use tickwire::net::{Address, AddressError, Scheme};

#[test]
fn pasted_addresses_are_understood() {
    for (text, scheme, host, port, path, query) in [
        (" HTTPS://Play.Example.COM \n", Scheme::Https, "play.example.com", 443, "/", None),
        ("http://localhost:8084/", Scheme::Http, "localhost", 8084, "/", None),
        ("ws://my_host./Game/v1/", Scheme::Ws, "my_host.", 80, "/Game/v1/", None),
        ("wss://[::1]/mqtt?key=a@b", Scheme::Wss, "::1", 443, "/mqtt", Some("key=a@b")),
        ("mqtt://127.0.0.1?x", Scheme::Mqtt, "127.0.0.1", 1883, "/", Some("x")),
        ("mqtts://[0:0::1]:65535", Scheme::Mqtts, "::1", 65535, "/", None),
    ] {
        let address = Address::parse(text).unwrap();
        assert_eq!(
            (address.scheme(), address.host(), address.port(), address.path(), address.query()),
            (scheme, host, port, path, query)
        );
        assert_eq!(address.is_tls(), matches!(scheme, Scheme::Https | Scheme::Wss | Scheme::Mqtts));
    }
}

#[test]
fn bad_addresses_name_the_cause_and_keep_secrets() {
    for (text, expected) in [
        ("", AddressError::NoScheme),
        ("localhost:8084", AddressError::NoScheme),
        ("ftp://host", AddressError::UnknownScheme),
        ("https://me:secret@host", AddressError::Userinfo),
        ("https://me:secret#1@host", AddressError::Userinfo),
        ("https://me:secret/1@host", AddressError::BadPort),
        ("https://host/#secret", AddressError::Fragment),
        ("https:///path", AddressError::NoHost),
        ("https://my host", AddressError::BadHost),
        ("https://a..b", AddressError::BadHost),
        ("https://bücher.example", AddressError::BadHost),
        ("https://::1", AddressError::BadIpv6),
        ("https://[::1", AddressError::BadIpv6),
        ("https://host:", AddressError::BadPort),
        ("https://host:0", AddressError::BadPort),
        ("https://host:65536", AddressError::BadPort),
    ] {
        assert_eq!(Address::parse(text), Err(expected), "{text}");
        assert!(!expected.to_string().contains("secret"));
    }
}

#[test]
fn a_printed_address_has_no_query() {
    let address = Address::parse("wss://[::1]:444/ws?token=secret").unwrap();
    assert_eq!(format!("{address} {address:?}"), "wss://[::1]:444/ws Address(wss://[::1]:444/ws)");
}

#[test]
fn a_target_stays_a_target() {
    let address = Address::parse("https://host/old?old").unwrap().with_target("a b\r\n#é%2F?q=1 2");
    assert_eq!(address.to_string(), "https://host/a%20b%0D%0A%23%C3%A9%2F");
    assert_eq!(address.query(), Some("q=1%202"));
}

proptest! {
    #[test]
    fn an_address_reads_back_as_printed(rest in r"[a-c\[\]:.0-9/é %@]{0,12}") {
        if let Ok(address) = Address::parse(&format!("http://{rest}")) {
            prop_assert_eq!(Address::parse(&address.to_string()), Ok(address));
        }
    }

    #[test]
    fn any_target_is_a_valid_uri(target in any::<String>()) {
        let address = Address::parse("http://host").unwrap().with_target(&target);
        let uri: http::Uri = format!("{address}?{}", address.query().unwrap_or_default()).parse().unwrap();
        prop_assert_eq!((uri.host(), uri.path()), (Some("host"), address.path()));
    }
}
