//! Runs the Asobi stand-in, or the MQTT broker, until it is interrupted.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgMatches, Command, arg, value_parser};
use serde_json::{Value, json};
use tickwire_sandbox::asobi::Faults;
use tickwire_sandbox::broker::{Broker, Settings, Transport};
use tickwire_sandbox::{Config, Sandbox};

fn command() -> Command {
    Command::new("tickwire-sandbox")
        .about("A local stand-in for an Asobi server and its UDP gateway. Prints its URL first.")
        .args([
            arg!(--port <PORT> "TCP port on loopback [default: a free one]").value_parser(value_parser!(u16)),
            arg!(--ipv6 "Listen on ::1 instead of 127.0.0.1"),
            arg!(--tls <CA_FILE> "Speak TLS, and write the certificate to trust to this file")
                .value_parser(value_parser!(PathBuf)),
            arg!(--"exit-with-stdin" "Exit when standard input closes").global(true),
            arg!(--seed <N> "Fixes ids, tokens, motion and loss").value_parser(value_parser!(u64)),
            arg!(--mended "Mend every fault of the real gateway"),
        ])
        .next_help_heading("Every world mode")
        .args([
            arg!(--entities <N> "Npcs in a world").value_parser(value_parser!(usize)),
            arg!(--"tick-rate" <HZ> "Ticks a second").value_parser(value_parser!(u32)),
            arg!(--"grid-size" <N> "Zones along each side").value_parser(value_parser!(u16)),
            arg!(--"zone-size" <UNITS> "A zone's side").value_parser(value_parser!(f64)),
            arg!(--"max-players" <N> "Players in a world").value_parser(value_parser!(usize)),
            arg!(--"grace-ms" <MS> "How long a disconnected player is kept").value_parser(value_parser!(u32)),
            arg!(--persistent "A world outlives its last player"),
        ])
        .next_help_heading("Switches")
        .args([
            arg!(--"udp-loss" <SHARE> "Share of datagrams lost, from 0 to 1").value_parser(value_parser!(f64)),
            arg!(--"udp-delay-ms" <MS> "Delay of each datagram").value_parser(value_parser!(f64)),
            arg!(--"udp-jitter-ms" <MS> "Random further delay").value_parser(value_parser!(f64)),
            arg!(--"ws-delay-ms" <MS> "Delay of each socket message").value_parser(value_parser!(f64)),
            arg!(--"pose-delay-ms" <MS> "Delay of a pose after its tick").value_parser(value_parser!(f64)),
            arg!(--"block-udp" "Lose every datagram"),
            arg!(--set <JSON> "Anything that POST /sandbox/set takes"),
        ])
        .subcommand(
            Command::new("broker")
                .about("An MQTT broker for Freelay. Prints its mqtt, ws, mqtts and wss URLs, one a line.")
                .args([
                    arg!(--port <PORT> "Plain port on loopback [default: a free one]").value_parser(value_parser!(u16)),
                    arg!(--"tls-port" <PORT> "TLS port [default: a free one]").value_parser(value_parser!(u16)),
                    arg!(--tls <CA_FILE> "Write the certificate to trust to this file")
                        .value_parser(value_parser!(PathBuf)),
                    arg!(--username <NAME> "Require this user name").requires("password"),
                    arg!(--password <PASSWORD> "Require this password").requires("username"),
                ]),
        )
}

fn config(args: &ArgMatches) -> Config {
    fn assign<T: Copy + Send + Sync + 'static>(args: &ArgMatches, name: &str, setting: &mut T) {
        *setting = args.get_one(name).copied().unwrap_or(*setting);
    }
    let mut config = Config {
        ipv6: args.get_flag("ipv6"),
        tls: args.contains_id("tls"),
        faults: if args.get_flag("mended") { Faults::MENDED } else { Faults::REAL },
        ..Config::default()
    };
    assign(args, "port", &mut config.port);
    assign(args, "seed", &mut config.seed);
    config.switches.block_udp(args.get_flag("block-udp"));
    for mode in config.modes.values_mut() {
        assign(args, "entities", &mut mode.entities);
        assign(args, "tick-rate", &mut mode.tick_rate);
        assign(args, "grid-size", &mut mode.grid_size);
        assign(args, "zone-size", &mut mode.zone_size);
        assign(args, "max-players", &mut mode.max_players);
        mode.grace = Duration::from_millis(args.get_one::<u32>("grace-ms").map_or(0, |&ms| ms.into()));
        mode.persistent = args.get_flag("persistent");
    }
    config
}

fn run_broker(args: &ArgMatches) -> Result<(), Box<dyn Error>> {
    let ports = ["port", "tls-port"].map(|name| args.get_one(name).copied().unwrap_or(0));
    let credentials = args.get_one("username").cloned().zip(args.get_one("password").cloned());
    let broker = Broker::start_on(ports, Settings { credentials, ..Settings::default() })?;
    serve(args, &Transport::ALL.map(|transport| broker.url(transport)).join("\n"), Some(broker.ca_pem()))
}

fn run(args: &ArgMatches) -> Result<(), Box<dyn Error>> {
    if let Some(args) = args.subcommand_matches("broker") {
        return run_broker(args);
    }
    let sandbox = Sandbox::start(config(args))?;
    for name in ["udp-loss", "udp-delay-ms", "udp-jitter-ms", "ws-delay-ms", "pose-delay-ms"] {
        if let Some(value) = args.get_one::<f64>(name) {
            sandbox.with_server(|server, _| server.set(&json!({name.replace('-', "_"): value})))?;
        }
    }
    if let Some(text) = args.get_one::<String>("set") {
        let changes: Value = serde_json::from_str(text).map_err(|error| format!("--set is not JSON: {error}"))?;
        sandbox.with_server(|server, _| server.set(&changes))?;
    }
    serve(args, &sandbox.url(), sandbox.ca_pem())
}

/// Says where the server is, and waits.
fn serve(args: &ArgMatches, urls: &str, ca_pem: Option<&str>) -> Result<(), Box<dyn Error>> {
    if let (Some(path), Some(pem)) = (args.get_one::<PathBuf>("tls"), ca_pem) {
        std::fs::write(path, pem).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    println!("{urls}");
    if args.get_flag("exit-with-stdin") {
        io::copy(&mut io::stdin(), &mut io::sink())?;
        return Ok(());
    }
    loop {
        std::thread::park();
    }
}

fn main() -> ExitCode {
    match run(&command().get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tickwire-sandbox: {error}");
            ExitCode::FAILURE
        }
    }
}
