//! The entities as the game sees them. A view changes only when a world is published into it.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;

use super::pool::Pool;
use super::row::Row;
use super::store::Store;
use super::{Change, EntityEvent, FieldId, FieldValue, Fields, Names};
use crate::value::FieldChange;

/// An entity's handle, from its added event to its removed one. Never zero, and never given to another entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct EntityId(pub u32);

pub(super) type RowKey = u32;

/// Lua indexes a table far quicker by a signed 32-bit integer than by a larger number.
const MAX_HANDLE: u32 = i32::MAX as u32;

/// One entity in a view.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    row: &'a Row,
    view: &'a View,
}

impl<'a> Entity<'a> {
    /// The entity's handle.
    pub fn handle(self) -> EntityId {
        self.row.handle
    }

    /// The server's id for it.
    pub fn id(self) -> &'a str {
        &self.view.ids[self.index()]
    }

    /// Its index in every column, until the next poll.
    pub fn index(self) -> usize {
        self.row.index as usize
    }

    /// All its fields.
    pub fn fields(self) -> Fields<'a> {
        self.view.store.get(self.row.block)
    }

    /// One field, which may be [`FieldValue::Absent`].
    pub fn get(self, name: &str) -> FieldValue<'a> {
        self.view.names.id(name).map_or(FieldValue::Absent, |name| self.fields().get(name))
    }
}

/// The entities as of the last poll.
#[derive(Default)]
pub struct View {
    /// Whether a poll gives one [`EntityEvent::GroupUpdated`] in place of an event for each updated entity.
    pub groups_updates: bool,
    pub(super) names: Names,
    pub(super) rows: Pool<Row>,
    pub(super) store: Store,
    order: Vec<RowKey>,
    handles: Vec<EntityId>,
    ids: Vec<Arc<str>>,
    by_handle: HashMap<EntityId, RowKey>,
    by_id: HashMap<Arc<str>, RowKey>,
    last_handle: u32,
    /// By field. A column is gathered when it is first asked for, and kept up from then on.
    pub(super) columns: Vec<OnceCell<Vec<f64>>>,
    gathered: RefCell<Vec<FieldId>>,
    /// The column of a name that no entity has had.
    blank: Vec<f64>,
    pub(super) changes: Vec<FieldChange>,
    pub(super) updates: Vec<Change>,
}

impl View {
    /// Every entity's handle, in the order of the columns.
    pub fn handles(&self) -> &[EntityId] {
        &self.handles
    }

    /// Every entity, in the order of the columns.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity<'_>> {
        self.order.iter().map(|&key| self.at(key))
    }

    /// The entity with this handle, unless it has been removed.
    pub fn entity(&self, handle: EntityId) -> Option<Entity<'_>> {
        self.by_handle.get(&handle).map(|&key| self.at(key))
    }

    /// The entity with this server id.
    pub fn find(&self, id: &str) -> Option<Entity<'_>> {
        self.by_id.get(id).map(|&key| self.at(key))
    }

    #[inline]
    fn at(&self, key: RowKey) -> Entity<'_> {
        Entity { row: &self.rows[key as usize], view: self }
    }

    /// One field of every entity, as [`FieldValue::in_column`] gives it.
    pub fn column(&self, name: &str) -> &[f64] {
        let Some(name) = self.names.id(name) else { return &self.blank };
        self.columns[name.index()].get_or_init(|| {
            self.gathered.borrow_mut().push(name);
            self.entities().map(|entity| entity.fields().get(name).in_column()).collect()
        })
    }

    /// The names of the fields.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The entity of a change from the last poll, and its changed fields. A field that it has lost is absent.
    ///
    /// # Panics
    /// It may, for a change from an earlier poll.
    #[inline]
    pub fn changed(&self, change: &Change) -> (Entity<'_>, impl ExactSizeIterator<Item = (FieldId, FieldValue<'_>)>) {
        let entity = self.at(change.row);
        let (listed, fields) = (self.changes_of(change), entity.fields());
        let field = move |at: usize| match listed.get(at) {
            Some(listed) => (FieldId(listed.name.into()), fields.at(listed.position.into())),
            None => (fields.cells[at].name, fields.at(at)),
        };
        (entity, (0..if listed.is_empty() { fields.cells.len() } else { listed.len() }).map(field))
    }

    /// Each entity that the last poll updated, whether or not the events are grouped.
    pub fn updates(&self) -> &[Change] {
        &self.updates
    }

    /// One updated entity's part of [`changes`](Self::changes).
    ///
    /// # Panics
    /// It may, for a change from an earlier poll.
    #[inline]
    pub fn changes_of(&self, change: &Change) -> &[FieldChange] {
        &self.changes[change.first as usize..][..change.count as usize]
    }

    /// Every field that the last poll changed, but for those of added entities. An entity's are together.
    pub fn changes(&self) -> &[FieldChange] {
        &self.changes
    }

    pub(super) fn id_of(&self, row: RowKey) -> &str {
        self.at(row).id()
    }

    fn each_column(&mut self, mut edit: impl FnMut(&mut Vec<f64>)) {
        edit(&mut self.blank);
        for name in self.gathered.get_mut() {
            self.columns[name.index()].get_mut().into_iter().for_each(&mut edit);
        }
    }

    pub(super) fn insert(&mut self, id: Arc<str>) -> RowKey {
        // Two billion entities on, the count starts over and steps around those that still live.
        let handle = loop {
            self.last_handle = self.last_handle % MAX_HANDLE + 1;
            if !self.by_handle.contains_key(&EntityId(self.last_handle)) {
                break EntityId(self.last_handle);
            }
        };
        let (key, row) = self.rows.take();
        *row = Row { handle, index: self.order.len() as u32, ..Row::default() };
        self.ids.push(id.clone());
        self.order.push(key);
        self.handles.push(handle);
        self.by_handle.insert(handle, key);
        self.by_id.insert(id, key);
        self.each_column(|column| column.push(f64::NAN));
        key
    }

    pub(super) fn remove(&mut self, key: RowKey) -> EntityEvent {
        let Row { handle, index, mut block } = self.rows[key as usize];
        self.store.clear(&mut block);
        self.rows.release(key);
        if self.rows.is_empty() {
            self.store = Store::default();
        }
        let id = self.ids.swap_remove(index as usize);
        self.order.swap_remove(index as usize);
        self.handles.swap_remove(index as usize);
        self.each_column(|column| _ = column.swap_remove(index as usize));
        if let Some(&moved) = self.order.get(index as usize) {
            self.rows[moved as usize].index = index;
        }
        self.by_handle.remove(&handle);
        self.by_id.remove(&id);
        EntityEvent::Removed { entity: handle, id }
    }
}
