//! The `tickwire_asobi` handle: its life, its requests and its poll.

use std::ffi::c_char;
use std::time::Duration;

use bumpalo::Bump;

use super::asobi_events;
use super::asobi_motion::millis_or;
use super::event::{tickwire_batch, tickwire_event};
use super::guard::{self, Guarded, Handle, guard};
use super::payload::{json_argument, tickwire_payload};
use super::text::{Zeroable, array, optional_out, out, read_sized, text, tickwire_text, write_sized};
use crate::asobi::{ConnectionState, InputKind, PlaneReason, PlaneState, Reply, RequestId, Settings, Switch, Tokens};
use crate::net::NetConfig;
use crate::value::Payload;
use crate::{AsobiClient, AsobiConfig, DeviceCredentials, Error, Result};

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

/// The settings of a `tickwire_asobi`. Zero it, then set `size` and `url`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_asobi_config {
    /// `sizeof(tickwire_asobi_config)`.
    pub size: u32,
    /// Asks for positions over UDP, and so for the binary wire too.
    pub datagram: bool,
    /// Asks for binary ticks, which round floats to 32 bits and wrap integers to 32 bits.
    pub binary_wire: bool,
    /// Sends world input over UDP while the plane is active.
    pub udp_input: bool,
    /// Gives each `world.tick` as an event too.
    pub raw_ticks: bool,
    /// The server, such as "https://game.example.com" or "http://localhost:8084". A path is taken as a prefix.
    pub url: tickwire_text,
    /// PEM certificates to trust beside the built-in public roots.
    pub ca_pem: tickwire_text,
    /// How long a request may take. The default is 15,000.
    pub request_timeout_ms: u32,
    /// How long a removal waits for the add of a zone crossing. The default is 100, and a negative number is no wait.
    pub crossing_wait_ms: i32,
    /// How often a lost connection is tried before giving up. The default is 25, and a negative number is never.
    pub reconnect_attempts: i32,
    /// The largest message or reply to accept. The default is 16 MiB.
    pub max_message_bytes: u32,
    /// How many bytes of messages may wait for a poll before more are dropped. The default is 32 MiB.
    pub max_queued_bytes: u32,
    /// Does the I/O inside your calls, with no thread. You must then poll at least every few seconds.
    pub no_thread: bool,
    /// Gives one `TICKWIRE_EVENT_ENTITY_UPDATED` for all the entities that a poll updated, which is quicker for a game that
    /// reads columns or the batch's `changes`. Its `id` is 0, and its `fields` are the changes whose `number` is NaN.
    pub group_updates: bool,
    /// Records the session, without its secrets, in a new file at this path. A file that exists is refused.
    pub record_path: tickwire_text,
    /// Plays this recording at its own pace, with its own settings, in place of a server. `url` may be empty. Requests,
    /// waits, input, tokens and switches then give `TICKWIRE_ERROR_INVALID_STATE`: the recorded ones are played.
    pub replay_path: tickwire_text,
}

unsafe impl Zeroable for tickwire_asobi_config {}

impl tickwire_asobi_config {
    unsafe fn convert(&self) -> Result<AsobiConfig> {
        let (settings, net) = (Settings::default(), NetConfig::default());
        let given = |setting: i64| (setting != 0).then_some(setting.max(0) as u32);
        let bytes = |setting: u32, default| given(setting.into()).map_or(default, |bytes| bytes as usize);
        let settings = Settings {
            binary_wire: self.binary_wire,
            datagram: self.datagram,
            udp_input: self.udp_input,
            raw_ticks: self.raw_ticks,
            request_timeout: millis_or(self.request_timeout_ms, settings.request_timeout),
            crossing_wait: millis_or(self.crossing_wait_ms, settings.crossing_wait),
            reconnect_attempts: given(self.reconnect_attempts.into()).unwrap_or(settings.reconnect_attempts),
            max_queued_bytes: bytes(self.max_queued_bytes, settings.max_queued_bytes),
        };
        let ca_pem = unsafe { self.ca_pem.bytes("config.ca_pem") }?.to_vec();
        let net = NetConfig { ca_pem, max_message_bytes: bytes(self.max_message_bytes, net.max_message_bytes), ..net };
        Ok(AsobiConfig {
            url: unsafe { self.url.str("config.url") }?.to_owned(),
            settings,
            net,
            no_thread: self.no_thread,
            group_updates: self.group_updates,
            record_path: unsafe { self.record_path.str("config.record_path") }?.to_owned(),
            replay_path: unsafe { self.replay_path.str("config.replay_path") }?.to_owned(),
        })
    }
}

