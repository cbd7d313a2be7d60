// Stands in for the Defold engine: `host SCRIPT ARGUMENT...` runs a Lua file with the extension loaded.
//
// It has the few SDK functions that the extension calls, and a Lua table `engine` to run frames and scripts with. If
// the file returns "reboot", it is run again in a new Lua state, as after `sys.reboot`.

#include <dmsdk/dlib/crypt.h>
#include <dmsdk/sdk.h>
#include <stdio.h>

#include <chrono>
#include <thread>

extern "C" void luaL_openlibs(lua_State *L);

static struct {
    dmExtension::Result (*initialize)(dmExtension::Params *);
    dmExtension::Result (*finalize)(dmExtension::Params *);
    dmExtension::Result (*update)(dmExtension::Params *);
} extension;

namespace dmExtension {

Params::Params() : m_ConfigFile(), m_L() {}

void Register(Desc *, uint32_t, const char *, Result (*)(AppParams *), Result (*)(AppParams *),
              Result (*initialize)(Params *), Result (*finalize)(Params *), Result (*update)(Params *),
              void (*)(Params *, const Event *)) {
    extension = {initialize, finalize, update};
}

} // namespace dmExtension

// As in the engine, the running script is a global under a number, and its metatable says whether it is still there.
static const int INSTANCE = 0x5eed1e55;

void dmScript::GetInstance(lua_State *L) { lua_rawgeti(L, LUA_GLOBALSINDEX, INSTANCE); }

void dmScript::SetInstance(lua_State *L) { lua_rawseti(L, LUA_GLOBALSINDEX, INSTANCE); }

bool dmScript::IsInstanceValid(lua_State *L) {
    GetInstance(L);
    bool has_answer = luaL_callmeta(L, -1, "__is_valid") != 0, is_valid = has_answer && lua_toboolean(L, -1);
    lua_pop(L, has_answer ? 2 : 1);
    return is_valid;
}

// The engine logs an error. Here it is kept for `engine.frame` to give.
int dmScript::PCall(lua_State *L, int nargs, int nresult) {
    int code = lua_pcall(L, nargs, nresult, 0);
    if (code != 0) lua_setfield(L, LUA_REGISTRYINDEX, "logged");
    return code;
}

bool dmCrypt::Base64Encode(const uint8_t *src, uint32_t src_len, uint8_t *dst, uint32_t *dst_len) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t length = (src_len + 2) / 3 * 4;
    if (*dst_len <= length) return false;
    for (uint32_t digit = 0; digit < length; digit++) {
        uint32_t byte = digit * 6 / 8;
        uint32_t pair = (byte < src_len ? src[byte] << 8 : 0) | (byte + 1 < src_len ? src[byte + 1] : 0);
        dst[digit] = byte < src_len ? DIGITS[pair >> (10 - digit * 6 % 8) & 63] : '=';
    }
    *dst_len = length;
    return true;
}

// Calls one of the extension's functions, which must leave the stack as it was.
static void Call(lua_State *L, dmExtension::Result (*function)(dmExtension::Params *)) {
    dmExtension::Params params;
    params.m_L = L;
    int top = lua_gettop(L);
    if (function && (function(&params) != dmExtension::RESULT_OK || lua_gettop(L) != top)) abort();
}

// Updates the extension with no script running, and gives the error that was logged, if one was.
static int Frame(lua_State *L) {
    dmScript::GetInstance(L);
    lua_pushnil(L);
    dmScript::SetInstance(L);
    Call(L, extension.update);
    dmScript::GetInstance(L);
    if (!lua_isnil(L, -1)) abort();
    lua_pop(L, 1);
    dmScript::SetInstance(L);
    lua_getfield(L, LUA_REGISTRYINDEX, "logged");
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, "logged");
    return 1;
}

// Makes a script the running one, and gives the one that was.
static int Enter(lua_State *L) {
    dmScript::GetInstance(L);
    lua_pushvalue(L, 1);
    dmScript::SetInstance(L);
    return 1;
}

static int Now(lua_State *L) {
    lua_pushnumber(L, std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
    return 1;
}

static int Sleep(lua_State *L) {
    std::this_thread::sleep_for(std::chrono::duration<double>(luaL_checknumber(L, 1)));
    return 0;
}

int main(int count, char **arguments) {
    static const luaL_Reg functions[] = {
        {"frame", Frame}, {"enter", Enter}, {"now", Now}, {"sleep", Sleep}, {},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int boot = 1;; boot++) {
        lua_State *L = luaL_newstate();
        luaL_openlibs(L);
        luaL_register(L, "engine", functions);
        lua_pushinteger(L, boot);
        lua_setfield(L, -2, "boot");
        Call(L, extension.initialize);

        bool has_failed = count < 2 || luaL_dofile(L, "builtins.lua") || luaL_loadfile(L, arguments[1]);
        lua_checkstack(L, count);
        for (int index = 2; !has_failed && index < count; index++) lua_pushstring(L, arguments[index]);
        has_failed = has_failed || lua_pcall(L, count - 2, 1, 0) != 0;
        const char *outcome = lua_isstring(L, -1) ? lua_tostring(L, -1) : "";
        bool reboots = !has_failed && strcmp(outcome, "reboot") == 0;
        if (has_failed) fprintf(stderr, "%s\n", outcome);

        Call(L, extension.finalize);
        lua_close(L);
        if (!reboots) return has_failed;
    }
}
