// A `tickwire_freelay`.

#ifndef DM_PLATFORM_HTML5

#include "client.h"

namespace tickwire_lua {

static const char CLASS[] = "tickwire.freelay";
static constexpr Api<tickwire_freelay> API = {
    "freelay: ",
    tickwire_freelay_destroy,
    tickwire_freelay_last_error,
    tickwire_freelay_poll,
    tickwire_freelay_set_log_level,
    tickwire_freelay_simulate_link,
};
typedef Client<tickwire_freelay, API> Own;

// The strings of the list on top of the stack, in a userdata that is pushed to own the array.
static const tickwire_text *ToUrls(lua_State *L, size_t *count) {
    *count = lua_objlen(L, -1);
    tickwire_text *urls = static_cast<tickwire_text *>(lua_newuserdata(L, *count * sizeof(tickwire_text)));
    for (size_t index = 0; index < *count; index++) {
        lua_rawgeti(L, -2, static_cast<int>(index + 1));
        if (lua_type(L, -1) != LUA_TSTRING) Settings{L, 1}.Refuse("broker_urls");
        urls[index] = CheckText(L, -1);
        lua_pop(L, 1);
    }
    return urls;
}

static int Create(lua_State *L) {
    tickwire_freelay_config config = ToSettings<tickwire_freelay_config>(L, 1);
    const Settings given = {L, 1};
    if (given.Push("broker_urls", LUA_TTABLE)) config.broker_urls = ToUrls(L, &config.broker_url_count);
    if (given.Push("ice_servers", LUA_TTABLE)) {
        config.ice_servers = ToList<tickwire_ice_server>(L, &config.ice_server_count);
    }
    if (given.Push("profile", LUA_TUSERDATA)) config.profile = CheckProfile(L, -1);
    Handle *handle = NewHandle(L, CLASS);
    tickwire_freelay *client;
    Cause cause;
    int32_t code = tickwire_freelay_create(&config, &client, cause.message, sizeof cause.message);
    handle->object = client, handle->raw_payloads = config.raw_payloads;
    return code == TICKWIRE_OK ? 1 : Refusal(L, code, cause.Text());
}

// Gives the value on top of the stack, or the refusal.
static int Outcome(lua_State *L, int32_t code) {
    return code == TICKWIRE_OK ? 1 : Refusal(L, code, tickwire_freelay_last_error(Own::Of(L)));
}

static int Done(lua_State *L, int32_t code) {
    lua_pushboolean(L, true);
    return Outcome(L, code);
}

template <int32_t (*call)(tickwire_freelay *)> static int OnClient(lua_State *L) {
    Own::Check(L, call(Own::Of(L)));
    return 0;
}

template <int32_t (*call)(tickwire_freelay *, uint32_t)> static int OnRoute(lua_State *L) {
    return Done(L, call(Own::Of(L), CheckId(L, 2)));
}

template <int32_t (*call)(tickwire_freelay *, const char *, size_t, uint32_t *)> static int IdByText(lua_State *L) {
    tickwire_text text = CheckText(L, 2);
    uint32_t id;
    int32_t code = call(Own::Of(L), text.ptr, text.len, &id);
    lua_pushnumber(L, id);
    return Outcome(L, code);
}

// The third argument.
static tickwire_payload Message(lua_State *L) {
    if (!Self(L)->raw_payloads || lua_type(L, 3) != LUA_TSTRING) return *ToPayload(L, 3, VARIANT);
    tickwire_payload payload = tickwire_payload();
    payload.raw = CheckText(L, 3);
    return payload;
}

static int Send(lua_State *L) {
    tickwire_payload payload = Message(L);
    return Done(L, tickwire_freelay_send(Own::Of(L), CheckId(L, 2), &payload, lua_toboolean(L, 4) != 0));
}

static int SendRelay(lua_State *L) {
    tickwire_payload payload = Message(L);
    return Done(L, tickwire_freelay_send_relay(Own::Of(L), CheckId(L, 2), &payload));
}

static int SetRtcEnabled(lua_State *L) {
    return Done(L, tickwire_freelay_set_rtc_enabled(Own::Of(L), CheckId(L, 2), lua_toboolean(L, 3) != 0));
}

static int SetRtcIceServers(lua_State *L) {
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_settop(L, 3);
    size_t count;
    const tickwire_ice_server *servers = ToList<tickwire_ice_server>(L, &count);
    return Done(L, tickwire_freelay_set_rtc_ice_servers(Own::Of(L), CheckId(L, 2), servers, count));
}

static int MutePeer(lua_State *L) {
    tickwire_text peer = CheckText(L, 2);
    return Done(L, tickwire_freelay_mute_peer(Own::Of(L), peer.ptr, peer.len, lua_toboolean(L, 3) != 0));
}

static int IsMuted(lua_State *L) {
    tickwire_text peer = CheckText(L, 2);
    bool is_muted = false;
    tickwire_freelay_peer_info(Own::Of(L), peer.ptr, peer.len, &is_muted, NULL);
    lua_pushboolean(L, is_muted);
    return 1;
}

static int PeerOf(lua_State *L) {
    tickwire_connection_info info = Sized<tickwire_connection_info>();
    Own::Check(L, tickwire_freelay_connection_info(Own::Of(L), CheckId(L, 2), &info));
    lua_pushstring(L, info.peer.peer_id);
    return 1;
}

static int Read(lua_State *L) {
    static const char *const NAMES[] = {"status", "stats", "connection", NULL};
    switch (luaL_checkoption(L, 2, NULL, NAMES)) {
    case 0: return Own::Read(L, tickwire_freelay_get_status, Sized<tickwire_freelay_status>());
    case 1: return Own::Read(L, tickwire_freelay_get_stats, Sized<tickwire_stats>());
    }
    tickwire_connection_info info = Sized<tickwire_connection_info>();
    return tickwire_freelay_connection_info(Own::Of(L), CheckId(L, 4), &info) == TICKWIRE_OK ? CopyOut(L, info) : 0;
}

void OpenFreelay(lua_State *L) {
    static const luaL_Reg functions[] = {{"create_freelay", Create}, {}};
    static const luaL_Reg methods[] = {
        {"open", OnClient<tickwire_freelay_open>},
        {"close", OnClient<tickwire_freelay_close>},
        {"leave", OnRoute<tickwire_freelay_leave>},
        {"accept", OnRoute<tickwire_freelay_accept>},
        {"reject", OnRoute<tickwire_freelay_reject>},
        {"close_connection", OnRoute<tickwire_freelay_close_connection>},
        {"upgrade_to_rtc", OnRoute<tickwire_freelay_upgrade_to_rtc>},
        {"join", IdByText<tickwire_freelay_join>},
        {"connect_peer", IdByText<tickwire_freelay_connect_peer>},
        {"get_connection", IdByText<tickwire_freelay_get_connection>},
        {"send", Send},
        {"send_relay", SendRelay},
        {"set_rtc_enabled", SetRtcEnabled},
        {"set_rtc_ice_servers", SetRtcIceServers},
        {"mute_peer", MutePeer},
        {"is_muted", IsMuted},
        {"peer_of", PeerOf},
        {"read", Read},
        {},
    };
    const luaL_Reg *const lists[] = {Own::Methods(), BATCH_METHODS, methods, NULL};
    DefineClass(L, CLASS, lists);
    luaL_register(L, NULL, functions);
}

} // namespace tickwire_lua

#endif
