//! Reading the reliable layer, zone by zone.

use super::{Fields, Names, Slot, World, ZoneId};

impl World {
    /// The names of the fields.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Each zone that is heard, with its last `frame_seq`.
    pub fn zones(&self) -> impl Iterator<Item = (ZoneId, u64)> {
        self.zones.iter().map(|(_, zone)| (zone.id, zone.seq))
    }

    /// The id and reliable fields of each entity that a zone holds.
    pub fn members(&self, zone: ZoneId) -> impl Iterator<Item = (&str, Fields<'_>)> {
        let members = self.zone_keys.get(&zone).into_iter().flat_map(|&key| &self.zones[key as usize].members);
        members.map(|&key| (self.id_of(key), self.registry.fields(key)))
    }

    /// The zones that hold an entity.
    pub fn zones_holding(&self, id: &str) -> impl Iterator<Item = ZoneId> {
        self.zones.iter().filter(move |&(key, _)| self.registry.find(id, key as u32).is_some()).map(|(_, zone)| zone.id)
    }

    /// An entity's reliable fields in a zone, with the tick of that zone's last word on it.
    pub fn held(&self, zone: ZoneId, id: &str) -> Option<(u64, Fields<'_>)> {
        let key = self.registry.find(id, *self.zone_keys.get(&zone)?)?;
        Some((self.registry.word(key).tick, self.registry.fields(key)))
    }

    /// The id of the entity in a slot.
    pub fn slot_id(&self, zone: ZoneId, slot: Slot) -> Option<&str> {
        let zone = &self.zones[*self.zone_keys.get(&zone)? as usize];
        Some(self.id_of(zone.slots.resolve(slot)?))
    }

    fn id_of(&self, holding: u32) -> &str {
        &self.registry.identities[self.registry.standings[holding as usize].entity as usize].id
    }
}
