//! The Autobahn test suite's cases for a client, without compression, against an echo on our WebSocket path.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use tickwire::net::{Address, Net, NetConfig, NetEvent};

const PATIENCE: Duration = Duration::from_secs(1_000);

/// `wstest` has no setting for the interface that it listens on.
const ON_LOOPBACK: &str = "\
from twisted.internet import reactor
listen = reactor.listenTCP
reactor.listenTCP = lambda port, factory, *_, **__: listen(port, factory, interface='127.0.0.1')
from autobahntestsuite.wstest import run
run()";

struct Suite(Child);

impl Drop for Suite {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn start_suite(folder: &Path, port: u16) -> Suite {
    let url = format!("ws://127.0.0.1:{port}");
    let spec = json!({ "url": url, "outdir": folder, "cases": ["*"], "exclude-cases": ["12.*", "13.*"] });
    std::fs::write(folder.join("spec.json"), spec.to_string()).unwrap();
    let mut python = Command::new(std::env::var_os("TICKWIRE_PYTHON2").unwrap());
    python.args(["-c", ON_LOOPBACK, "--mode=fuzzingserver", "--webport=0", "--spec=spec.json"]);
    let mut suite = Suite(python.current_dir(folder).stdout(Stdio::null()).spawn().unwrap());
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert_eq!(suite.0.try_wait().unwrap(), None, "TICKWIRE_PYTHON2 needs `pip install autobahntestsuite`");
        std::thread::sleep(Duration::from_millis(100));
    }
    suite
}

/// Sends every message back until the link ends, and gives the last one that was text.
fn echo(net: &mut Net, url: &str) -> String {
    let (link, start) = (net.open_websocket(&Address::parse(url).unwrap(), None), Instant::now());
    let (mut last_text, mut is_over) = (String::new(), false);
    while !is_over || !net.is_drained() {
        let mut messages = Vec::new();
        net.turn(Some(Duration::from_secs(1)), |_, event| match event {
            NetEvent::Text(text) => messages.push(Ok(text.to_owned())),
            NetEvent::Binary(bytes) => messages.push(Err(bytes.to_vec())),
            NetEvent::Closed { .. } | NetEvent::Failed(_) => is_over = true,
            _ => {}
        });
        for message in messages {
            match message {
                Ok(text) => {
                    net.send_text(link, &text);
                    last_text = text;
                }
                Err(bytes) => net.send_binary(link, &bytes),
            }
        }
        assert!(start.elapsed() < PATIENCE, "{url} never ended");
    }
    last_text
}

#[test]
#[ignore = "needs Python 2.7 with autobahntestsuite"]
fn every_case_passes() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("autobahn");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let _suite = start_suite(&folder, port);
    let mut net = Net::new(NetConfig { connect_timeout: PATIENCE, ..NetConfig::default() }).unwrap();
    let mut visit = |target: &str| echo(&mut net, &format!("ws://127.0.0.1:{port}/{target}"));
    let count: usize = visit("getCaseCount").parse().unwrap();
    (1..=count).for_each(|case| _ = visit(&format!("runCase?case={case}&agent=tickwire")));
    visit("updateReports?agent=tickwire");

    let report: Json = serde_json::from_slice(&std::fs::read(folder.join("index.json")).unwrap()).unwrap();
    let mut outcomes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (case, result) in report["tickwire"].as_object().unwrap() {
        outcomes
            .entry(["behavior", "behaviorClose"].map(|part| result[part].as_str().unwrap()))
            .or_default()
            .push(case);
    }
    for ([behaviour, close], cases) in &outcomes {
        let named = if *behaviour == "OK" && *close == "OK" { &[] } else { &cases[..] };
        println!("{:3} {behaviour}, closing {close} {named:?}", cases.len());
    }
    assert_eq!(outcomes.values().flatten().count(), count);
    let passes = |outcome: &&str| ["OK", "NON-STRICT", "INFORMATIONAL"].contains(outcome);
    assert!(outcomes.keys().flatten().all(passes), "see {}", folder.join("index.html").display());
}
