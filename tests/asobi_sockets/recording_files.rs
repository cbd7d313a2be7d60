//! Recordings that are cut, damaged, wrong or in the way.

use std::path::Path;
use std::sync::LazyLock;

use tickwire::asobi::Failure;
use tickwire::{AsobiClient, AsobiConfig};
use tickwire_sandbox::Sandbox;
use tickwire_sandbox::asobi::Config;

use crate::player::Player;
use crate::recording::{VERSION_1, finish, new_path, play_out, recorded, replay_of};
use crate::support::with_plane;

const HEADER_BYTES: usize = 52;

/// Where each record starts.
fn starts(file: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + 4 + u32::from_le_bytes(*file[at..].first_chunk()?) as usize);
    std::iter::successors(Some(HEADER_BYTES), next).take_while(|&at| at < file.len()).collect()
}

/// A short recording with every time set to zero, so that it plays in one poll.
fn instant_file() -> Vec<u8> {
    static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let (sandbox, path) = (Sandbox::start(Config::default()).unwrap(), new_path("instant"));
        let mut player = Player::playing(recorded(&sandbox, with_plane(), &path), "arena");
        player.step(1.0);
        player.until(|player| player.batch().stats.pose_datagrams > 5);
        let mut file = finish(player, &path);
        starts(&file).into_iter().for_each(|at| file[at + 4..][..8].fill(0));
        file
    });
    FILE.clone()
}

fn play(name: &str, file: &[u8]) -> (Player, Option<Failure>) {
    let path = new_path(name);
    std::fs::write(&path, file).unwrap();
    let mut player = Player::new(replay_of(&path));
    let failure = play_out(&mut player);
    (player, failure)
}

fn refusal(config: AsobiConfig) -> String {
    AsobiClient::new(config).err().expect("a refusal").message.into()
}

#[test]
fn a_file_cut_anywhere_plays_up_to_the_cut_and_says_so() {
    let (file, mut frames) = (instant_file(), Vec::new());
    let starts = starts(&file);
    // The file is longer on a loaded machine, and the test must not grow with its square.
    let sample = starts.iter().step_by(starts.len() / 50 + 1).chain(starts.last());
    for cut in sample.flat_map(|&at| [at, at + 2, at + 24]) {
        let (player, failure) = play("cut", &file[..cut]);
        assert_eq!(failure.unwrap().code, "cut_short");
        frames.push(player.batch().stats.frames);
    }
    let (whole, failure) = play("cut", &file);
    assert!(failure.is_none() && frames.is_sorted() && frames[0] == 0);
    assert!(frames.last() == Some(&whole.batch().stats.frames) && whole.batch().stats.frames > 0);
}

#[test]
fn a_false_length_allocates_no_more_than_the_file() {
    let mut file = instant_file();
    file[HEADER_BYTES..][..4].fill(0xff);
    let used = allocation_counter::measure(|| assert_eq!(play("length", &file).1.unwrap().code, "cut_short"));
    assert!(used.bytes_max < file.len() as u64 + 16_384, "{used:?}");
}

#[test]
fn damage_ends_the_replay_and_never_panics() {
    let file = instant_file();
    let second = starts(&file)[1];
    for (at, byte, words) in [(second + 12, 200, "unknown kind"), (second, 3, "short"), (HEADER_BYTES + 4, 1, "back")] {
        let mut damaged = file.clone();
        damaged[at..][..2].copy_from_slice(&[byte, 0]);
        let failure = play("damaged", &damaged).1.unwrap();
        assert!(failure.code == "damaged" && failure.message.contains(words), "{failure}");
    }
    let (mut random, times) = (fastrand::Rng::with_seed(1), starts(&file));
    for _ in 0..300 {
        let mut damaged = file.clone();
        (0..20).for_each(|_| damaged[random.usize(12..file.len())] = random.u8(..));
        // A false length or time would make the replay wait.
        times.iter().for_each(|&at| damaged[at..][..12].copy_from_slice(&file[at..][..12]));
        play("damaged", &damaged);
    }
}

#[test]
fn a_wrong_file_is_refused_by_name() {
    let (file, path) = (instant_file(), new_path("wrong"));
    assert!(refusal(replay_of(&path)).ends_with("wrong é.tickwire\" does not exist"));
    assert!(refusal(replay_of(path.parent().unwrap())).ends_with("is not a file"));
    let newer = [&file[..8], &[2], &file[9..]].concat();
    let cases: [(&[u8], _); 4] =
        [(b"", "not a Tickwire"), (b"{\"a\":1}", "not a Tickwire"), (&file[..30], "cut short"), (&newer, "version 2")];
    for (bytes, words) in cases {
        std::fs::write(&path, bytes).unwrap();
        let message = refusal(replay_of(&path));
        assert!(message.contains(words) && message.contains("wrong é.tickwire"), "{message}");
    }
}

#[test]
fn a_file_in_the_way_is_kept_and_a_failed_create_leaves_none() {
    let to = |path: &Path| AsobiConfig {
        record_path: path.to_str().unwrap().into(),
        ..AsobiConfig::new("http://localhost")
    };
    let path = new_path("kept");
    assert!(refusal(AsobiConfig { url: "nonsense".into(), ..to(&path) }).starts_with("url") && !path.exists());
    assert!(refusal(AsobiConfig { replay_path: VERSION_1.into(), ..to(&path) }).contains("both") && !path.exists());
    assert!(refusal(to(&path.join("file"))).contains("the folder of"));
    assert!(refusal(to(path.parent().unwrap())).contains("is a folder"));
    std::fs::write(&path, "precious").unwrap();
    assert!(refusal(to(&path)).contains("exists"));
    assert_eq!(std::fs::read(&path).unwrap(), b"precious");
}

#[test]
fn a_path_may_be_pasted_or_start_at_home() {
    assert!(AsobiClient::new(replay_of(format!(" \"{VERSION_1}\"\n").as_ref())).is_ok());
    let at_home = std::env::home_dir().unwrap().join("no such recording");
    assert!(refusal(replay_of("~/no such recording".as_ref())).contains(&format!("{at_home:?}")));
}
