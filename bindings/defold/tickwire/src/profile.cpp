// A `tickwire_profile`.

#ifndef DM_PLATFORM_HTML5

#include "binding.h"

namespace tickwire_lua {

static const char CLASS[] = "tickwire.profile";

const tickwire_profile *CheckProfile(lua_State *L, int index) {
    return static_cast<tickwire_profile *>(static_cast<Handle *>(luaL_checkudata(L, index, CLASS))->object);
}

// The out-parameters of a call that makes a profile. The userdata comes first, so that nothing can be left unowned.
struct Making {
    Handle *handle;
    tickwire_profile *profile;
    Cause cause;

    explicit Making(lua_State *L) : handle(NewHandle(L, CLASS)), profile(), cause() {}

    int End(lua_State *L, int32_t code) {
        handle->object = profile;
        return code == TICKWIRE_OK ? 1 : Refusal(L, code, cause.Text());
    }
};

static int Generate(lua_State *L) {
    Making out(L);
    return out.End(L, tickwire_profile_generate(&out.profile, out.cause.message, sizeof out.cause));
}

static int FromSeed(lua_State *L) {
    tickwire_text seed = CheckText(L, 1);
    const uint8_t *bytes = reinterpret_cast<const uint8_t *>(seed.ptr);
    Making out(L);
    return out.End(L, tickwire_profile_from_seed(bytes, seed.len, &out.profile, out.cause.message, sizeof out.cause));
}

static int Load(lua_State *L) {
    tickwire_text path = CheckText(L, 1), password = CheckText(L, 2);
    Making out(L);
    return out.End(L, tickwire_profile_load_from(path.ptr, path.len, password.ptr, password.len, &out.profile,
                                                 out.cause.message, sizeof out.cause));
}

static int Save(lua_State *L) {
    tickwire_text path = CheckText(L, 2), password = CheckText(L, 3);
    Cause cause;
    int32_t code = tickwire_profile_save(CheckProfile(L, 1), path.ptr, path.len, password.ptr, password.len,
                                         cause.message, sizeof cause);
    lua_pushboolean(L, true);
    return code == TICKWIRE_OK ? 1 : Refusal(L, code, cause.Text());
}

static int Peer(lua_State *L) {
    tickwire_peer peer = tickwire_peer();
    tickwire_profile_get_peer(CheckProfile(L, 1), &peer);
    lua_pushstring(L, peer.peer_id);
    lua_pushlstring(L, reinterpret_cast<const char *>(peer.public_key), sizeof peer.public_key);
    return 2;
}

static int Destroy(lua_State *L) {
    tickwire_profile_destroy(static_cast<tickwire_profile *>(Self(L)->object));
    *Self(L) = Handle();
    return 0;
}

void OpenProfiles(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"generate_profile", Generate},
        {"profile_from_seed", FromSeed},
        {"load_profile", Load},
        {},
    };
    static const luaL_Reg methods[] = {{"save", Save}, {"peer", Peer}, {"__gc", Destroy}, {}};
    const luaL_Reg *const lists[] = {methods, NULL};
    DefineClass(L, CLASS, lists);
    luaL_register(L, NULL, functions);
}

} // namespace tickwire_lua

#endif
