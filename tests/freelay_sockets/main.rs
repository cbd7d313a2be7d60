//! The Freelay client on real sockets, against the sandbox's broker.

mod addresses;
mod client;
mod diagnostics;
mod player;
mod profiles;
mod scenarios;

use tickwire_sandbox::broker::{Broker, Settings, Transport};

impl player::Host for Broker {
    fn start(credentials: Option<(&str, &str)>) -> Self {
        let credentials = credentials.map(|(name, password)| (name.into(), password.into()));
        Broker::start(Settings { credentials, ..Settings::default() }).unwrap()
    }

    fn url(&self, transport: Transport) -> String {
        self.url(transport)
    }

    fn ca_pem(&self) -> &str {
        self.ca_pem()
    }

    fn kill(&mut self) {
        self.kill().unwrap();
    }

    fn restart(&mut self) {
        self.restart().unwrap();
    }
}

scenarios::all!(Broker,);
