//! Runs one LÖVE game on this SDK and on a checkout of the official one, against a sandbox in another process.

#[path = "../../../../benches/plot.rs"]
mod plot;

use std::path::Path;

use super::pusher;
use crate::sandbox::Sandbox;
use crate::shell::{copy_folder, has_tool, root};
use crate::task::options;
use crate::{Result, love};

const GAME: &[&str] = &["benches/love"];
/// The names are those of benches/love/work.lua. The numbers are the entities in the world, for the work that joins it.
const ROWS: &[(&str, u32)] = &[
    ("JSON", 400),
    ("binary", 400),
    ("plane", 400),
    ("plane", 40),
    ("match.state", 0),
    ("world.terrain", 0),
    ("RPC", 0),
    ("REST", 0),
];
/// The official SDK takes poses only at epoch 0, which is the sandbox's default. Poses that come late are less work.
const SWITCHES: &str = r#"--set={"faults":{"late_poses":false,"lose_first_hello":false}}"#;

const PLOT: plot::Plot = plot::Plot {
    panels: [("A tick's time in the game's frame (µs)", 0), ("Its CPU on all threads (µs)", 0)],
    series: &[("official SDK", "#d9730d"), ("Tickwire", "#1f6fb2")],
    note: "LÖVE 11.4, by wire and number of entities",
};

pub fn run(args: &[String]) -> Result {
    let [peer] = options(args, ["--peer"])?;
    if !(cfg!(target_os = "linux") && has_tool("love")) {
        println!("love is not run: it needs Linux, and LÖVE as `love` on the PATH");
        return Ok(());
    }
    let peer = peer.map(|peer| Path::new(peer).join("asobi"));
    if let Some(peer) = peer.as_ref().filter(|peer| !peer.is_dir()) {
        return Err(format!("--peer takes a checkout of the official SDK, and there is no {}", peer.display()).into());
    }
    let build = super::shipped()?;
    let (ours, official) = (love::game("bench", GAME, build)?, love::bare_game("bench-peer", GAME)?);
    peer.iter().try_for_each(|peer| copy_folder(peer, &official.join("asobi")))?;

    println!("| work | entities | SDK | in the frame, µs | all threads, µs | garbage, bytes | handler calls |");
    println!("| --- | --: | --- | --: | --: | --: | --: |");
    let mut groups = Vec::new();
    for &(work, entities) in ROWS {
        let mut runs = vec![("Tickwire", &ours, work)];
        runs.extend(peer.is_some().then_some(("official", &official, work)));
        runs.extend((entities > 0).then_some(("none", &ours, "none")));
        let (mut sandboxes, mut games) = (Vec::new(), Vec::new());
        for &(_, game, work) in &runs {
            let sandbox = Sandbox::start_on(build, [SWITCHES, &format!("--entities={entities}")])?;
            let port = sandbox.url.rsplit(':').next().unwrap_or_default();
            pusher::traffic(work).iter().for_each(|ticks| pusher::start(&sandbox.url, ticks));
            let mut love = love::isolated("love")?;
            love.arg(game).args([port, work, &entities.to_string()]);
            games.push(love);
            sandboxes.push(sandbox);
        }
        let figures = super::together(games)?;
        for ((name, ..), figures) in runs.iter().zip(&figures) {
            let cells: String = figures.iter().map(|figure| format!(" {figure:.0} |")).collect();
            println!("| {work} | {entities} | {name} |{cells}");
        }
        if let [own, other, ..] = &figures[..]
            && peer.is_some()
        {
            println!("| | | ratio | {:.1} | {:.1} | | |", other[0] / own[0], other[1] / own[1]);
            let bars = [other, own].map(|figures| [figures[0], figures[1]]);
            groups.extend((entities > 0).then(|| (format!("{work}, {entities}"), bars.to_vec())));
        }
    }
    if peer.is_some() {
        std::fs::write(root().join("docs/images/love.svg"), PLOT.svg(&groups))?;
    }
    Ok(())
}
