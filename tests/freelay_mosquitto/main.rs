//! The Freelay client against Mosquitto, with its default limits, on loopback.

#[path = "../freelay_sockets/player.rs"]
mod player;
#[path = "../freelay_sockets/scenarios.rs"]
mod scenarios;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tickwire_sandbox::broker::Transport;

struct Mosquitto {
    folder: PathBuf,
    /// In the order of `Transport::ALL`.
    ports: [u16; 4],
    ca_pem: String,
    process: Option<Child>,
}

/// A free port below those that the system hands out, so that nothing takes it while its broker is down.
fn free_port() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// Writes the broker's certificate and key, and gives its authority's certificate.
fn write_certificate(folder: &std::path::Path) -> String {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.distinguished_name.push(DnType::CommonName, "Test CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    fs::write(folder.join("cert.pem"), certificate.pem()).unwrap();
    fs::write(folder.join("key.pem"), key.serialize_pem()).unwrap();
    authority.pem()
}

impl player::Host for Mosquitto {
    fn start(credentials: Option<(&str, &str)>) -> Self {
        let ports = [0; 4].map(|_| free_port());
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("mosquitto-{}", ports[0]));
        fs::create_dir_all(&folder).unwrap();
        // Started by root, Mosquitto would otherwise become a user that cannot read the folder.
        let mut config = format!("user root\nallow_anonymous {}\n", credentials.is_none());
        if let Some((name, password)) = credentials {
            let mut hash = Command::new("mosquitto_passwd");
            assert!(
                hash.current_dir(&folder).args(["-b", "-c", "passwords", name, password]).status().unwrap().success()
            );
            config += "password_file passwords\n";
        }
        for (transport, port) in Transport::ALL.into_iter().zip(ports) {
            config += &format!("listener {port} 127.0.0.1\nsocket_domain ipv4\n");
            if matches!(transport, Transport::WebSocket | Transport::SecureWebSocket) {
                config += "protocol websockets\n";
            }
            if matches!(transport, Transport::Tls | Transport::SecureWebSocket) {
                config += "certfile cert.pem\nkeyfile key.pem\n";
            }
        }
        fs::write(folder.join("mosquitto.conf"), config).unwrap();
        let mut mosquitto = Self { ca_pem: write_certificate(&folder), folder, ports, process: None };
        mosquitto.restart();
        mosquitto
    }

    fn url(&self, transport: Transport) -> String {
        transport.url(self.ports[Transport::ALL.iter().position(|&known| known == transport).unwrap()])
    }

    fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }

    fn restart(&mut self) {
        self.kill();
        let (mut command, start) = (Command::new("mosquitto"), Instant::now());
        command.current_dir(&self.folder).args(["-c", "mosquitto.conf"]).stderr(Stdio::null());
        let process = self.process.insert(command.spawn().unwrap());
        while self.ports.iter().any(|&port| TcpStream::connect(("127.0.0.1", port)).is_err()) {
            assert!(
                process.try_wait().unwrap().is_none() && start.elapsed() < player::GIVE_UP,
                "Mosquitto did not start"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Mosquitto {
    fn drop(&mut self) {
        player::Host::kill(self);
        _ = fs::remove_dir_all(&self.folder);
    }
}

scenarios::all!(Mosquitto, #[ignore = "needs mosquitto"]);
