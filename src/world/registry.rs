//! Which entities exist, which zones hold each, and which have changed since the view last saw them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::Fields;
use super::bits::DirtySet;
use super::held_poses::HeldPoses;
use super::holding::{Holding, Place, Standing, UNSETTLED, Word};
use super::motion::Track;
use super::pool::Pool;
use super::store::Store;
use super::view::RowKey;

#[derive(Default)]
pub(super) struct Identity {
    pub id: Arc<str>,
    /// Empty only once released, and rarely more than one.
    pub holdings: Vec<u32>,
    /// The holding that the view's copy came from, while it lasts.
    pub shown: Option<u32>,
    pub row: Option<RowKey>,
    /// The history of each smoothed field, while smoothing is on.
    pub tracks: Vec<Track>,
}

/// The end of one wait between zones.
struct Wait {
    until: Duration,
    holding: u32,
    number: u64,
}

#[derive(Default)]
pub(super) struct Registry {
    pub holdings: Pool<Holding>,
    pub standings: Vec<Standing>,
    pub store: Store,
    pub poses: HeldPoses,
    pub identities: Pool<Identity>,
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
        identity.holdings.iter().copied().find(|&key| self.standings[key as usize].zone() == Some(zone))
    }

    /// [`find`](Self::find), for a frame's records in turn. A server lists them in much the same order at every tick, and
    /// checking a guess reads memory in order, where a hash reads it at random.
    #[inline]
    pub fn find_next(&mut self, previous: &mut Option<u32>, id: &str, zone: u32) -> Option<u32> {
        let is_it =
            |standing: &Standing| standing.zone() == Some(zone) && *self.identities[standing.entity as usize].id == *id;
        let guess = previous.and_then(|key| Some(self.standings.get(key as usize)?.follower));
        let key =
            guess.filter(|&key| self.standings.get(key as usize).is_some_and(is_it)).or_else(|| self.find(id, zone))?;
        if let Some(before) = previous.replace(key).and_then(|before| self.standings.get_mut(before as usize)) {
            before.follower = key;
        }
        Some(key)
    }

    /// A holding's reliable fields.
    #[inline]
    pub fn fields(&self, key: u32) -> Fields<'_> {
        self.store.get(self.holdings[key as usize].block)
    }

    /// How recent a holding is.
    pub fn word(&self, key: u32) -> Word {
        self.standings[key as usize].added.max(Word { tick: self.holdings[key as usize].updated, rank: 0 })
    }

    /// The entity that a holding is of.
    pub fn identity_mut(&mut self, key: u32) -> &mut Identity {
        &mut self.identities[self.standings[key as usize].entity as usize]
    }

    /// Makes an empty holding, which ends the entity's wait between zones if it has one.
    pub fn insert(&mut self, id: &str, place: Place) -> u32 {
        let entity = self.by_id.get(id).copied().unwrap_or_else(|| {
            let (entity, identity) = self.identities.take();
            identity.id = id.into();
            self.by_id.insert(identity.id.clone(), entity);
            entity
        });
        let (key, holding) = self.holdings.take();
        (holding.updated, holding.row) = (0, UNSETTLED);
        self.standings.resize(self.holdings.len(), Standing::default());
        self.standings[key as usize] = Standing { entity, place, ..Standing::default() };
        self.dirty.make_room(key);
        self.dirty.insert(key);
        let holdings = &mut self.identities[entity as usize].holdings;
        holdings.push(key);
        let first = holdings[0];
        self.holdings[first as usize].row = UNSETTLED;
        if self.standings[first as usize].zone().is_none() {
            self.remove(first);
        }
        key
    }

    /// Drops a holding that no zone lists any more, and the entity with its last one.
    pub fn remove(&mut self, key: u32) {
        let entity = std::mem::take(&mut self.standings[key as usize]).entity;
        self.store.clear(&mut self.holdings[key as usize].block);
        self.holdings.release(key);
        if self.holdings.is_empty() {
            self.store = Store::default();
        }
        self.poses.clear(key);
        self.dirty.remove(key);
        let identity = &mut self.identities[entity as usize];
        identity.holdings.retain(|&other| other != key);
        identity.shown.take_if(|shown| *shown == key);
        match identity.holdings.first() {
            Some(&other) => self.dirty.insert(other),
            None => {
                self.by_id.remove(&std::mem::take(&mut identity.id));
                self.gone.extend(identity.row.take());
                identity.tracks.clear();
                self.identities.release(entity);
            }
        }
    }

    /// Like [`remove`](Self::remove), but an entity's last holding stays until then, or with no time until
    /// [`remove_suspended`](Self::remove_suspended).
    pub fn remove_later(&mut self, key: u32, until: Option<Duration>) {
        if self.identity_mut(key).holdings.len() > 1 {
            return self.remove(key);
        }
        self.waits_begun += 1;
        let standing = &mut self.standings[key as usize];
        (standing.place, standing.slot) = (Place::Between(self.waits_begun), None);
        self.poses.clear(key);
        self.dirty.insert(key);
        self.waits.extend(until.map(|until| Wait { until, holding: key, number: self.waits_begun }));
    }

    /// Drops the holdings that are between zones with no end to their wait.
    pub fn remove_suspended(&mut self) {
        let first_timed = self.waits.front().map_or(u64::MAX, |wait| wait.number);
        for key in 0..self.standings.len() {
            if matches!(self.standings[key].place, Place::Between(number) if number < first_timed) {
                self.remove(key as u32);
            }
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
            let standing = self.standings.get(wait.holding as usize);
            if standing.is_some_and(|standing| standing.place == Place::Between(wait.number)) {
                self.remove(wait.holding);
            }
        }
    }
}
