//! Asobi's events in their C form.

use std::ptr::null;

use bumpalo::Bump;

use crate::asobi::{Batch, Event, Failure, Message, Reply};
use crate::ffi::diagnostics::log_event;
use crate::ffi::event::tickwire_event_kind::*;
use crate::ffi::event::{tickwire_event, tickwire_event_kind, tickwire_failure, tickwire_field};
use crate::ffi::payload::tickwire_payload;
use crate::ffi::text::tickwire_text;
use crate::world::{Change, EntityEvent, EntityId, FieldId, FieldValue, View};

/// Converts the events of a batch whose updates are grouped. What they point to lives in the batch and `arena`.
#[inline]
pub(super) fn convert_all(batch: &Batch, groups_updates: bool, arena: &Bump, events: &mut Vec<tickwire_event>) {
    for event in &batch.events {
        // The events of every tick are apart from the rest, so that a poll runs through little code.
        match *event {
            Event::Entity(EntityEvent::GroupUpdated) if groups_updates => events.push(grouped(&batch.view, arena)),
            Event::Entity(EntityEvent::GroupUpdated) => ungroup(&batch.view, arena, events),
            Event::Tick(tick) => events.push(tickwire_event { tick, ..tickwire_event::new(TICKWIRE_EVENT_TICK) }),
            Event::Ack { tick, seq } => {
                events.push(tickwire_event { tick, number: seq, ..tickwire_event::new(TICKWIRE_EVENT_ACK) });
            }
            _ => events.extend(convert_other(event, batch, arena)),
        }
    }
}

#[inline(never)]
fn ungroup(view: &View, arena: &Bump, events: &mut Vec<tickwire_event>) {
    events.extend(view.updates().iter().map(|change| changed(TICKWIRE_EVENT_ENTITY_UPDATED, change, view, arena)));
}

#[inline(always)]
fn changed(kind: tickwire_event_kind, change: &Change, view: &View, arena: &Bump) -> tickwire_event {
    let (entity, changed) = view.changed(change);
    let fields = arena.alloc_slice_fill_iter(changed.map(|(name, value)| field(name, value, arena)));
    let (id, name) = (change.entity.0, entity.id().into());
    tickwire_event { id, name, fields: fields.as_ptr(), field_count: fields.len(), ..tickwire_event::new(kind) }
}

#[inline(never)]
fn convert_other(event: &Event, batch: &Batch, arena: &Bump) -> Option<tickwire_event> {
    let new = tickwire_event::new;
    let message = |kind, message: &Message| tickwire_event {
        name: message.name.as_str().into(),
        payload: arena.alloc((&message.payload).into()),
        ..new(kind)
    };
    let failed = |kind, cause: Option<&Failure>| tickwire_event { failure: failure(cause, arena), ..new(kind) };
    Some(match event {
        Event::Entity(EntityEvent::Updated(_) | EntityEvent::GroupUpdated) | Event::Tick(_) | Event::Ack { .. } => {
            return None;
        }
        Event::Entity(EntityEvent::Added(change)) => changed(TICKWIRE_EVENT_ENTITY_ADDED, change, &batch.view, arena),
        Event::Entity(EntityEvent::Removed { entity, id }) => {
            tickwire_event { id: entity.0, name: id.as_ref().into(), ..new(TICKWIRE_EVENT_ENTITY_REMOVED) }
        }
        Event::Result(reply) => result(reply, arena),
        Event::Message(body) => message(TICKWIRE_EVENT_MESSAGE, body),
        Event::Connected(body) => message(TICKWIRE_EVENT_CONNECTED, body),
        Event::RawTick(body) => message(TICKWIRE_EVENT_RAW_TICK, body),
        Event::Reconcile(entity) => {
            let own = &batch.reconciliation;
            let fields =
                arena.alloc_slice_fill_iter(own.fields.get().iter().map(|(name, value)| field(name, value, arena)));
            tickwire_event {
                id: entity.0,
                tick: own.tick,
                number: own.seq,
                payload: arena.alloc((&own.inputs).into()),
                fields: fields.as_ptr(),
                field_count: fields.len(),
                ..new(TICKWIRE_EVENT_RECONCILE)
            }
        }
        Event::Tokens(tokens) => {
            let (name, text) = (tokens.player_id.as_str().into(), tokens.refresh.as_str().into());
            tickwire_event { name, text, ..new(TICKWIRE_EVENT_TOKENS) }
        }
        Event::SignInRequired(cause) => failed(TICKWIRE_EVENT_SIGN_IN_REQUIRED, Some(cause)),
        Event::Reconnecting { attempt, cause } => {
            tickwire_event { number: (*attempt).into(), ..failed(TICKWIRE_EVENT_RECONNECTING, Some(cause)) }
        }
        Event::Log(line) => log_event(line),
        Event::RecordingFailed(cause) => failed(TICKWIRE_EVENT_RECORDING_FAILED, Some(cause)),
        Event::ReplayEnded(cause) => failed(TICKWIRE_EVENT_REPLAY_ENDED, cause.as_deref()),
        Event::Reconnected => new(TICKWIRE_EVENT_RECONNECTED),
        Event::RejoinFailed(cause) => failed(TICKWIRE_EVENT_REJOIN_FAILED, Some(cause)),
        Event::Disconnected(cause) => failed(TICKWIRE_EVENT_DISCONNECTED, cause.as_deref()),
        &Event::Plane(state, reason) => {
            let (name, text) = (state.name().into(), reason.describe().into());
            tickwire_event { state: state as u32, reason: reason as u32, name, text, ..new(TICKWIRE_EVENT_PLANE) }
        }
        &Event::InputCarrier { udp, reason } => {
            tickwire_event { state: udp.into(), text: reason.into(), ..new(TICKWIRE_EVENT_INPUT_CARRIER) }
        }
        &Event::MessagesDropped(number) => tickwire_event { number, ..new(TICKWIRE_EVENT_MESSAGES_DROPPED) },
        &Event::InputsRefused(number) => tickwire_event { number, ..new(TICKWIRE_EVENT_INPUTS_REFUSED) },
        &Event::Malformed { count, cause } => {
            tickwire_event { number: count, text: cause.into(), ..new(TICKWIRE_EVENT_MALFORMED) }
        }
    })
}