/// Makes a client, which contacts nobody until it is asked to. On failure `*client` is NULL, and the cause is written to
/// `error`, which may be NULL, as a NUL-terminated text of at most `error_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_create(
    config: *const tickwire_asobi_config,
    client: *mut *mut tickwire_asobi,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let make = || {
        let client = AsobiClient::new(unsafe { read_sized(config, "config")?.convert() }?)?;
        let (arena, waited, events, field_names, argument) = Default::default();
        Ok(AsobiState { client, arena, waited, events, field_names, argument })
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
        let AsobiState { client, arena, waited, events, field_names, .. } = state;
        arena.reset();
        waited.clear();
        let batch = client.poll()?;
        let new_names = &batch.view.names().all()[field_names.len()..];
        field_names.extend(new_names.iter().map(|name| tickwire_text::from(name.as_ref())));
        events.clear();
        events.extend(batch.events.iter().map(|event| asobi_events::convert(event, batch, arena)));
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

/// Runs a call that starts a request, and gives the request's id if there is somewhere to put it.
unsafe fn start(
    client: *mut tickwire_asobi,
    request: *mut u32,
    act: impl FnOnce(&mut AsobiState) -> Result<RequestId>,
) -> i32 {
    let request = unsafe { optional_out(request) };
    unsafe { guard(client, |state| act(state).map(|id| request.into_iter().for_each(|request| *request = id.0))) }
}

/// Starts a REST or socket operation, such as "world.join", with an object of `arguments`, or NULL for none. Unless it
/// is refused here, it ends in exactly one `TICKWIRE_EVENT_RESULT` with the id in `*request`; `request` may be NULL.
/// It may follow a sign-in or a connect that is still under way, and then waits for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_call(
    client: *mut tickwire_asobi,
    operation: *const c_char,
    operation_len: usize,
    arguments: *const tickwire_payload,
    request: *mut u32,
) -> i32 {
    unsafe {
        start(client, request, |state| {
            let operation = text(operation, operation_len, "operation")?;
            state.client.call(operation, json_argument(arguments, &mut state.argument)?)
        })
    }
}

/// One named argument of `tickwire_asobi_call_text`.
#[repr(C)]
pub struct tickwire_text_argument {
    /// Its name, such as "username".
    pub name: tickwire_text,
    /// Its value, which needs no escaping.
    pub value: tickwire_text,
}

/// `tickwire_asobi_call`, with arguments that are all text. Use it for anything that a player typed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_call_text(
    client: *mut tickwire_asobi,
    operation: *const c_char,
    operation_len: usize,
    arguments: *const tickwire_text_argument,
    argument_count: usize,
    request: *mut u32,
) -> i32 {
    let pair = |argument: &tickwire_text_argument| unsafe {
        let name = argument.name.str("an argument's name")?;
        Ok((name, argument.value.str(name)?))
    };
    unsafe {
        start(client, request, |state| {
            let arguments =
                array(arguments, argument_count, "arguments")?.iter().map(pair).collect::<Result<Vec<_>>>()?;
            state.client.call_text(text(operation, operation_len, "operation")?, &arguments)
        })
    }
}

/// Opens the WebSocket session, and keeps it open. The request ends when the server has accepted the token, or with
/// the first failure; `request` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_connect(client: *mut tickwire_asobi, request: *mut u32) -> i32 {
    unsafe { start(client, request, |state| state.client.connect()) }
}

/// Closes the session, if there is one, and empties the view at the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_disconnect(client: *mut tickwire_asobi) -> i32 {
    unsafe { guard(client, |state| state.client.disconnect()) }
}

/// Blocks until a request has ended, and lends its result until the next poll, which does not repeat it. The current
/// batch and view stay as they are, so this is safe while you go through events. If `timeout_ms`, where it is not 0,
/// passes first, the call gives `TICKWIRE_ERROR_TIMEOUT` and the request goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_wait(
    client: *mut tickwire_asobi,
    request: u32,
    timeout_ms: u32,
    result: *mut *const tickwire_event,
) -> i32 {
    let limit = if timeout_ms == 0 { Duration::MAX } else { Duration::from_millis(timeout_ms.into()) };
    let result = unsafe { out(result, "result") };
    let wait = |state: &mut AsobiState| {
        let result = result?;
        let reply = state.client.wait(RequestId(request), limit)?;
        *result = state.arena.alloc(asobi_events::result(&reply, &state.arena));
        state.waited.push(reply);
        Ok(())
    };
    unsafe { guard(client, wait) }
}

/// Sends one world input, an object, now. Past the server's rate it gives `TICKWIRE_ERROR_RATE_LIMITED`, since a queued
/// input would be lag. A negative `seq` takes the next number; a `seq` of your own must keep rising, across worlds
/// too, to be acknowledged. `sent_seq` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_send_world_input(
    client: *mut tickwire_asobi,
    input: *const tickwire_payload,
    seq: i64,
    sent_seq: *mut u64,
) -> i32 {
    let sent_seq = unsafe { optional_out(sent_seq) };
    let send = |state: &mut AsobiState| {
        let input = unsafe { json_argument(input, &mut state.argument) }?;
        let seq = state.client.send_input(InputKind::World(seq.try_into().ok()), input)?;
        sent_seq.into_iter().for_each(|sent| *sent = seq);
        Ok(())
    };
    unsafe { guard(client, send) }
}

