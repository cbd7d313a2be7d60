//! Follows an Asobi client's batches, and checks that its events and its view tell one story.

use std::collections::BTreeMap;

use tickwire::asobi::{Batch, Event};
use tickwire::value::Kind;
use tickwire::world::{EntityEvent, EntityId, FieldId, FieldValue, View};

use super::values::assert_sound;

/// A field's value as it prints, and its bits, which tell one NaN from another.
type Exact = (String, u64);

fn exact(value: FieldValue) -> Exact {
    (format!("{value:?}"), value.in_column().to_bits())
}

#[derive(Default)]
pub struct Watcher {
    /// Kept from events alone.
    pub entities: BTreeMap<String, BTreeMap<String, Exact>>,
    newest_handle: Option<EntityId>,
}

impl Watcher {
    pub fn follow(&mut self, batch: &Batch) {
        for event in &batch.events {
            match event {
                Event::Entity(event) => self.apply(event, &batch.view),
                Event::Message(message) | Event::RawTick(message) => assert_sound(&message.payload),
                Event::Result(reply) => assert_sound(&reply.payload),
                Event::Reconcile(own) => assert!(batch.view.entity(*own).is_some()),
                _ => {}
            }
        }
        self.check(&batch.view);
        let clock = batch.clock;
        let times = [clock.round_trip, clock.jitter, clock.tick_rate, clock.tick, clock.render_tick, clock.delay];
        assert!(times.iter().all(|time| time.is_finite()), "{clock:?}");
    }

    fn apply(&mut self, event: &EntityEvent, view: &View) {
        if let EntityEvent::Removed { entity, id } = event {
            assert!(self.entities.remove(&**id).is_some() && view.entity(*entity).is_none());
        }
        let (EntityEvent::Added(change) | EntityEvent::Updated(change)) = event else { return };
        let (entity, changed) = view.changed(change);
        let is_new = matches!(event, EntityEvent::Added(_));
        assert_eq!(is_new, !self.entities.contains_key(entity.id()));
        assert!(!is_new || self.newest_handle.replace(change.entity) < Some(change.entity), "a handle came twice");
        let fields = self.entities.entry(entity.id().to_owned()).or_default();
        for (name, value) in changed {
            let name = view.names().name(name);
            let new = (value.kind() != Kind::Absent).then(|| exact(value));
            assert_ne!(fields.remove(name), new, "{name} was listed as changed");
            fields.extend(new.map(|new| (name.to_owned(), new)));
        }
    }

    fn check(&self, view: &View) {
        assert_eq!(view.handles().len(), self.entities.len());
        for change in view.changes() {
            let fields = view.entity(EntityId(change.entity)).unwrap().fields();
            let value = fields.get(FieldId(change.name.into()));
            assert_eq!(fields.at(change.position.into()), value);
            assert!(change.number.is_nan() || Some(change.number) == value.as_f64());
        }
        for (id, fields) in &self.entities {
            let entity = view.find(id).unwrap();
            assert_eq!((view.handles()[entity.index()], entity.fields().iter().len()), (entity.handle(), fields.len()));
            for (name, told) in fields {
                assert_eq!(&exact(entity.get(name)), told, "{name} of {id}");
            }
            for name in ["x", "hp"] {
                assert_eq!(view.column(name)[entity.index()].to_bits(), entity.get(name).in_column().to_bits());
            }
        }
    }
}
