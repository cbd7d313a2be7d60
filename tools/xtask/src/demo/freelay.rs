//! Two copies of the C chat example meet in a lobby, open a private session through a broker, and take it direct.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::Result;
use crate::c::{Link, program};
use crate::sandbox::Sandbox;
use crate::shell::command;
use crate::task::options;

const GIVE_UP: Duration = Duration::from_secs(30);

struct Chat {
    name: &'static str,
    process: Child,
    lines: Receiver<String>,
}

impl Chat {
    fn start(program: &Path, url: &str, name: &'static str) -> Result<Self> {
        let mut chat = command(program);
        chat.args([url, name]).env("CHAT_ADDRESS", "127.0.0.1");
        let mut process = chat.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) = (process.stdout.take().ok_or("the chat has no output")?, channel());
        let mut output = BufReader::new(output).lines().map_while(std::result::Result::ok);
        std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Ok(Self { name, process, lines })
    }

    fn type_line(&mut self, line: &str) -> Result {
        println!("{} > {line}", self.name);
        Ok(writeln!(self.process.stdin.as_ref().ok_or("the chat has quit")?, "{line}")?)
    }

    /// Shows the chat's output up to a line that contains `part`, and gives what follows it there.
    fn show_until(&self, part: &str) -> Result<String> {
        let start = Instant::now();
        while let Ok(line) = self.lines.recv_timeout(GIVE_UP.saturating_sub(start.elapsed())) {
            println!("{} | {line}", self.name);
            if let Some((_, rest)) = line.split_once(part) {
                return Ok(rest.into());
            }
        }
        Err(format!("{}'s chat never printed {part:?}", self.name).into())
    }

    fn quit(&mut self) -> Result {
        println!("{} > (quits)", self.name);
        self.process.stdin = None;
        self.show_until("closed locally").map(drop)
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn run(args: &[String]) -> Result {
    let [url] = options(args, ["--url"])?;
    let broker;
    let chat = program("chat", "c99", &["examples/c/chat.c"], Link::Shared)?;
    let url = match url {
        Some(url) => url,
        None => {
            broker = Sandbox::broker([""; 0])?;
            &broker.url
        }
    };
    println!("two players, no server: only the MQTT broker at {url}\n");
    let mut ann = Chat::start(&chat, url, "ann")?;
    let ann_id = ann.show_until("you are ")?;
    ann.show_until("in the lobby")?;
    let mut bob = Chat::start(&chat, url, "bob")?;
    let bob_id = bob.show_until("you are ")?;
    bob.show_until(&format!("{ann_id} is here"))?;
    ann.show_until(&format!("{bob_id} is here"))?;

    bob.type_line("anyone up for a game?")?;
    ann.show_until("says: anyone up for a game?")?;
    ann.type_line(&format!("/call {bob_id}"))?;
    ann.show_until("private session")?;
    bob.show_until("private session")?;
    ann.type_line("/w the broker cannot read this")?;
    bob.show_until("whispers: the broker cannot read this")?;
    ann.type_line("/direct")?;
    ann.show_until("transport: rtc")?;
    bob.show_until("transport: rtc")?;
    bob.type_line("/w and this never reaches it")?;
    ann.show_until("whispers: and this never reaches it")?;

    bob.quit()?;
    ann.show_until(&format!("{bob_id} has left"))?;
    ann.quit()
}