/// Sends one match input, an object, now, or refuses it as `tickwire_asobi_send_world_input` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_send_match_input(
    client: *mut tickwire_asobi,
    input: *const tickwire_payload,
) -> i32 {
    unsafe {
        guard(client, |state| {
            state.client.send_input(InputKind::Match, json_argument(input, &mut state.argument)?).map(drop)
        })
    }
}

/// Turns one `tickwire_switch` on or off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set(client: *mut tickwire_asobi, setting: u32, on: bool) -> i32 {
    let switch = Switch::numbered(setting.into());
    let unknown = || Error::argument(format!("{setting} is not a tickwire_switch"));
    unsafe { guard(client, |state| state.client.set(switch.ok_or_else(unknown)?, on)) }
}

/// A player's credentials, lent when you read them and borrowed when you set them. Any part may be empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_tokens {
    /// Authenticates requests, for an hour.
    pub access: tickwire_text,
    /// Gets a new pair, once.
    pub refresh: tickwire_text,
    /// Whose they are.
    pub player_id: tickwire_text,
}

unsafe impl Zeroable for tickwire_tokens {}

/// Lends the tokens, as of the last poll, wait or `tickwire_asobi_set_tokens`, until the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_tokens(client: *mut tickwire_asobi, tokens: *mut tickwire_tokens) -> i32 {
    let target = unsafe { out(tokens, "tokens") };
    let read = |state: &mut AsobiState| {
        let (own, lend) = (&state.client.batch().tokens, |text: &str| (&*state.arena.alloc_str(text)).into());
        *target? =
            tickwire_tokens { access: lend(&own.access), refresh: lend(&own.refresh), player_id: lend(&own.player_id) };
        Ok(())
    };
    unsafe { guard(client, read) }
}

/// Takes on tokens that the game saved. A refresh token alone is enough, and empty ones sign out locally.
/// Tokens that share neither the player's id nor a token with the client's are another player's, and close the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set_tokens(client: *mut tickwire_asobi, tokens: *const tickwire_tokens) -> i32 {
    unsafe {
        guard(client, |state| {
            let tokens = &array(tokens, 1, "tokens")?[0];
            let (access, refresh) = (tokens.access.str("tokens.access")?, tokens.refresh.str("tokens.refresh")?);
            state.client.set_tokens(Tokens::new(access, refresh, tokens.player_id.str("tokens.player_id")?)?)
        })
    }
}

/// What "auth.guest" takes, as NUL-terminated texts. Save both: they are the only way back into the guest's account.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_device {
    /// The argument `device_id`.
    pub id: [c_char; 25],
    /// The argument `device_secret`.
    pub secret: [c_char; 45],
}

unsafe impl Zeroable for tickwire_device {}

/// Fills in a new guest's credentials from the system's random source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_generate_device(device: *mut tickwire_device) -> i32 {
    let generate = || {
        let (device, made) = (unsafe { out(device, "device") }?, DeviceCredentials::generate()?);
        for (target, text) in [(&mut device.id[..], &made.device_id), (&mut device.secret[..], &made.device_secret)] {
            target.iter_mut().zip(text.bytes()).for_each(|(target, byte)| *target = byte as c_char);
        }
        Ok(())
    };
    unsafe { guard::report(std::ptr::null_mut(), 0, generate) }
}

/// A client's state.
#[repr(C)]
pub struct tickwire_asobi_status {
    /// `sizeof(tickwire_asobi_status)`, which the caller sets.
    pub size: u32,
    /// The WebSocket session.
    pub connection: ConnectionState,
    /// The datagram plane.
    pub plane: PlaneState,
    /// Why the plane is off or degraded.
    pub plane_reason: PlaneReason,
    /// The plane's state as a word. The text is static.
    pub plane_name: tickwire_text,
    /// The reason as a sentence, with what to change. The text is static.
    pub plane_explanation: tickwire_text,
    /// Whether the server granted the binary wire.
    pub binary_wire: bool,
    /// Whether the player is in a world.
    pub in_world: bool,
    /// Whether the player is in a match.
    pub in_match: bool,
    /// Whether world input goes by UDP.
    pub udp_input: bool,
    /// Whether the client plays a recording, and so takes no requests.
    pub replaying: bool,
}

/// Fills in the client's state as of the last poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_get_status(
    client: *mut tickwire_asobi,
    status: *mut tickwire_asobi_status,
) -> i32 {
    let read = |state: &mut AsobiState| {
        let own = state.client.batch().status;
        let filled = tickwire_asobi_status {
            size: 0,
            connection: own.connection,
            plane: own.plane,
            plane_reason: own.plane_reason,
            plane_name: own.plane.name().into(),
            plane_explanation: own.plane_reason.describe().into(),
            binary_wire: own.binary_wire,
            in_world: own.in_world,
            in_match: own.in_match,
            udp_input: own.udp_input,
            replaying: own.replaying,
        };
        unsafe { write_sized(status, &filled, "status") }
    };
    unsafe { guard(client, read) }
}
