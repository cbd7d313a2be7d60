//! Which entities exist, which zones hold each, and which have changed since the view last saw them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use slab::Slab;

use super::holding::{Holding, Place};
use super::motion::Track;
use super::view::RowKey;

pub(super) struct Identity {
    pub id: Arc<str>,
    /// Never empty, and rarely more than one.
    pub holdings: Vec<u32>,
    /// The holding that the view's copy came from, while it lasts.
    pub shown: Option<u32>,
    pub row: Option<RowKey>,
    /// The history of each smoothed field, while smoothing is on.
    pub tracks: Vec<Track>,
}

/// A set of holdings. As bits it cannot outgrow the world, however long the game stays away.
#[derive(Default)]
pub(super) struct DirtySet {
    pub words: Vec<u64>,
    pub any: bool,
}

impl DirtySet {
    #[inline]
    pub fn insert(&mut self, key: u32) {
        self.words[key as usize / 64] |= 1 << (key % 64);
        self.any = true;
    }

    fn remove(&mut self, key: u32) {
        self.words[key as usize / 64] &= !(1 << (key % 64));
    }
}

/// The end of one wait between zones.
struct Wait {
    until: Duration,
    holding: u32,
    number: u64,
}

#[derive(Default)]
pub(super) struct Registry {
    pub holdings: Slab<Holding>,
    pub identities: Slab<Identity>,
    pub by_id: HashMap<Arc<str>, u32>,
    pub dirty: DirtySet,
    /// The view's rows whose entities are gone.
    pub gone: Vec<RowKey>,
    waits: VecDeque<Wait>,
    waits_begun: u64,
}

impl Registry {
    /// A zone's holding of an entity.
    #[inline]
    pub fn find(&self, id: &str, zone: u32) -> Option<u32> {
        let identity = &self.identities[*self.by_id.get(id)? as usize];
        identity.holdings.iter().copied().find(|&key| self.holdings[key as usize].zone() == Some(zone))
    }

    /// Makes an empty holding, which ends the entity's wait between zones if it has one.
    pub fn insert(&mut self, id: &str, place: Place) -> u32 {
        let entity = self.by_id.get(id).copied().unwrap_or_else(|| {
            let id = Arc::<str>::from(id);
            let identity =
                Identity { id: id.clone(), holdings: Vec::new(), shown: None, row: None, tracks: Vec::new() };
            let entity = self.identities.insert(identity) as u32;
            self.by_id.insert(id, entity);
            entity
        });
        let key = self.holdings.insert(Holding::new(entity, place)) as u32;
        self.dirty.words.resize(self.dirty.words.len().max(key as usize / 64 + 1), 0);
        self.dirty.insert(key);
        let holdings = &mut self.identities[entity as usize].holdings;
        holdings.push(key);
        let first = holdings[0];
        if self.holdings[first as usize].zone().is_none() {
            self.remove(first);
        }
        key
    }

    /// Drops a holding that no zone lists any more, and the entity with its last one.
    pub fn remove(&mut self, key: u32) {
        let entity = self.holdings.remove(key as usize).entity as usize;
        self.dirty.remove(key);
        let identity = &mut self.identities[entity];
        identity.holdings.retain(|&other| other != key);
        identity.shown.take_if(|shown| *shown == key);
        match identity.holdings.first() {
            Some(&other) => self.dirty.insert(other),
            None => {
                let identity = self.identities.remove(entity);
                self.by_id.remove(&identity.id);
                self.gone.extend(identity.row);
            }
        }
    }

    /// Like [`remove`](Self::remove), but an entity's last holding stays until then, or with no time until
    /// [`remove_suspended`](Self::remove_suspended).
    pub fn remove_later(&mut self, key: u32, until: Option<Duration>) {
        let holding = &mut self.holdings[key as usize];
        if self.identities[holding.entity as usize].holdings.len() > 1 {
            return self.remove(key);
        }
        self.waits_begun += 1;
        (holding.place, holding.slot) = (Place::Between(self.waits_begun), None);
        holding.clear_poses();
        self.dirty.insert(key);
        self.waits.extend(until.map(|until| Wait { until, holding: key, number: self.waits_begun }));
    }

    /// Drops the holdings that are between zones with no end to their wait.
    pub fn remove_suspended(&mut self) {
        let first_timed = self.waits.front().map_or(u64::MAX, |wait| wait.number);
        let suspended =
            self.holdings.iter().filter(|(_, holding)| matches!(holding.place, Place::Between(n) if n < first_timed));
        for key in suspended.map(|(key, _)| key as u32).collect::<Vec<_>>() {
            self.remove(key);
        }
    }

    /// Takes the end off every wait.
    pub fn suspend_waits(&mut self) {
        self.waits.clear();
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.waits.front().map(|wait| wait.until)
    }

    pub fn handle_timeout(&mut self, now: Duration) {
        while let Some(wait) = self.waits.pop_front_if(|wait| wait.until <= now) {
            let holding = self.holdings.get(wait.holding as usize);
            if holding.is_some_and(|holding| holding.place == Place::Between(wait.number)) {
                self.remove(wait.holding);
            }
        }
    }
}
