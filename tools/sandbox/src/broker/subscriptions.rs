//! Who listens to what.

use std::collections::{BTreeMap, HashMap};

use super::ClientId;

/// The granted QoS of each listener.
type Listeners = BTreeMap<ClientId, u8>;

#[derive(Default)]
pub(super) struct Subscriptions {
    exact: HashMap<String, Listeners>,
    wildcards: HashMap<String, Listeners>,
}

impl Subscriptions {
    fn table(&mut self, filter: &str) -> &mut HashMap<String, Listeners> {
        if filter.contains(['+', '#']) { &mut self.wildcards } else { &mut self.exact }
    }

    pub fn add(&mut self, filter: &str, client: ClientId, qos: u8) {
        self.table(filter).entry(filter.into()).or_default().insert(client, qos);
    }

    pub fn remove(&mut self, filter: &str, client: ClientId) {
        let table = self.table(filter);
        if let Some(listeners) = table.get_mut(filter) {
            listeners.remove(&client);
            if listeners.is_empty() {
                table.remove(filter);
            }
        }
    }

    pub fn listeners(&self, topic: &str) -> Listeners {
        let wildcards = self.wildcards.iter().filter(|(filter, _)| matches(filter, topic));
        let mut all = Listeners::new();
        for (&client, &qos) in wildcards.map(|(_, listeners)| listeners).chain(self.exact.get(topic)).flatten() {
            all.entry(client).and_modify(|granted| *granted = qos.max(*granted)).or_insert(qos);
        }
        all
    }
}

pub(super) fn matches(filter: &str, topic: &str) -> bool {
    let mut levels = topic.split('/');
    for wanted in filter.split('/') {
        if wanted == "#" {
            return true;
        } else if !levels.next().is_some_and(|level| wanted == "+" || wanted == level) {
            return false;
        }
    }
    levels.next().is_none()
}
