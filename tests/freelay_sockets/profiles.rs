//! Profile files.

use std::fs;
use std::path::PathBuf;

use tickwire::ErrorKind;
use tickwire::freelay::Profile;

fn folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{name} é {}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn a_saved_profile_is_private_whole_and_comes_back() {
    let (folder, profile) = (folder("saved"), Profile::from_seed(&[0x5a; 32]));
    let path = folder.join("player.grpf");
    fs::write(&path, "an older file that anyone could read").unwrap();
    for (password, header) in [("", b"GRPF\x01\x00"), ("pässwörd 🔑", b"GRPF\x02\x01")] {
        profile.save(&path, password).unwrap();
        let bytes = fs::read(&path).unwrap();
        assert!(bytes.starts_with(header));
        assert_eq!(bytes.windows(32).any(|window| window == [0x5a; 32]), password.is_empty());
        assert_eq!(Profile::load_from(&path, password).unwrap().peer_id(), profile.peer_id());
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }
    fs::create_dir(folder.join("taken")).unwrap();
    assert_eq!(profile.save(folder.join("taken"), "").unwrap_err().kind, ErrorKind::System);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert_eq!(format!("{profile:?}"), format!("Profile({})", profile.peer_id()));
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_wrong_password_or_a_damaged_file_is_refused_by_cause() {
    let folder = folder("damaged");
    let path = folder.join("player.grpf");
    assert_eq!(Profile::load_from(&path, "").unwrap_err().kind, ErrorKind::NotFound);
    Profile::generate().unwrap().save(&path, "right").unwrap();
    let good = fs::read(&path).unwrap();
    let with = |index: usize, byte| [&good[..index], &[byte], &good[index + 1..]].concat();
    let cases = [
        (good.clone(), "wrong", "password is wrong"),
        (good.clone(), "", "needs a password"),
        (with(80, !good[80]), "right", "damaged"),
        (with(6, 0xff), "right", "costs are out of range"),
        (with(4, 3), "right", "version 3"),
        ([&good[..], b"\r\n"].concat(), "right", "extra bytes"),
        ([&good[..], &[0; 1 << 20]].concat(), "right", "extra bytes"),
        (b"{\"seed\": 1}".into(), "right", "not a Freelay profile"),
    ];
    let cut =
        (0..good.len()).map(|len| (good[..len].into(), "right", if len < 6 { "not a Freelay" } else { "cut short" }));
    for (bytes, password, cause) in cases.into_iter().chain(cut) {
        fs::write(&path, bytes).unwrap();
        let error = Profile::load_from(&path, password).unwrap_err();
        assert!(error.message.contains(cause) && error.message.contains("player.grpf"), "{error}");
    }
    fs::remove_dir_all(folder).unwrap();
}
