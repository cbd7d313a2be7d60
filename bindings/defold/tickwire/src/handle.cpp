// What every kind of handle has: a userdata, failures, and the events of a batch.

#ifndef DM_PLATFORM_HTML5

#include "binding.h"

namespace tickwire_lua {

void DefineClass(lua_State *L, const char *name, const luaL_Reg *const *lists) {
    luaL_newmetatable(L, name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    for (; *lists; lists++) {
        for (const luaL_Reg *method = *lists; method->name; method++) {
            lua_pushvalue(L, -1);
            lua_pushcclosure(L, method->func, 1);
            lua_setfield(L, -2, method->name);
        }
    }
    lua_pop(L, 1);
}

Handle *NewHandle(lua_State *L, const char *name) {
    Handle *handle = static_cast<Handle *>(lua_newuserdata(L, sizeof(Handle)));
    *handle = Handle();
    luaL_getmetatable(L, name);
    lua_setmetatable(L, -2);
    lua_newtable(L);
    lua_setfenv(L, -2);
    return handle;
}

// Comparing with the upvalue is quicker than luaL_checkudata's look-up by name.
Handle *Self(lua_State *L) {
    Handle *handle = static_cast<Handle *>(lua_touserdata(L, 1));
    if (!handle || !lua_getmetatable(L, 1) || !lua_rawequal(L, -1, lua_upvalueindex(1))) luaL_typerror(L, 1, "handle");
    lua_pop(L, 1);
    return handle;
}

const tickwire_event &EventAt(lua_State *L, const Handle *handle) {
    size_t index = static_cast<size_t>(lua_tointeger(L, 2)) - 1;
    luaL_argcheck(L, index < handle->batch.event_count, 2, "no such event");
    return handle->batch.events[index];
}

void PushFailure(lua_State *L, const tickwire_failure *failure, Nulls nulls) {
    if (!failure) return lua_pushnil(L);
    lua_createtable(L, 0, 5);
    PushEnum(L, "error", static_cast<uint32_t>(failure->error));
    lua_setfield(L, -2, "class");
    lua_pushnumber(L, failure->status);
    lua_setfield(L, -2, "status");
    failure->code.ptr ? PushText(L, failure->code) : lua_getfield(L, -1, "class");
    lua_setfield(L, -2, "code");
    PushText(L, failure->message);
    lua_setfield(L, -2, "message");
    PushPayload(L, &failure->details, nulls);
    lua_setfield(L, -2, "details");
}

int Refusal(lua_State *L, int32_t code, tickwire_text message) {
    lua_pushnil(L);
    PushEnum(L, "error", static_cast<uint32_t>(code));
    PushText(L, message);
    return 3;
}

void Raise(lua_State *L, const char *prefix, tickwire_text message) {
    lua_pushstring(L, prefix);
    PushText(L, message);
    lua_concat(L, 2);
    lua_error(L);
}

static int Head(lua_State *L) {
    const tickwire_event &event = EventAt(L, Self(L));
    lua_pushnumber(L, event.kind);
    lua_pushnumber(L, event.id);
    return 2;
}

template <class T, T tickwire_event::*member> static int Number(lua_State *L) {
    lua_pushnumber(L, static_cast<lua_Number>(EventAt(L, Self(L)).*member));
    return 1;
}

static int Name(lua_State *L) {
    PushText(L, EventAt(L, Self(L)).name);
    return 1;
}

static int Text(lua_State *L) {
    PushTextOrNil(L, EventAt(L, Self(L)).text);
    return 1;
}

static int Payload(lua_State *L) {
    const Handle *handle = Self(L);
    PushPayload(L, EventAt(L, handle).payload, handle->nulls);
    return 1;
}

static int Raw(lua_State *L) {
    const tickwire_payload *payload = EventAt(L, Self(L)).payload;
    PushText(L, payload ? payload->raw : tickwire_text());
    return 1;
}

static int Member(lua_State *L) {
    const Handle *handle = Self(L);
    const tickwire_payload *payload = EventAt(L, handle).payload;
    tickwire_text key = CheckText(L, 3);
    const tickwire_node *node = tickwire_payload_get(payload, NULL, key.ptr, key.len);
    PushPayload(L, node ? payload : NULL, handle->nulls, node);
    return 1;
}

static int Failure(lua_State *L) {
    const Handle *handle = Self(L);
    PushFailure(L, EventAt(L, handle).failure, handle->nulls);
    return 1;
}

const luaL_Reg BATCH_METHODS[] = {
    {"head", Head},
    {"state", Number<uint32_t, &tickwire_event::state>},
    {"reason", Number<uint32_t, &tickwire_event::reason>},
    {"tick", Number<uint64_t, &tickwire_event::tick>},
    {"number", Number<uint64_t, &tickwire_event::number>},
    {"name", Name},
    {"text", Text},
    {"payload", Payload},
    {"raw", Raw},
    {"member", Member},
    {"failure", Failure},
    {},
};

} // namespace tickwire_lua

#endif
