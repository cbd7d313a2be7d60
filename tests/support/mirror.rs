//! A game's own copy of the entities, kept from events alone.

use std::collections::BTreeMap;

use tickwire::value::Payload;
use tickwire::world::{EntityEvent, EntityId, FieldId, FieldValue, View};
use tickwire_sandbox::asobi::Truth;

#[derive(Default)]
pub struct Mirror {
    pub entities: Truth,
    pub handles: BTreeMap<String, EntityId>,
}

fn json(value: FieldValue) -> serde_json::Value {
    let mut payload = Payload::default();
    value.push_to(&mut payload);
    super::to_json(payload.root())
}

impl Mirror {
    /// Applies an event, which must make sense after those before it.
    pub fn apply(&mut self, event: &EntityEvent, view: &View) {
        let (change, is_new) = match event {
            EntityEvent::Added(change) => (change, true),
            EntityEvent::Updated(change) => (change, false),
            EntityEvent::GroupUpdated => return self.apply_group(view),
            EntityEvent::Removed { entity, id } => {
                assert_eq!(self.handles.remove(&**id), Some(*entity), "{id} was removed");
                assert!(view.entity(*entity).is_none());
                self.entities.remove(&**id);
                return;
            }
        };
        let (entity, changed) = view.changed(change);
        let known = self.handles.insert(entity.id().to_owned(), change.entity);
        assert_eq!(known, (!is_new).then_some(change.entity), "{} was added or updated", entity.id());
        self.entities.entry(entity.id().to_owned()).or_default();
        changed.for_each(|(name, value)| self.change(entity.id(), view.names().name(name), value));
    }

    fn apply_group(&mut self, view: &View) {
        for change in view.changes() {
            let entity = view.entity(EntityId(change.entity)).unwrap();
            let (name, value) =
                (view.names().name(FieldId(change.name.into())), entity.fields().at(change.position.into()));
            assert_eq!(value.as_f64(), Some(change.number).filter(|number| !number.is_nan()));
            self.change(entity.id(), name, value);
        }
    }

    fn change(&mut self, id: &str, name: &str, value: FieldValue) {
        let (fields, new) = (self.entities.get_mut(id).unwrap(), (value != FieldValue::Absent).then(|| json(value)));
        let old = match new.clone() {
            Some(new) => fields.insert(name.to_owned(), new),
            None => fields.remove(name),
        };
        assert_ne!(format!("{old:?}"), format!("{new:?}"), "{name} of {id} was listed as changed");
    }

    /// Checks that lookups and columns say the same as the events did.
    pub fn check(&self, view: &View) {
        assert_eq!(view.handles().len(), self.entities.len());
        let columns = ["x", "hp", "never"].map(|name| (name, view.column(name)));
        for (id, fields) in &self.entities {
            let entity = view.find(id).unwrap();
            assert_eq!(view.entity(self.handles[id]).unwrap().id(), id);
            assert_eq!(view.handles()[entity.index()], entity.handle());
            assert_eq!(entity.fields().iter().len(), fields.len(), "{id}");
            fields.iter().for_each(|(name, value)| assert_eq!(&json(entity.get(name)), value, "{name} of {id}"));
            for (name, column) in columns {
                let number = Some(column[entity.index()]).filter(|number| !number.is_nan());
                assert_eq!(number, fields.get(name).and_then(|value| value.as_f64()), "column {name} of {id}");
            }
        }
    }
}
