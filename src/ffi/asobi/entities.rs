//! Reading the view: columns, and single entities.

use std::ffi::c_char;

use super::events::field;
use super::{AsobiState, tickwire_asobi};
use crate::ffi::event::tickwire_field;
use crate::ffi::guard::guard;
use crate::ffi::out::{Zeroable, out};
use crate::ffi::text::{text, tickwire_text};
use crate::world::{Entity, EntityId, FieldId, View};
use crate::{Error, ErrorKind, Result};

/// One entity as of the last poll, lent until the next.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_entity {
    /// Its handle, which no other entity is ever given.
    pub handle: u32,
    /// Its index in every column.
    pub index: u32,
    /// The server's id for it.
    pub id: tickwire_text,
    /// All its fields.
    pub fields: *const tickwire_field,
    /// How many.
    pub field_count: usize,
}

unsafe impl Zeroable for tickwire_entity {}
unsafe impl Zeroable for tickwire_field {}

unsafe fn lend_array<T>(
    client: *mut tickwire_asobi,
    items: *mut *const T,
    count: *mut usize,
    pick: impl FnOnce(&View) -> Result<(*const T, usize)>,
) -> i32 {
    let (items, count) = unsafe { (out(items, "the pointer for the array"), out(count, "count")) };
    let lend = |state: &mut AsobiState| {
        let (items, count) = (items?, count?);
        (*items, *count) = pick(&state.client.batch().view)?;
        Ok(())
    };
    unsafe { guard(client, lend) }
}

/// Lends every entity's handle, in the order of the columns, until the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_handles(
    client: *mut tickwire_asobi,
    handles: *mut *const u32,
    count: *mut usize,
) -> i32 {
    unsafe { lend_array(client, handles, count, |view| Ok((view.handles().as_ptr().cast(), view.handles().len()))) }
}

/// Lends one field of every entity until the next poll. A boolean is 0 or 1, and an entity that has no number there
/// has NaN. A column is gathered when it is first asked for, and kept up from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_column(
    client: *mut tickwire_asobi,
    name: *const c_char,
    name_len: usize,
    values: *mut *const f64,
    count: *mut usize,
) -> i32 {
    unsafe {
        lend_array(client, values, count, |view| {
            let column = view.column(text(name, name_len, "name")?);
            Ok((column.as_ptr(), column.len()))
        })
    }
}

pub(super) fn by_handle(view: &View, handle: u32) -> Result<Entity<'_>> {
    view.entity(EntityId(handle)).ok_or(Error::new(ErrorKind::NotFound, "no entity in view has that handle"))
}

unsafe fn lend_entity(
    client: *mut tickwire_asobi,
    entity: *mut tickwire_entity,
    pick: impl FnOnce(&View) -> Result<Entity<'_>>,
) -> i32 {
    let target = unsafe { out(entity, "entity") };
    let lend = |AsobiState { client, arena, .. }: &mut AsobiState| {
        let target = target?;
        let found = pick(&client.batch().view)?;
        let fields = arena.alloc_slice_fill_iter(found.fields().iter().map(|(name, value)| field(name, value, arena)));
        let (handle, index, id) = (found.handle().0, found.index() as u32, found.id().into());
        *target = tickwire_entity { handle, index, id, fields: fields.as_ptr(), field_count: fields.len() };
        Ok(())
    };
    unsafe { guard(client, lend) }
}

/// Lends the entity with this handle until the next poll, or gives `TICKWIRE_ERROR_NOT_FOUND` once it is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_entity(
    client: *mut tickwire_asobi,
    handle: u32,
    entity: *mut tickwire_entity,
) -> i32 {
    unsafe { lend_entity(client, entity, |view| by_handle(view, handle)) }
}

/// Lends the entity with this server id until the next poll, or gives `TICKWIRE_ERROR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_find_entity(
    client: *mut tickwire_asobi,
    id: *const c_char,
    id_len: usize,
    entity: *mut tickwire_entity,
) -> i32 {
    let missing = Error::new(ErrorKind::NotFound, "no entity in view has that id");
    unsafe { lend_entity(client, entity, |view| view.find(text(id, id_len, "id")?).ok_or(missing)) }
}

/// Fills in one field of an entity, lent until the next poll. One that it lacks is of kind `TICKWIRE_KIND_ABSENT`, and
/// its `name` means nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_entity_field(
    client: *mut tickwire_asobi,
    handle: u32,
    name: *const c_char,
    name_len: usize,
    value: *mut tickwire_field,
) -> i32 {
    let value = unsafe { out(value, "value") };
    let lend = |AsobiState { client, arena, .. }: &mut AsobiState| {
        let (value, name, view) = (value?, unsafe { text(name, name_len, "name") }?, &client.batch().view);
        *value = field(view.names().id(name).unwrap_or(FieldId(0)), by_handle(view, handle)?.get(name), arena);
        Ok(())
    };
    unsafe { guard(client, lend) }
}
