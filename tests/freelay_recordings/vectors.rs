//! Names, keys, envelopes, frames and profiles.

use chacha20poly1305::aead::{Aead, Payload as Sealed};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use tickwire::freelay::wire::*;
use tickwire::freelay::{PeerId, Profile};

use crate::{hex, path, read, text, vectors};

#[test]
#[ignore = "needs ../shared"]
fn identities_and_names_match() {
    for vector in vectors("identities") {
        let profile = Profile::from_seed(&hex(&vector["seed"]));
        assert_eq!(profile.public_key(), hex::<[u8; 32]>(&vector["public_key"]));
        assert_eq!(profile.peer_id(), PeerId(hex(&vector["peer_id_digest"])));
        assert_eq!(profile.peer_id().to_string(), vector["peer_id"]);
        assert_eq!(profile.sign(&hex::<Vec<u8>>(&vector["sign_message"])), hex::<[u8; 64]>(&vector["signature"]));
    }
    for vector in vectors("app_ids") {
        assert_eq!(Topics::new(text(&vector["app_id"])).root(), vector["root"]);
    }
    for vector in vectors("channels") {
        assert_eq!(ChannelKey::of(text(&vector["name"])).to_string(), vector["id"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn session_keys_and_nonces_match() {
    for vector in vectors("key_derivation") {
        let key = |name: &str| hex::<[u8; 32]>(&vector[name]);
        let session = SessionId(hex(&vector["session_id"]));
        assert_eq!(session.to_string(), vector["session_id_base32"]);
        for (own, other) in [("initiator", "responder"), ("responder", "initiator")] {
            let (secret, theirs) = (key(&format!("{own}_eph_secret")), key(&format!("{other}_eph_public")));
            assert_eq!(SessionKeys::public_key(&secret), key(&format!("{own}_eph_public")));
            let identities = [&key("initiator_public_key"), &key("responder_public_key")];
            let keys = SessionKeys::derive(&secret, &theirs, identities, session).unwrap();
            assert_eq!([*keys.from_initiator; 2], [key("initiator_send"), key("responder_recv")]);
            assert_eq!([*keys.from_responder; 2], [key("responder_send"), key("initiator_recv")]);
        }
    }
    for vector in vectors("frame_nonces") {
        // Another implementation opens the frame with the whole nonce.
        let (key, nonce, mut frame) = ([7; 32], hex::<[u8; 24]>(&vector["nonce"]), Vec::new());
        let counter = text(&vector["counter"]).parse().unwrap();
        FrameKey::new(&key, "topic").seal(&mut frame, FrameType::RELIABLE, counter, b"hello");
        let sealed = Sealed { msg: &frame[10..], aad: &[b"FLAEADtopic", &frame[..10]].concat() };
        assert_eq!(XChaCha20Poly1305::new(&key.into()).decrypt(&nonce.into(), sealed).unwrap(), b"hello");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn envelopes_match() {
    for vector in vectors("envelopes") {
        let stamp =
            Stamp { unix_ms: vector["timestamp"].as_i64().unwrap(), seq: vector["seq"].as_u64().unwrap() as u32 };
        let (profile, body, mut written) =
            (Profile::from_seed(&hex(&vector["seed"])), hex::<Vec<u8>>(&vector["body"]), vec![]);
        Envelope::write(&mut written, &profile, text(&vector["topic"]), EnvelopeType::Data, stamp, &body);
        assert_eq!(written, hex::<Vec<u8>>(&vector["raw"]));
        assert!(Envelope::parse(&written).is_some_and(|read| read.stamp == stamp && read.body == body));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_addons_profiles_load_and_damaged_ones_do_not() {
    for vector in vectors("profiles") {
        let (file, password) = (path(text(&vector["file"])), text(&vector["password"]));
        assert_eq!(Profile::load_from(&file, password).unwrap().peer_id().to_string(), vector["peer_id"]);
        assert_eq!(Profile::load_from(&file, "wrong").is_ok(), vector["loads_with_wrong_password"]);
        let bytes: Vec<u8> = hex(&vector["hex"]);
        assert!(Profile::from_file(&bytes[..bytes.len() - 1], password).unwrap_err().message.contains("cut short"));
        assert!(Profile::from_file(&[&bytes[..], b"\n"].concat(), password).unwrap_err().message.contains("extra"));
        if password.is_empty() {
            let saved = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("plain.grpf");
            Profile::from_seed(&hex(&vector["seed"])).save(&saved, "").unwrap();
            assert_eq!(std::fs::read(saved).unwrap(), bytes);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_recorded_frame_opens_and_seals_to_the_same_bytes() {
    for folder in ["", "rtc/"] {
        let ready = read(&format!("{folder}events.jsonl")).into_iter().filter(|event| event["event"] == "conn_ready");
        let (traffic, decoded) = (read(&format!("{folder}traffic.jsonl")), read(&format!("{folder}decoded.jsonl")));
        let mut checked = 0;
        for end in ready {
            let suffix = format!("{}/s/{}", text(&end["remote"]), SessionId(hex(&end["session_id"])));
            for (publish, decoded) in
                traffic.iter().zip(&decoded).filter(|(it, _)| text(&it["topic"]).ends_with(&suffix))
            {
                let mut key = FrameKey::new(&hex(&end["key_send"]), text(&publish["topic"]));
                let (frame, mut plaintext, mut sealed) = (hex::<Vec<u8>>(&publish["payload"]), vec![], vec![]);
                let (kind, counter) = key.open(&mut plaintext, &frame).unwrap();
                key.seal(&mut sealed, kind, counter, &plaintext);
                assert_eq!(
                    (sealed, plaintext, counter.into()),
                    (frame, hex(&decoded["plaintext"]), decoded["counter"].clone())
                );
                checked += 1;
            }
        }
        assert_eq!(checked, traffic.iter().filter(|publish| text(&publish["topic"]).contains("/s/")).count());
    }
}
