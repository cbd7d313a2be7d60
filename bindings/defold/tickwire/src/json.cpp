// JSON through the library. The two functions share one `tickwire_json`, which their upvalue owns.

#ifndef DM_PLATFORM_HTML5

#include "binding.h"

namespace tickwire_lua {

static const char CLASS[] = "tickwire.json";

static tickwire_json *Codec(lua_State *L) {
    return static_cast<tickwire_json *>(static_cast<Handle *>(lua_touserdata(L, lua_upvalueindex(1)))->object);
}

static int Encode(lua_State *L) {
    tickwire_text text;
    if (tickwire_json_encode(Codec(L), ToPayload(L, 1, JSON), &text) != TICKWIRE_OK) {
        Raise(L, "tickwire: cannot encode: ", tickwire_json_last_error(Codec(L)));
    }
    PushText(L, text);
    return 1;
}

static int Decode(lua_State *L) {
    tickwire_text source = CheckText(L, 1);
    tickwire_payload value;
    bool is_read = tickwire_json_decode(Codec(L), source.ptr, source.len, &value) == TICKWIRE_OK;
    PushPayload(L, is_read ? &value : NULL, KEEP_NULLS);
    is_read ? lua_pushnil(L) : PushText(L, tickwire_json_last_error(Codec(L)));
    return 2;
}

static int Destroy(lua_State *L) {
    tickwire_json_destroy(static_cast<tickwire_json *>(Self(L)->object));
    *Self(L) = Handle();
    return 0;
}

void OpenJson(lua_State *L) {
    static const luaL_Reg methods[] = {{"__gc", Destroy}, {}};
    const luaL_Reg *const lists[] = {methods, NULL};
    DefineClass(L, CLASS, lists);
    Handle *handle = NewHandle(L, CLASS);
    tickwire_json *codec;
    tickwire_json_create(&codec);
    handle->object = codec;
    lua_pushvalue(L, -1);
    lua_pushcclosure(L, Encode, 1);
    lua_setfield(L, -3, "encode_json");
    lua_pushcclosure(L, Decode, 1);
    lua_setfield(L, -2, "decode_json");
}

} // namespace tickwire_lua

#endif
