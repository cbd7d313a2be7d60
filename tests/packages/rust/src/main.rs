//! A game that depends on the crate: it signs in, joins a world, and sees its entities move.

use std::time::{Duration, Instant};

use tickwire::{AsobiClient, AsobiConfig, DeviceCredentials};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("usage: game URL")?;
    let mut client = AsobiClient::new(AsobiConfig::new(url))?;
    let device = DeviceCredentials::generate()?;
    client.call_text("auth.guest", &[("device_id", &device.device_id), ("device_secret", &device.device_secret)])?;
    client.connect()?;
    client.call_text("world.find_or_create", &[("mode", "arena")])?;

    let (start, mut before) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_secs(60) {
        let xs = client.poll()?.view.column("x");
        if xs.len() == before.len() && xs.iter().zip(&before).any(|(x, before): (&f64, &f64)| (x - before).abs() > 0.0)
        {
            println!("saw {} entities, and some moved", xs.len());
            return Ok(());
        }
        before = xs.to_vec();
        std::thread::sleep(Duration::from_millis(10));
    }
    Err("no entity moved".into())
}
