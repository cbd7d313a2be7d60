//! One changed field in the form that bindings read in place. It is here because every handle's batch names it.

/// One field that a poll changed, on an entity that was in view before it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FieldChange {
    /// The entity's handle.
    pub entity: u32,
    /// The number of the field's name.
    pub name: u16,
    /// Its index among the entity's fields, or 65535 if the entity has lost it.
    pub position: u16,
    /// The new value, if it is a float or an integer under 2^53 in size. Otherwise NaN.
    pub number: f64,
}
