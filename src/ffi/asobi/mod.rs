//! The `tickwire_asobi` handle: its life, its poll and its switches.

// The header lists the exports in this order.
mod requests;
mod status;
mod tokens;

mod config;
mod diagnostics;
mod entities;
mod events;
mod motion;
mod updates;

use std::ffi::c_char;

use bumpalo::Bump;

pub use self::{config::*, diagnostics::*, entities::*, motion::*, requests::*, status::*, tokens::*, updates::*};
use super::event::{tickwire_batch, tickwire_event};
use super::guard::{self, Guarded, Handle, guard};
use super::out::out;
use super::sized::read_sized;
use super::text::tickwire_text;
use crate::asobi::{Reply, Switch};
use crate::value::Payload;
use crate::{AsobiClient, Error};

/// A player's connection to an Asobi server. The caller owns it, from create to destroy.
pub struct tickwire_asobi(Guarded<AsobiState>);

pub(super) struct AsobiState {
    pub client: AsobiClient,
    /// Holds what is lent until the next poll.
    pub arena: Bump,
    /// The results that waits have lent since the last poll. Boxed, since the lent event points into them.
    #[expect(clippy::vec_box)]
    waited: Vec<Box<Reply>>,
    /// This keeps its address from poll to poll, so a binding need not wrap a new pointer each frame.
    events: Vec<tickwire_event>,
    field_names: Vec<tickwire_text>,
    /// The client always groups them, and a poll makes the events for each entity straight from its view.
    groups_updates: bool,
    updates: Updates,
    argument: Payload,
}

impl Handle for tickwire_asobi {
    type State = AsobiState;

    fn new(guarded: Guarded<AsobiState>) -> Self {
        Self(guarded)
    }

    fn guarded(&mut self) -> &mut Guarded<AsobiState> {
        &mut self.0
    }
}

/// Makes a client, which contacts nobody until it is asked to. On failure `*client` is NULL, and the cause is written
/// to `error`, which may be NULL, as a NUL-terminated text of at most `error_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_create(
    config: *const tickwire_asobi_config,
    client: *mut *mut tickwire_asobi,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let make = || {
        let mut client = AsobiClient::new(unsafe { read_sized(config, "config")?.convert() }?)?;
        client.group_updates(true);
        let (arena, waited, events, field_names, groups_updates, updates, argument) = Default::default();
        Ok(AsobiState { client, arena, waited, events, field_names, groups_updates, updates, argument })
    };
    unsafe { guard::report(error, error_size, || guard::create(client, make)) }
}

/// Signs off if the link allows, and frees the client with all that it has lent. It returns within 100 ms, and does
/// nothing for NULL. Requests under way are abandoned, perhaps unsent: first wait for one that must be done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_destroy(client: *mut tickwire_asobi) {
    unsafe { guard::destroy(client) }
}

/// The message of the last call that failed. It is lent until the next one fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_last_error(client: *mut tickwire_asobi) -> tickwire_text {
    unsafe { guard::last_error(client) }
}

/// Gives what has happened since the last poll, and ends the loan of all that earlier calls lent. Call it each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_poll(client: *mut tickwire_asobi, batch: *mut tickwire_batch) -> i32 {
    let target = unsafe { out(batch, "batch") };
    let poll = |state: &mut AsobiState| {
        let target = target?;
        let AsobiState { client, arena, waited, events, field_names, groups_updates, updates, .. } = state;
        arena.reset();
        waited.clear();
        updates.end_loan();
        let batch = client.poll()?;
        let new_names = &batch.view.names().all()[field_names.len()..];
        field_names.extend(new_names.iter().map(|name| tickwire_text::from(name.as_ref())));
        events.clear();
        events::convert_all(batch, *groups_updates, arena, events);
        *target = tickwire_batch {
            events: events.as_ptr(),
            event_count: events.len(),
            field_names: field_names.as_ptr(),
            field_name_count: field_names.len(),
            changes: batch.view.changes().as_ptr(),
            change_count: batch.view.changes().len(),
        };
        Ok(())
    };
    unsafe { guard(client, poll) }
}

/// While it is on, a poll gives one `TICKWIRE_EVENT_ENTITY_UPDATED` for all the entities that it updated, which is quicker
/// for a game that reads columns or the batch's `changes`. That event's `id` is 0, and its `fields` are the values of
/// the changes whose `number` is NaN, in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_group_updates(client: *mut tickwire_asobi, on: bool) -> i32 {
    let group = |state: &mut AsobiState| {
        state.groups_updates = on;
        Ok(())
    };
    unsafe { guard(client, group) }
}

/// Turns one `tickwire_switch` on or off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set(client: *mut tickwire_asobi, setting: u32, on: bool) -> i32 {
    let switch = Switch::numbered(setting.into());
    let unknown = || Error::argument(format!("{setting} is not a tickwire_switch"));
    unsafe { guard(client, |state| state.client.set(switch.ok_or_else(unknown)?, on)) }
}
