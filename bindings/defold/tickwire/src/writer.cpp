// Lua values as a payload for the library. The buffers are reused, so a steady stream of input allocates nothing.

#ifndef DM_PLATFORM_HTML5

#include <stdlib.h>

#include "binding.h"

namespace tickwire_lua {

// Past the library's own limits, which give the better messages.
static const int MAX_DEPTH = 200;
static const size_t MAX_BYTES = size_t(512) << 20;

struct Buffer {
    char *bytes;
    size_t used, room;

    void *Add(lua_State *L, size_t count) {
        if (count > MAX_BYTES - used) luaL_error(L, "tickwire: cannot encode a value of more than 512 MiB");
        if (used + count >= room) {
            size_t wanted = (used + count) * 2 + 1024;
            char *grown = static_cast<char *>(realloc(bytes, wanted));
            if (!grown) luaL_error(L, "tickwire: cannot encode a value for lack of memory");
            bytes = grown, room = wanted;
        }
        used += count;
        return bytes + used - count;
    }
};

static Buffer nodes, data;

void FreeWriter() {
    free(nodes.bytes);
    free(data.bytes);
    nodes = data = Buffer();
}

// In a node that is no integer, `integer` is a Godot type.
static tickwire_node *AddNode(lua_State *L, tickwire_kind kind, int64_t integer = 0, size_t length = 0) {
    tickwire_node *node = static_cast<tickwire_node *>(nodes.Add(L, sizeof(tickwire_node)));
    *node = tickwire_node();
    node->kind = kind, node->integer = integer, node->len = static_cast<uint32_t>(length);
    return node;
}

// Writes the string or number on top of the stack as text, and pops it.
static void WriteText(lua_State *L, int64_t tag) {
    tickwire_text text = CheckText(L, -1);
    tickwire_kind kind = tag == TICKWIRE_VARIANT_PACKED_BYTE_ARRAY ? TICKWIRE_KIND_BYTES : TICKWIRE_KIND_TEXT;
    AddNode(L, kind, tag, text.len)->offset = static_cast<uint32_t>(data.used);
    memcpy(data.Add(L, text.len), text.ptr, text.len);
    lua_pop(L, 1);
}

static void WriteNumber(lua_State *L, double number, Format format) {
    if (number == floor(number) && fabs(number) <= 9007199254740992.0) {
        AddNode(L, TICKWIRE_KIND_INT, static_cast<int64_t>(number));
    } else if (format == JSON && !isfinite(number)) {
        AddNode(L, TICKWIRE_KIND_NULL);
    } else {
        AddNode(L, TICKWIRE_KIND_FLOAT)->number = number;
    }
}

struct Shape {
    size_t count;
    bool is_array;
    int64_t tag;
};

static Shape Measure(lua_State *L, int table, Format format) {
    Shape shape = Shape();
    double highest = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1), shape.count++) {
        double key = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
        highest = key >= 1 && key == floor(key) ? fmax(highest, key) : HUGE_VAL;
    }
    bool is_marked = false;
    if (lua_getmetatable(L, table)) {
        PushShared(L, ARRAY_METATABLE);
        is_marked = lua_rawequal(L, -1, -2) != 0;
        lua_pushliteral(L, "godot_type");
        lua_rawget(L, -3);
        shape.tag = format == VARIANT ? lua_tointeger(L, -1) : 0;
        lua_pop(L, 3);
    }
    shape.is_array = highest == static_cast<double>(shape.count) && (shape.count > 0 || is_marked || shape.tag != 0) &&
                     shape.tag % 256 != TICKWIRE_VARIANT_DICTIONARY;
    return shape;
}

static void WriteValue(lua_State *L, Format format, int depth);

static void WriteKey(lua_State *L, Format format, int depth) {
    if (format == VARIANT) return WriteValue(L, format, depth);
    if (!lua_isstring(L, -1)) luaL_error(L, "tickwire: cannot encode a key that is a %s", luaL_typename(L, -1));
    WriteText(L, 0);
}

static void WriteTable(lua_State *L, Format format, int depth) {
    if (depth > MAX_DEPTH) luaL_error(L, "tickwire: cannot encode a table that contains itself");
    luaL_checkstack(L, 6, "a table nests too deeply");
    int table = lua_gettop(L);
    Shape shape = Measure(L, table, format);
    switch (shape.tag) {
    case TICKWIRE_VARIANT_FLOAT:
        lua_rawgeti(L, table, 1);
        AddNode(L, TICKWIRE_KIND_FLOAT)->number = lua_tonumber(L, -1);
        return lua_pop(L, 1);
    case TICKWIRE_VARIANT_PACKED_BYTE_ARRAY:
    case TICKWIRE_VARIANT_STRING_NAME:
    case TICKWIRE_VARIANT_NODE_PATH: lua_rawgeti(L, table, 1); return WriteText(L, shape.tag);
    }
    AddNode(L, shape.is_array ? TICKWIRE_KIND_ARRAY : TICKWIRE_KIND_OBJECT, shape.tag, shape.count);
    if (shape.is_array) {
        for (size_t index = 1; index <= shape.count; index++) {
            lua_rawgeti(L, table, static_cast<int>(index));
            WriteValue(L, format, depth + 1);
        }
        return;
    }
    for (lua_pushnil(L); lua_next(L, table);) {
        lua_pushvalue(L, -2);
        WriteKey(L, format, depth + 1);
        WriteValue(L, format, depth + 1);
    }
}

// Nil, this SDK's null, or the engine's `json.null`.
static bool IsNull(lua_State *L) {
    PushShared(L, NULL_VALUE);
    bool is_own = lua_rawequal(L, -1, -2) != 0;
    lua_pop(L, 1);
    return is_own || lua_isnil(L, -1) || (lua_islightuserdata(L, -1) && !lua_touserdata(L, -1));
}

// Writes the value on top of the stack, and pops it.
static void WriteValue(lua_State *L, Format format, int depth) {
    int type = lua_type(L, -1);
    int64_t integer;
    if (type == LUA_TSTRING) return WriteText(L, 0);
    if (type == LUA_TNUMBER) {
        WriteNumber(L, lua_tonumber(L, -1), format);
    } else if (type == LUA_TBOOLEAN) {
        AddNode(L, TICKWIRE_KIND_BOOL, lua_toboolean(L, -1));
    } else if (IsNull(L)) {
        AddNode(L, TICKWIRE_KIND_NULL);
    } else if (type == LUA_TTABLE) {
        WriteTable(L, format, depth);
    } else if (ToInteger(L, -1, &integer)) {
        AddNode(L, TICKWIRE_KIND_INT, integer);
    } else {
        luaL_error(L, "tickwire: cannot encode %s", luaL_typename(L, -1));
    }
    lua_pop(L, 1);
}

const tickwire_payload *ToPayload(lua_State *L, int index, Format format) {
    static tickwire_payload payload;
    nodes.used = data.used = 0;
    index <= lua_gettop(L) ? lua_pushvalue(L, index) : lua_pushnil(L);
    WriteValue(L, format, 0);
    payload.nodes = reinterpret_cast<const tickwire_node *>(nodes.bytes);
    payload.node_count = nodes.used / sizeof(tickwire_node);
    payload.data = tickwire_text{data.bytes, data.used};
    return &payload;
}

} // namespace tickwire_lua

#endif
