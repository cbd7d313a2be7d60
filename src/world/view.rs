//! The entities as the game sees them. A view changes only when a world is published into it.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use slab::Slab;

use super::field::position;
use super::{Field, FieldId, FieldValue, Names};

/// An entity's handle, from its added event to its removed one. Never zero, and never given to another entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct EntityId(pub u32);

/// A change to the view.
#[derive(Clone, Debug, PartialEq)]
pub enum EntityEvent {
    /// An entity came into view. The change lists all its fields.
    Added(Change),
    /// Some of an entity's fields changed.
    Updated(Change),
    /// An entity went out of view.
    Removed {
        /// The handle that it had.
        entity: EntityId,
        /// The server's id for it.
        id: Arc<str>,
    },
}

/// What changed on one entity in one poll. Read it with [`View::changed`] before the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The entity.
    pub entity: EntityId,
    pub(super) row: RowKey,
    pub(super) fields: Range<u32>,
}

pub(super) type RowKey = u32;

/// The position of a field that its entity has lost.
pub(super) const LOST: u32 = u32::MAX;

pub(super) struct Row {
    pub fields: Vec<Field>,
    pub handle: EntityId,
    /// The entity's index in every column.
    pub index: u32,
    pub id: Arc<str>,
}

/// One entity in a view.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    row: &'a Row,
    names: &'a Names,
}

impl<'a> Entity<'a> {
    /// The entity's handle.
    pub fn handle(self) -> EntityId {
        self.row.handle
    }

    /// The server's id for it.
    pub fn id(self) -> &'a str {
        &self.row.id
    }

    /// Its index in every column, until the next poll.
    pub fn index(self) -> usize {
        self.row.index as usize
    }

    /// All its fields.
    pub fn fields(self) -> &'a [Field] {
        &self.row.fields
    }

    /// One field, which may be [`FieldValue::Absent`].
    pub fn get(self, name: &str) -> &'a FieldValue {
        self.names.id(name).map_or(&FieldValue::Absent, |name| self.row.get(name))
    }
}

impl Row {
    fn get(&self, name: FieldId) -> &FieldValue {
        position(&self.fields, name).map_or(&FieldValue::Absent, |at| &self.fields[at].value)
    }
}

/// The entities as of the last poll.
#[derive(Default)]
pub struct View {
    pub(super) names: Names,
    pub(super) rows: Slab<Row>,
    order: Vec<RowKey>,
    handles: Vec<EntityId>,
    by_handle: HashMap<EntityId, RowKey>,
    by_id: HashMap<Arc<str>, RowKey>,
    last_handle: u32,
    /// By field. A column is gathered when it is first asked for, and kept up from then on.
    pub(super) columns: Vec<OnceCell<Vec<f64>>>,
    gathered: RefCell<Vec<FieldId>>,
    /// The column of a name that no entity has had.
    blank: Vec<f64>,
    /// The name and position of each field that this poll's changes list.
    pub(super) changed: Vec<(FieldId, u32)>,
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
        Entity { row: &self.rows[key as usize], names: &self.names }
    }

    /// One field of every entity, as [`FieldValue::in_column`] gives it.
    pub fn column(&self, name: &str) -> &[f64] {
        let Some(name) = self.names.id(name) else { return &self.blank };
        self.columns[name.index()].get_or_init(|| {
            self.gathered.borrow_mut().push(name);
            self.entities().map(|entity| entity.row.get(name).in_column()).collect()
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
    pub fn changed(&self, change: &Change) -> (Entity<'_>, impl ExactSizeIterator<Item = (FieldId, &FieldValue)>) {
        let entity = self.at(change.row);
        let fields = self.changed[change.fields.start as usize..change.fields.end as usize].iter();
        let value = move |at: u32| entity.row.fields.get(at as usize).map_or(&FieldValue::Absent, |field| &field.value);
        (entity, fields.map(move |&(name, at)| (name, value(at))))
    }

    /// How many fields the last poll's changes list in all.
    pub fn changed_field_count(&self) -> usize {
        self.changed.len()
    }

    fn each_column(&mut self, mut edit: impl FnMut(&mut Vec<f64>)) {
        edit(&mut self.blank);
        for name in self.gathered.get_mut() {
            self.columns[name.index()].get_mut().into_iter().for_each(&mut edit);
        }
    }

    pub(super) fn insert(&mut self, id: Arc<str>) -> RowKey {
        // Four billion entities on, the count starts over and steps around those that still live.
        let handle = loop {
            self.last_handle = self.last_handle.wrapping_add(1).max(1);
            if !self.by_handle.contains_key(&EntityId(self.last_handle)) {
                break EntityId(self.last_handle);
            }
        };
        let row = Row { fields: Vec::new(), handle, index: self.order.len() as u32, id: id.clone() };
        let key = self.rows.insert(row) as RowKey;
        self.order.push(key);
        self.handles.push(handle);
        self.by_handle.insert(handle, key);
        self.by_id.insert(id, key);
        self.each_column(|column| column.push(f64::NAN));
        key
    }

    pub(super) fn remove(&mut self, key: RowKey) -> EntityEvent {
        let Row { handle, index, id, .. } = self.rows.remove(key as usize);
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
