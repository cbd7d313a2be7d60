// The methods that the two kinds of client have in common, over the functions that `Api` names.

#ifndef TICKWIRE_CLIENT_H
#define TICKWIRE_CLIENT_H

#include "structs.h"

namespace tickwire_lua {

template <class T> struct Api {
    const char *prefix;
    void (*destroy)(T *);
    tickwire_text (*last_error)(T *);
    int32_t (*poll)(T *, tickwire_batch *);
    int32_t (*set_log_level)(T *, uint32_t);
    int32_t (*simulate_link)(T *, const tickwire_link_conditions *);
};

template <class T, const Api<T> &api> struct Client {
    static T *Of(lua_State *L) { return static_cast<T *>(Self(L)->object); }

    static void Check(lua_State *L, int32_t code) {
        if (code != TICKWIRE_OK) Raise(L, api.prefix, api.last_error(Of(L)));
    }

    template <class S> static int Read(lua_State *L, int32_t (*fill)(T *, S *), S value) {
        Check(L, fill(Of(L), &value));
        return CopyOut(L, value);
    }

    static int Destroy(lua_State *L) {
        api.destroy(Of(L));
        *Self(L) = Handle();
        return 0;
    }

    static int Poll(lua_State *L) {
        Handle *handle = Self(L);
        Check(L, api.poll(static_cast<T *>(handle->object), &handle->batch));
        lua_pushnumber(L, static_cast<lua_Number>(handle->batch.event_count));
        return 1;
    }

    static int SetLogLevel(lua_State *L) {
        Check(L, api.set_log_level(Of(L), CheckId(L, 2)));
        return 0;
    }

    static int SimulateLink(lua_State *L) {
        bool is_on = lua_toboolean(L, 2) != 0;
        tickwire_link_conditions link = is_on ? ToSettings<tickwire_link_conditions>(L, 2) : tickwire_link_conditions();
        Check(L, api.simulate_link(Of(L), is_on ? &link : NULL));
        return 0;
    }

    static const luaL_Reg *Methods() {
        static const luaL_Reg methods[] = {
            {"destroy", Destroy},
            {"__gc", Destroy},
            {"poll", Poll},
            {"set_log_level", SetLogLevel},
            {"simulate_link", SimulateLink},
            {},
        };
        return methods;
    }
};

} // namespace tickwire_lua

#endif
