// The header's flat structs to and from tables, by the names of their members.

#ifndef TICKWIRE_STRUCTS_H
#define TICKWIRE_STRUCTS_H

#include "binding.h"
#include "members.h"

namespace tickwire_lua {

// Fills a struct from the table at an absolute index. The struct points into that table's strings.
struct Settings {
    lua_State *L;
    int table;

    void Refuse(const char *name) const {
        const char *type = luaL_typename(L, -1);
        const char *text = lua_isstring(L, -1) ? lua_tostring(L, -1) : "that was given";
        luaL_error(L, "tickwire: the setting %s cannot be the %s %s", name, type, text);
    }

    // Pushes the setting, and tells whether there is one.
    bool Push(const char *name, int type) const {
        lua_getfield(L, table, name);
        if (!lua_isnil(L, -1) && lua_type(L, -1) != type) Refuse(name);
        return !lua_isnil(L, -1);
    }

    template <class T> bool Number(const char *name, T &member, double least, double most) const {
        bool is_given = Push(name, LUA_TNUMBER);
        double number = lua_tonumber(L, -1);
        if (!(number >= least && number <= most)) Refuse(name);
        if (is_given) member = static_cast<T>(number);
        lua_pop(L, 1);
        return is_given;
    }

    void Member(const char *name, uint32_t &member) const { Number(name, member, 0, 4294967295.0); }
    void Member(const char *name, uint64_t &member) const { Number(name, member, 0, 9007199254740992.0); }
    void Member(const char *name, double &member) const { Number(name, member, -HUGE_VAL, HUGE_VAL); }

    // In C a signed setting is the default at zero, and none when it is negative.
    void Member(const char *name, int32_t &member) const {
        if (Number(name, member, -2147483648.0, 2147483647.0) && member == 0) member = -1;
    }

    void Member(const char *name, bool &member) const {
        if (Push(name, LUA_TBOOLEAN)) member = lua_toboolean(L, -1) != 0;
        lua_pop(L, 1);
    }

    void Member(const char *name, tickwire_text &member) const {
        if (Push(name, LUA_TSTRING)) member = CheckText(L, -1);
        lua_pop(L, 1);
    }

    template <class T> void Struct(const char *name, T &member) const {
        if (Push(name, LUA_TTABLE)) Visit(Settings{L, lua_gettop(L)}, member);
        lua_pop(L, 1);
    }
};

template <class T> T ToSettings(lua_State *L, int table) {
    luaL_checktype(L, table, LUA_TTABLE);
    T settings = T();
    settings.size = sizeof settings;
    Visit(Settings{L, table}, settings);
    return settings;
}

// The structs that the list of tables on top of the stack stands for, in a userdata that is pushed to own them.
template <class T> T *ToList(lua_State *L, size_t *count) {
    *count = lua_objlen(L, -1);
    T *items = static_cast<T *>(lua_newuserdata(L, *count * sizeof(T)));
    for (size_t index = 0; index < *count; index++) {
        lua_rawgeti(L, -2, static_cast<int>(index + 1));
        if (!lua_istable(L, -1)) luaL_error(L, "tickwire: expected a list of tables, not %s", luaL_typename(L, -1));
        items[index] = T();
        Visit(Settings{L, lua_gettop(L)}, items[index]);
        lua_pop(L, 1);
    }
    return items;
}

// Copies a struct into the table on top of the stack.
struct Copier {
    lua_State *L;

    template <class T> void Member(const char *name, T number) const {
        lua_pushnumber(L, static_cast<lua_Number>(number));
        lua_setfield(L, -2, name);
    }

    void Member(const char *name, bool flag) const {
        lua_pushboolean(L, flag);
        lua_setfield(L, -2, name);
    }

    void Member(const char *name, tickwire_text text) const {
        PushText(L, text);
        lua_setfield(L, -2, name);
    }

    void Enum(const char *name, uint32_t number, const char *type) const {
        PushEnum(L, type, number);
        lua_setfield(L, -2, name);
    }

    template <class T> void Struct(const char *name, T &member) const {
        lua_getfield(L, -1, name);
        if (!lua_istable(L, -1)) {
            lua_pop(L, 1);
            lua_newtable(L);
        }
        Visit(*this, member);
        lua_setfield(L, -2, name);
    }
};

// A struct for the library to fill.
template <class T> T Sized() {
    T value = T();
    value.size = sizeof value;
    return value;
}

// Ends the method `read`, whose third argument is the table to fill.
template <class T> int CopyOut(lua_State *L, T &value) {
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_settop(L, 3);
    Visit(Copier{L}, value);
    return 1;
}

} // namespace tickwire_lua

#endif
