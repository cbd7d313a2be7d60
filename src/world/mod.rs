//! Entities: the zones that hold them, the rule that merges ticks with poses, and the view that a game reads.
//!
//! [`World`] folds frames and poses as they arrive. [`World::publish`] then moves the net change into a [`View`].

mod bits;
mod change;
mod field;
mod fields;
mod frame;
mod held_poses;
mod holding;
mod motion;
mod names;
mod pool;
mod poses;
mod publish;
mod registry;
mod row;
mod slots;
mod snapshot;
mod store;
mod view;
mod zones;

pub use change::{Change, EntityEvent};
pub use field::FieldValue;
pub use fields::Fields;
pub use frame::{Frame, FrameKind, Op, Record, Slot, ZoneId};
pub use motion::{Drawn, MAX_SMOOTHED_FIELDS, MotionSettings, SmoothedField};
pub use names::{FieldId, Names};
pub use poses::{MAX_POSE_FIELDS, PoseCounts, PoseField, PoseRecord};
pub use publish::Departure;
pub use store::OwnedFields;
pub use view::{Entity, EntityId, View};
pub use zones::{Applied, World};

/// The most entities that all zones may hold together.
pub const MAX_ENTITIES: usize = 262_144;
/// The most zones that may hold entities at once.
pub const MAX_ZONES: usize = 1_024;
/// The most fields on one entity.
pub const MAX_FIELDS: usize = 1_024;
/// The most different field names in a client's life.
pub const MAX_FIELD_NAMES: usize = 65_536;
