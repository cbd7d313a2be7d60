//! What a poll says has changed in the view.

use std::sync::Arc;

use super::EntityId;
use super::view::RowKey;

/// A change to the view.
#[derive(Clone, Debug, PartialEq)]
pub enum EntityEvent {
    /// An entity came into view. The change lists all its fields.
    Added(Change),
    /// Some of an entity's fields changed.
    Updated(Change),
    /// In a view that groups updates, this stands for all of a poll's. They are in [`View::changes`](super::View::changes).
    GroupUpdated,
    /// An entity went out of view.
    Removed {
        /// The handle that it had.
        entity: EntityId,
        /// The server's id for it.
        id: Arc<str>,
    },
}

/// What changed on one entity in one poll. Read it with [`View::changed`](super::View::changed) before the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The entity.
    pub entity: EntityId,
    pub(super) row: RowKey,
    /// Its part of the view's changes. An added entity has none, and all its fields count.
    pub(crate) first: u32,
    pub(crate) count: u32,
}
