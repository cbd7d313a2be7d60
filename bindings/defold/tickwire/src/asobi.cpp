// A `tickwire_asobi`: requests, input and tokens.

#ifndef DM_PLATFORM_HTML5

#include "client.h"

namespace tickwire_lua {

static const char CLASS[] = "tickwire.asobi";
static constexpr Api<tickwire_asobi> API = {
    "asobi: ",
    tickwire_asobi_destroy,
    tickwire_asobi_last_error,
    tickwire_asobi_poll,
    tickwire_asobi_set_log_level,
    tickwire_asobi_simulate_link,
};
typedef Client<tickwire_asobi, API> Own;

void CheckAsobi(lua_State *L, int32_t code) { Own::Check(L, code); }

// Pushes the failure that a call's error code stands for.
static void PushRefusal(lua_State *L, int32_t code, tickwire_text message) {
    tickwire_failure failure = tickwire_failure();
    failure.error = static_cast<tickwire_error>(code), failure.message = message;
    PushFailure(L, &failure, KEEP_NULLS);
}

static int Create(lua_State *L) {
    tickwire_asobi_config config = ToSettings<tickwire_asobi_config>(L, 2);
    config.url = CheckText(L, 1);
    bool keeps_nulls = false;
    Settings{L, 2}.Member("keep_nulls", keeps_nulls);
    Handle *handle = NewHandle(L, CLASS);
    tickwire_asobi *client;
    Cause cause;
    if (int32_t code = tickwire_asobi_create(&config, &client, cause.message, sizeof cause.message)) {
        lua_pushnil(L);
        PushRefusal(L, code, cause.Text());
        return 2;
    }
    tickwire_asobi_group_updates(client, true);
    handle->object = client, handle->nulls = keeps_nulls ? KEEP_NULLS : DROP_NULLS;
    return 1;
}

static int GenerateDevice(lua_State *L) {
    tickwire_device device;
    if (tickwire_asobi_generate_device(&device)) return luaL_error(L, "asobi: the system gave no random bytes");
    lua_pushstring(L, device.id);
    lua_pushstring(L, device.secret);
    return 2;
}

static int Started(lua_State *L, int32_t code, uint32_t request) {
    code == TICKWIRE_OK ? lua_pushnumber(L, request) : lua_pushnil(L);
    code == TICKWIRE_OK ? lua_pushnil(L) : PushRefusal(L, code, tickwire_asobi_last_error(Own::Of(L)));
    return 2;
}

static int Call(lua_State *L) {
    tickwire_text name = CheckText(L, 2);
    uint32_t request;
    int32_t code = tickwire_asobi_call(Own::Of(L), name.ptr, name.len, ToPayload(L, 3, JSON), &request);
    return Started(L, code, request);
}

static int Connect(lua_State *L) {
    uint32_t request;
    int32_t code = tickwire_asobi_connect(Own::Of(L), &request);
    return Started(L, code, request);
}

static int Disconnect(lua_State *L) {
    tickwire_asobi_disconnect(Own::Of(L));
    return 0;
}

static int Wait(lua_State *L) {
    const tickwire_event *result;
    if (int32_t code = tickwire_asobi_wait(Own::Of(L), CheckId(L, 2), 0, &result)) {
        PushRefusal(L, code, tickwire_asobi_last_error(Own::Of(L)));
        return 1;
    }
    PushFailure(L, result->failure, Self(L)->nulls);
    PushPayload(L, result->payload, Self(L)->nulls);
    return 2;
}

// It has a message only if the input itself is at fault.
static int RefusedInput(lua_State *L, int32_t code) {
    if (code != TICKWIRE_ERROR_RATE_LIMITED && code != TICKWIRE_ERROR_INVALID_STATE) {
        return Refusal(L, code, tickwire_asobi_last_error(Own::Of(L)));
    }
    lua_pushnil(L);
    PushEnum(L, "error", static_cast<uint32_t>(code));
    return 2;
}

static int SendWorldInput(lua_State *L) {
    double seq = luaL_optnumber(L, 3, -1);
    luaL_argcheck(L, fabs(seq) <= 9007199254740992.0, 3, "seq is out of range");
    uint64_t sent;
    int32_t code = tickwire_asobi_send_world_input(Own::Of(L), ToPayload(L, 2, JSON), static_cast<int64_t>(seq), &sent);
    if (code != TICKWIRE_OK) return RefusedInput(L, code);
    lua_pushnumber(L, static_cast<lua_Number>(sent));
    return 1;
}

static int SendMatchInput(lua_State *L) {
    if (int32_t code = tickwire_asobi_send_match_input(Own::Of(L), ToPayload(L, 2, JSON))) return RefusedInput(L, code);
    lua_pushboolean(L, true);
    return 1;
}

static int Set(lua_State *L) {
    tickwire_asobi_set(Own::Of(L), CheckId(L, 2), lua_toboolean(L, 3) != 0);
    return 0;
}

static int Tokens(lua_State *L) {
    tickwire_tokens tokens;
    Own::Check(L, tickwire_asobi_tokens(Own::Of(L), &tokens));
    PushTextOrNil(L, tokens.access);
    PushTextOrNil(L, tokens.refresh);
    PushTextOrNil(L, tokens.player_id);
    return 3;
}

static int SetTokens(lua_State *L) {
    tickwire_text texts[3] = {};
    for (int index = 2; index <= 4; index++) {
        if (lua_type(L, index) == LUA_TSTRING) {
            texts[index - 2] = CheckText(L, index);
        } else if (lua_toboolean(L, index)) {
            const Cause cause = {"the client's tokens and player_id must be strings"};
            PushRefusal(L, TICKWIRE_ERROR_INVALID_ARGUMENT, cause.Text());
            return 1;
        }
    }
    tickwire_tokens tokens = {texts[0], texts[1], texts[2]};
    int32_t code = tickwire_asobi_set_tokens(Own::Of(L), &tokens);
    code == TICKWIRE_OK ? lua_pushnil(L) : PushRefusal(L, code, tickwire_asobi_last_error(Own::Of(L)));
    return 1;
}

static int Read(lua_State *L) {
    static const char *const NAMES[] = {"status", "stats", "clock", NULL};
    switch (luaL_checkoption(L, 2, NULL, NAMES)) {
    case 0: return Own::Read(L, tickwire_asobi_get_status, Sized<tickwire_asobi_status>());
    case 1: return Own::Read(L, tickwire_asobi_get_stats, Sized<tickwire_stats>());
    default: return Own::Read(L, tickwire_asobi_get_clock, tickwire_clock());
    }
}

void OpenAsobi(lua_State *L) {
    static const luaL_Reg functions[] = {{"create", Create}, {"generate_device", GenerateDevice}, {}};
    static const luaL_Reg methods[] = {
        {"call", Call},
        {"connect", Connect},
        {"disconnect", Disconnect},
        {"wait", Wait},
        {"send_world_input", SendWorldInput},
        {"send_match_input", SendMatchInput},
        {"set", Set},
        {"tokens", Tokens},
        {"set_tokens", SetTokens},
        {"read", Read},
        {},
    };
    const luaL_Reg *const lists[] = {Own::Methods(), BATCH_METHODS, ENTITY_METHODS, methods, NULL};
    DefineClass(L, CLASS, lists);
    luaL_register(L, NULL, functions);
}

} // namespace tickwire_lua

#endif
