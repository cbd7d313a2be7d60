//! The two bounds on what a server can make a session hold. Past either, the connection ends, which frees it all.

use super::session::Session;
use crate::world::{FieldValue, World};

const MAX_WORLD_BYTES: usize = 256 << 20;
const MAX_KEPT_BYTES: usize = 64 << 20;
const FIELD_BYTES: usize = 16;
/// Counting at each change would slow every tick, and weighing more often would slow a large world.
const WEIGH_AFTER_BYTES: usize = 8 << 20;

impl Session {
    /// The limit that the session has gone past, if any.
    pub(super) fn excess(&mut self) -> Option<&'static str> {
        if self.cx.queue.kept_bytes() > MAX_KEPT_BYTES {
            return Some("more than 64 MiB of events that are never dropped are waiting for a poll");
        }
        if self.unweighed_bytes < WEIGH_AFTER_BYTES {
            return None;
        }
        self.unweighed_bytes = 0;
        (weigh(&self.cx.world) > MAX_WORLD_BYTES).then_some("the world's ids, names and values take more than 256 MiB")
    }
}

/// A name counts wherever it is used, as it does in a keyframe that is made up for raw ticks.
fn weigh(world: &World) -> usize {
    let names = world.names();
    let field = |(name, value)| match value {
        FieldValue::Text(text) => FIELD_BYTES + names.name(name).len() + text.len(),
        FieldValue::Nested(payload) => FIELD_BYTES + names.name(name).len() + payload.size(),
        _ => FIELD_BYTES + names.name(name).len(),
    };
    let entities = world.zones().flat_map(|(zone, _)| world.members(zone));
    let held: usize = entities.map(|(id, fields)| id.len() + fields.iter().map(field).sum::<usize>()).sum();
    held + names.all().iter().map(|name| name.len()).sum::<usize>()
}
