//! Every REST route and socket message that a player can use, one row each.

use http::Method;

/// How an operation travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// A route under `/api/v1`. Each `{name}` in the path takes an argument. The others go in the query of a GET or
    /// a DELETE, and in the body otherwise.
    Rest(&'static Method, &'static str),
    /// The method and path that the arguments give.
    RawRest,
    /// A socket message of the operation's name. The server answers it.
    Socket,
    /// A socket message that the server does not answer. Its result says that it was written to the socket.
    SocketSend,
}

/// What an operation means to the session, beyond its request and reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// Needs no token, and its reply has a pair.
    SignIn,
    /// Its reply has a new pair for the same player.
    Upgrade,
    Refresh,
    Logout,
    Erase,
    /// Its reply wraps a `result`.
    Rpc,
    /// Its arguments give the message's type and payload.
    Raw,
}

/// One row of [`OPERATIONS`].
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// The name that it is called by.
    pub name: &'static str,
    /// How it travels.
    pub carrier: Carrier,
    params: &'static str,
    pub(super) role: Role,
}

impl Operation {
    /// The row with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name == name)
    }

    /// The arguments that the server knows, each with whether it is required. Others are passed on as they are.
    pub fn params(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        self.params.split_whitespace().map(|param| (param.trim_end_matches('?'), !param.ends_with('?')))
    }

    const fn with(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

const fn row(name: &'static str, carrier: Carrier, params: &'static str) -> Operation {
    Operation { name, carrier, params, role: Role::Plain }
}

const fn rest(name: &'static str, method: &'static Method, path: &'static str, params: &'static str) -> Operation {
    row(name, Carrier::Rest(method, path), params)
}

const fn socket(name: &'static str, params: &'static str) -> Operation {
    row(name, Carrier::Socket, params)
}

const GET: &Method = &Method::GET;
const POST: &Method = &Method::POST;
const PUT: &Method = &Method::PUT;
const DELETE: &Method = &Method::DELETE;

/// Every operation. World and match input have calls of their own, because they are never queued.
pub static OPERATIONS: &[Operation] = &[
    rest("auth.register", POST, "/auth/register", "username password display_name?").with(Role::SignIn),
    rest("auth.login", POST, "/auth/login", "username password").with(Role::SignIn),
    rest("auth.guest", POST, "/auth/guest", "device_id device_secret").with(Role::SignIn),
    rest("auth.oauth", POST, "/auth/oauth", "provider token").with(Role::SignIn),
    rest("auth.upgrade_guest", POST, "/auth/guest/upgrade", "username password").with(Role::Upgrade),
    rest("auth.link_provider", POST, "/auth/link", "provider token"),
    rest("auth.unlink_provider", DELETE, "/auth/unlink", "provider"),
    rest("auth.refresh", POST, "/auth/refresh", "").with(Role::Refresh),
    rest("auth.logout", POST, "/auth/logout", "").with(Role::Logout),
    rest("players.get", GET, "/players/{player_id}", "player_id"),
    rest("players.update", PUT, "/players/{player_id}", "player_id display_name? avatar_url? metadata?"),
    rest("players.erase_self", POST, "/players/me/erase", "password?").with(Role::Erase),
    rest("worlds.list", GET, "/worlds", "mode? has_capacity?"),
    rest("worlds.get", GET, "/worlds/{world_id}", "world_id"),
    rest("worlds.create", POST, "/worlds", "mode"),
    rest("matches.list", GET, "/matches", "mode? status? limit?"),
    rest("matches.list_live", GET, "/matches/live", "mode? has_capacity? joinable?"),
    rest("matches.get", GET, "/matches/{match_id}", "match_id"),
    rest("tickets.create", POST, "/matchmaker", "mode? properties?"),
    rest("tickets.get", GET, "/matchmaker/{ticket_id}", "ticket_id"),
    rest("tickets.cancel", DELETE, "/matchmaker/{ticket_id}", "ticket_id"),
    rest("leaderboards.get_top", GET, "/leaderboards/{board_id}", "board_id limit?"),
    rest("leaderboards.get_around", GET, "/leaderboards/{board_id}/around/{player_id}", "board_id player_id range?"),
    rest("leaderboards.submit_score", POST, "/leaderboards/{board_id}", "board_id score sub_score?"),
    rest("economy.get_wallets", GET, "/wallets", ""),
    rest("economy.get_history", GET, "/wallets/{currency}/history", "currency limit?"),
    rest("economy.get_store", GET, "/store", "currency?"),
    rest("economy.purchase", POST, "/store/purchase", "listing_id"),
    rest("inventory.list", GET, "/inventory", "limit?"),
    rest("inventory.consume", POST, "/inventory/consume", "item_id quantity"),
    rest("iap.verify_apple", POST, "/iap/apple", "signed_transaction"),
    rest("iap.verify_google", POST, "/iap/google", "product_id purchase_token"),
    rest("friends.list", GET, "/friends", "status? limit?"),
    rest("friends.add", POST, "/friends", "friend_id"),
    rest("friends.update", PUT, "/friends/{friend_id}", "friend_id status"),
    rest("friends.remove", DELETE, "/friends/{friend_id}", "friend_id"),
    rest("groups.create", POST, "/groups", "name description? max_members? open?"),
    rest("groups.get", GET, "/groups/{group_id}", "group_id"),
    rest("groups.update", PUT, "/groups/{group_id}", "group_id name? description? max_members? open?"),
    rest("groups.join", POST, "/groups/{group_id}/join", "group_id"),
    rest("groups.leave", POST, "/groups/{group_id}/leave", "group_id"),
    rest("groups.list_members", GET, "/groups/{group_id}/members", "group_id"),
    rest("groups.set_role", PUT, "/groups/{group_id}/members/{player_id}/role", "group_id player_id role"),
    rest("groups.remove_member", DELETE, "/groups/{group_id}/members/{player_id}", "group_id player_id"),
    rest("chat.history", GET, "/chat/{channel_id}/history", "channel_id limit?"),
    rest("dm.post", POST, "/dm", "recipient_id content"),
    rest("dm.history", GET, "/dm/{player_id}/history", "player_id limit?"),
    rest("votes.list_for_match", GET, "/matches/{match_id}/votes", "match_id"),
    rest("votes.get", GET, "/votes/{vote_id}", "vote_id"),
    rest("tournaments.list", GET, "/tournaments", "status? limit?"),
    rest("tournaments.get", GET, "/tournaments/{tournament_id}", "tournament_id"),
    rest("tournaments.join", POST, "/tournaments/{tournament_id}/join", "tournament_id"),
    rest("notifications.list", GET, "/notifications", "read? limit?"),
    rest("notifications.mark_read", PUT, "/notifications/{notification_id}/read", "notification_id"),
    rest("notifications.delete", DELETE, "/notifications/{notification_id}", "notification_id"),
    rest("saves.list", GET, "/saves", ""),
    rest("saves.get", GET, "/saves/{slot}", "slot"),
    rest("saves.put", PUT, "/saves/{slot}", "slot data version?"),
    rest("storage.list", GET, "/storage/{collection}", "collection limit?"),
    rest("storage.get", GET, "/storage/{collection}/{key}", "collection key"),
    rest("storage.put", PUT, "/storage/{collection}/{key}", "collection key value read_perm? write_perm?"),
    rest("storage.delete", DELETE, "/storage/{collection}/{key}", "collection key"),
    rest("rpc.post", POST, "/rpc/{method}", "method params?").with(Role::Rpc),
    row("http.request", Carrier::RawRest, "method path query? body?").with(Role::Raw),
    socket("session.heartbeat", ""),
    socket("rpc.call", "method params?").with(Role::Rpc),
    socket("match.list", "mode? has_capacity? joinable?"),
    socket("match.find_or_create", "mode ctx?"),
    socket("match.join", "match_id ctx?"),
    socket("match.leave", ""),
    socket("matchmaker.add", "mode? properties?"),
    socket("matchmaker.remove", "ticket_id"),
    socket("chat.join", "channel_id"),
    row("chat.send", Carrier::SocketSend, "channel_id content"),
    socket("chat.leave", "channel_id"),
    socket("dm.send", "recipient_id content"),
    socket("presence.update", "status?"),
    socket("vote.cast", "vote_id option_id"),
    socket("vote.veto", "vote_id"),
    socket("world.list", "mode? has_capacity?"),
    socket("world.create", "mode"),
    socket("world.find_or_create", "mode"),
    socket("world.join", "world_id ctx?"),
    socket("world.leave", ""),
    socket("socket.request", "type payload?").with(Role::Raw),
    row("socket.send", Carrier::SocketSend, "type payload?").with(Role::Raw),
];
