//! Replay files, and the scrubber that keeps secrets out of them.

use std::fs;
use std::io::Write;
use std::net::Shutdown;
use std::path::{Path, PathBuf};

use tickwire::asobi::Event;
use tickwire::{AsobiClient, AsobiConfig, ErrorKind};

use super::in_proportion;
use super::stub::{PATIENCE, Stub, TURN, eventually};
use super::watcher::Watcher;

const HEADER_BYTES: usize = 52;
/// A record's length, time, kind, id and number.
const RECORD_HEAD_BYTES: usize = 25;
const END: u8 = 1;
const PASSWORD: &str = "hush-hush-hush-hush-hush";

pub fn run(data: &[u8]) {
    let Some((mode, bytes)) = data.split_first() else { return };
    let name = format!("tickwire-fuzz-{}-{:?}", std::process::id(), std::thread::current().id());
    let path: PathBuf = std::env::temp_dir().join(name);
    _ = fs::remove_file(&path);
    match mode % 8 {
        0 => record(&path, bytes),
        1 => _ = replay(&path, bytes),
        _ => assert_ne!(replay(&path, &without_pauses(bytes)), Some(0), "the replay did not end"),
    }
    fs::remove_file(path).unwrap();
}

/// A replay keeps the pace of its records, so their times are set to zero.
fn without_pauses(file: &[u8]) -> Vec<u8> {
    let (mut file, mut at) = (file.to_vec(), HEADER_BYTES);
    while let Some((len, time)) = file.get_mut(at..at + 12).and_then(|head| head.split_first_chunk_mut()) {
        time.fill(0);
        at += 4 + u32::from_le_bytes(*len) as usize;
    }
    file
}

/// Gives how often the replay ended, unless the file was refused.
fn replay(path: &Path, file: &[u8]) -> Option<usize> {
    fs::write(path, file).unwrap();
    let mut ends = None;
    // A zone's table of slots may take 256 KiB.
    in_proportion(file, 8 << 10, 512 << 10, || {
        let config = AsobiConfig { replay_path: path.display().to_string(), ..AsobiConfig::default() };
        let mut client = match AsobiClient::new(config) {
            Ok(client) => client,
            Err(error) => return assert_eq!(error.kind, ErrorKind::InvalidArgument),
        };
        let mut watcher = Watcher::default();
        let mut poll = |_| {
            let batch = client.poll().unwrap();
            watcher.follow(batch);
            batch.events.iter().filter(|event| matches!(event, Event::ReplayEnded(_))).count()
        };
        ends = Some((0..2).map(&mut poll).sum());
    });
    assert!(ends <= Some(1));
    ends
}

/// Records a sign-in whose reply is `body`, in which each `@` stands for the password.
fn record(path: &Path, body: &[u8]) {
    let stub = Stub::new();
    let mut config =
        AsobiConfig { no_thread: true, record_path: path.display().to_string(), ..AsobiConfig::new(stub.url()) };
    (config.settings.request_timeout, config.net.connect_timeout) = (PATIENCE, PATIENCE);
    let mut client = AsobiClient::new(config).unwrap();
    let request = client.call_text("auth.login", &[("username", "ann"), ("password", PASSWORD)]).unwrap();
    let (mut peer, _) = stub.accept(|| _ = client.wait(request, TURN));
    let body = body.split(|&byte| byte == b'@').collect::<Vec<_>>().join(PASSWORD.as_bytes());
    peer.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat()).unwrap();
    peer.shutdown(Shutdown::Write).unwrap();
    client.wait(request, PATIENCE).unwrap();
    drop((peer, client));
    // On a loaded machine the writer outlives the client.
    let is_whole = |file: &Vec<u8>| {
        let last = file.last_chunk::<RECORD_HEAD_BYTES>().filter(|_| file.len() > HEADER_BYTES);
        last.is_some_and(|last| last[..4] == [21, 0, 0, 0] && last[12] == END)
    };
    let file = eventually(|| fs::read(path).ok().filter(is_whole).ok_or_else(|| std::thread::sleep(TURN)).ok());
    assert!(!String::from_utf8_lossy(&file).contains(PASSWORD), "{}", file.escape_ascii());
    assert_eq!(replay(path, &without_pauses(&file)), Some(1));
}

pub fn seeds() -> Vec<Vec<u8>> {
    let file = include_bytes!("../../tests/asobi_sockets/version_1.tickwire");
    let replies: [&[u8]; 3] = [
        br#"{"access_token":"a@","refresh_token":"r","player_id":"p","kup":"k","echo":["is @",{"@":"\u0040\\@"}]}"#,
        br#"{"secret":{"a":["@"]},"error":"cut @"#,
        b"<p>@ is wrong</p>",
    ];
    let replays = [1, 2].map(|mode| [&[mode], &file[..]].concat());
    replies.iter().map(|reply| [&[0], *reply].concat()).chain(replays).collect()
}
