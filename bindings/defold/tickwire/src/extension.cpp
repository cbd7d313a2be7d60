// All that touches the engine: the extension's life, the pump, and running a callback as the script that gave it.

#include <dmsdk/dlib/crypt.h>
#include <dmsdk/sdk.h>

#ifdef DM_PLATFORM_HTML5

// The library has no web build. The game still links, and the Lua modules raise an error that says so.
static dmExtension::Result Initialize(dmExtension::Params *) { return dmExtension::RESULT_OK; }

DM_DECLARE_EXTENSION(TickwireExtension, "TickwireExtension", 0, 0, Initialize, 0, 0, 0)

#else

#include "binding.h"

using namespace tickwire_lua;

static int pump = LUA_NOREF;

// set_pump(function): has it called at the start of each frame.
static int SetPump(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    luaL_unref(L, LUA_REGISTRYINDEX, pump);
    pump = luaL_ref(L, LUA_REGISTRYINDEX);
    return 0;
}

// script(): the instance of the script that is running, or nil.
static int Script(lua_State *L) {
    dmScript::GetInstance(L);
    return 1;
}

// call_as(script, function?, ...): calls it with that script running, unless the script is gone, and tells which.
static int CallAs(lua_State *L) {
    enum { OUTER = 1, SCRIPT, FUNCTION };
    luaL_checkany(L, 1);
    dmScript::GetInstance(L);
    lua_insert(L, OUTER);
    lua_pushvalue(L, SCRIPT);
    dmScript::SetInstance(L);
    bool is_alive = lua_isnil(L, SCRIPT) || dmScript::IsInstanceValid(L);
    bool has_failed = is_alive && lua_gettop(L) >= FUNCTION && lua_pcall(L, lua_gettop(L) - FUNCTION, 0, 0) != 0;
    lua_pushvalue(L, OUTER);
    dmScript::SetInstance(L);
    if (has_failed) return lua_error(L);
    lua_pushboolean(L, is_alive);
    return 1;
}

// base64(bytes), for a guest's credentials.
static int Base64(lua_State *L) {
    tickwire_text bytes = CheckText(L, 1);
    uint8_t text[64] = {};
    uint32_t room = sizeof text;
    luaL_argcheck(L, bytes.len <= 32, 1, "too long");
    dmCrypt::Base64Encode(reinterpret_cast<const uint8_t *>(bytes.ptr), static_cast<uint32_t>(bytes.len), text, &room);
    lua_pushstring(L, reinterpret_cast<const char *>(text));
    return 1;
}

static dmExtension::Result Initialize(dmExtension::Params *params) {
    static const luaL_Reg functions[] = {
        {"set_pump", SetPump}, {"script", Script}, {"call_as", CallAs}, {"base64", Base64}, {},
    };
    lua_State *L = params->m_L;
    luaL_register(L, "tickwire", functions);
    PushText(L, tickwire_version());
    lua_setfield(L, -2, "version");
    OpenValues(L);
    OpenJson(L);
    OpenAsobi(L);
    OpenProfiles(L);
    OpenFreelay(L);
    lua_pop(L, 1);
    return dmExtension::RESULT_OK;
}

static dmExtension::Result Update(dmExtension::Params *params) {
    if (pump != LUA_NOREF) {
        lua_rawgeti(params->m_L, LUA_REGISTRYINDEX, pump);
        dmScript::PCall(params->m_L, 0, 0);
    }
    return dmExtension::RESULT_OK;
}

// The engine closes the Lua state next, which destroys every client and so signs it off.
static dmExtension::Result Finalize(dmExtension::Params *) {
    pump = LUA_NOREF;
    FreeWriter();
    return dmExtension::RESULT_OK;
}

DM_DECLARE_EXTENSION(TickwireExtension, "TickwireExtension", 0, 0, Initialize, Update, 0, Finalize)

#endif