/// The one event for all updates, whose fields are the values that the batch's changes give as NaN.
#[inline]
fn grouped(view: &View, arena: &Bump) -> tickwire_event {
    let event = tickwire_event::new(TICKWIRE_EVENT_ENTITY_UPDATED);
    if view.changes().iter().any(|change| change.number.is_nan()) {
        with_other_values(event, view, arena)
    } else {
        event
    }
}

#[inline(never)]
fn with_other_values(event: tickwire_event, view: &View, arena: &Bump) -> tickwire_event {
    let mut others = view.changes().iter().filter(|change| change.number.is_nan());
    let fields = arena.alloc_slice_fill_with(others.clone().count(), |_| {
        let change = others.next().expect("they were counted");
        let value = view.entity(EntityId(change.entity)).map(|entity| entity.fields().at(change.position.into()));
        field(FieldId(change.name.into()), value.unwrap_or_default(), arena)
    });
    let (fields, field_count) = (fields.as_ptr(), fields.len());
    tickwire_event { fields, field_count, ..event }
}

pub(super) fn result(reply: &Reply, arena: &Bump) -> tickwire_event {
    tickwire_event {
        id: reply.request.0,
        name: reply.name.as_str().into(),
        payload: arena.alloc((&reply.payload).into()),
        failure: failure(reply.failure.as_ref(), arena),
        ..tickwire_event::new(TICKWIRE_EVENT_RESULT)
    }
}

fn failure(failure: Option<&Failure>, arena: &Bump) -> *const tickwire_failure {
    failure.map_or(null(), |failure| {
        arena.alloc(tickwire_failure {
            error: failure.kind,
            status: failure.status.into(),
            code: failure.code.as_str().into(),
            message: failure.message.as_str().into(),
            details: (&failure.details).into(),
        })
    })
}

#[inline]
pub(super) fn field(name: FieldId, value: FieldValue, arena: &Bump) -> tickwire_field {
    let text = tickwire_text::default();
    let blank = |kind| tickwire_field { name: name.0, kind, number: 0.0, integer: 0, text, nested: null() };
    match value {
        FieldValue::Float(number) => tickwire_field { number, ..blank(value.kind()) },
        FieldValue::Int(integer) => tickwire_field { integer, number: integer as f64, ..blank(value.kind()) },
        FieldValue::Bool(flag) => tickwire_field { integer: flag.into(), ..blank(value.kind()) },
        FieldValue::Text(text) => tickwire_field { text: text.into(), ..blank(value.kind()) },
        FieldValue::Nested(payload) => {
            tickwire_field { nested: arena.alloc(tickwire_payload::from(&**payload)), ..blank(value.kind()) }
        }
        FieldValue::Absent | FieldValue::Null => blank(value.kind()),
    }
}
