// The library's payloads and fields as Lua values.

#ifndef DM_PLATFORM_HTML5

#include <stdio.h>

#include "binding.h"

namespace tickwire_lua {

// References in the registry. The engine gives its extensions one Lua state at a time.
static int shared[SHARED_COUNT];

void PushShared(lua_State *L, Shared which) { lua_rawgeti(L, LUA_REGISTRYINDEX, shared[which]); }

void PushText(lua_State *L, tickwire_text text) { lua_pushlstring(L, text.len ? text.ptr : "", text.len); }

void PushTextOrNil(lua_State *L, tickwire_text text) { text.len ? PushText(L, text) : lua_pushnil(L); }

tickwire_text CheckText(lua_State *L, int index) {
    tickwire_text text;
    text.ptr = luaL_checklstring(L, index, &text.len);
    return text;
}

uint32_t CheckId(lua_State *L, int index) {
    double number = luaL_checknumber(L, index);
    luaL_argcheck(L, number >= 0 && number <= 4294967295.0, index, "out of range");
    return static_cast<uint32_t>(number);
}

void PushEnum(lua_State *L, const char *type, uint32_t number) {
    PushShared(L, ENUM_NAMES);
    if (!lua_istable(L, -1)) luaL_error(L, "tickwire: require asobi.client or freelay.freelay first");
    lua_getfield(L, -1, type);
    lua_rawgeti(L, -1, static_cast<int>(number));
    lua_replace(L, -3);
    lua_pop(L, 1);
}

// An integer that a number would round is a userdata, which can be compared, printed and sent back.
static void PushInteger(lua_State *L, int64_t integer) {
    const int64_t exact = INT64_C(1) << 53;
    if (integer >= -exact && integer <= exact) return lua_pushnumber(L, static_cast<lua_Number>(integer));
    memcpy(lua_newuserdata(L, sizeof integer), &integer, sizeof integer);
    PushShared(L, INTEGER_METATABLE);
    lua_setmetatable(L, -2);
}

bool ToInteger(lua_State *L, int index, int64_t *integer) {
    const void *box = lua_touserdata(L, index);
    if (!box || !lua_getmetatable(L, index)) return false;
    PushShared(L, INTEGER_METATABLE);
    bool is_integer = lua_rawequal(L, -1, -2) != 0;
    lua_pop(L, 2);
    if (is_integer) memcpy(integer, box, sizeof *integer);
    return is_integer;
}

static int64_t CheckInteger(lua_State *L, int index) {
    int64_t integer = 0;
    if (!ToInteger(L, index, &integer)) luaL_error(L, "a 64-bit integer can be compared only with another");
    return integer;
}

static int IntegerText(lua_State *L) {
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", static_cast<long long>(CheckInteger(L, 1)));
    lua_pushstring(L, digits);
    return 1;
}

static int IntegersEqual(lua_State *L) {
    lua_pushboolean(L, CheckInteger(L, 1) == CheckInteger(L, 2));
    return 1;
}

static int IntegerIsLess(lua_State *L) {
    lua_pushboolean(L, CheckInteger(L, 1) < CheckInteger(L, 2));
    return 1;
}

static void PushNull(lua_State *L, Nulls nulls) { nulls == KEEP_NULLS ? PushShared(L, NULL_VALUE) : lua_pushnil(L); }

// Gives the table on top of the stack a Godot type, unless that is zero.
static void MarkTyped(lua_State *L, int64_t tag) {
    if (tag == 0) return;
    PushShared(L, MARK_TYPED);
    lua_insert(L, -2);
    lua_pushnumber(L, static_cast<lua_Number>(tag));
    lua_call(L, 2, 1);
}

static void PushNode(lua_State *L, const tickwire_node *node, const char *data, Nulls nulls);

static void PushArray(lua_State *L, const tickwire_node *array, const char *data, Nulls nulls) {
    int length = static_cast<int>(array->len);
    lua_createtable(L, length, 0);
    const tickwire_node *item = array + 1;
    for (int index = 1; index <= length; index++, item += item->span) {
        PushNode(L, item, data, nulls);
        lua_rawseti(L, -2, index);
    }
    if (length == 0) {
        PushShared(L, ARRAY_METATABLE);
        lua_setmetatable(L, -2);
    }
    MarkTyped(L, array->integer);
}

static void PushObject(lua_State *L, const tickwire_node *object, const char *data, Nulls nulls) {
    lua_createtable(L, 0, static_cast<int>(object->len));
    int64_t tag = object->integer;
    const tickwire_node *key = object + 1;
    for (uint32_t pair = 0; pair < object->len; pair++) {
        const tickwire_node *value = key + key->span;
        if (tag == 0 && key->kind != TICKWIRE_KIND_TEXT) tag = TICKWIRE_VARIANT_DICTIONARY;
        if (key->kind != TICKWIRE_KIND_FLOAT || !isnan(key->number)) {
            PushNode(L, key, data, KEEP_NULLS);
            PushNode(L, value, data, nulls);
            lua_rawset(L, -3);
        }
        key = value + value->span;
    }
    MarkTyped(L, tag);
}

static void PushNode(lua_State *L, const tickwire_node *node, const char *data, Nulls nulls) {
    switch (node->kind) {
    case TICKWIRE_KIND_FLOAT: return lua_pushnumber(L, node->number);
    case TICKWIRE_KIND_INT: return PushInteger(L, node->integer);
    case TICKWIRE_KIND_BOOL: return lua_pushboolean(L, node->integer != 0);
    case TICKWIRE_KIND_TEXT:
    case TICKWIRE_KIND_BYTES: return lua_pushlstring(L, data + node->offset, node->len);
    case TICKWIRE_KIND_ARRAY:
    case TICKWIRE_KIND_OBJECT:
        luaL_checkstack(L, 6, "a payload nests too deeply");
        return (node->kind == TICKWIRE_KIND_ARRAY ? PushArray : PushObject)(L, node, data, nulls);
    default: return PushNull(L, nulls);
    }
}

void PushPayload(lua_State *L, const tickwire_payload *payload, Nulls nulls, const tickwire_node *node) {
    if (!payload || payload->node_count == 0) return lua_pushnil(L);
    PushNode(L, node ? node : payload->nodes, payload->data.ptr, nulls);
}

void PushField(lua_State *L, const tickwire_field &field, Nulls nulls) {
    switch (field.kind) {
    case TICKWIRE_KIND_FLOAT: return lua_pushnumber(L, field.number);
    case TICKWIRE_KIND_INT: return PushInteger(L, field.integer);
    case TICKWIRE_KIND_BOOL: return lua_pushboolean(L, field.integer != 0);
    case TICKWIRE_KIND_TEXT: return PushText(L, field.text);
    case TICKWIRE_KIND_NULL: return PushNull(L, nulls);
    default: return PushPayload(L, field.nested, nulls);
    }
}

// setup(null, array_metatable, typed, enum_names), from the modules `asobi.core.values` and `constants`.
static int Setup(lua_State *L) {
    luaL_checktype(L, ARRAY_METATABLE + 1, LUA_TTABLE);
    for (int which = NULL_VALUE; which <= ENUM_NAMES; which++) {
        luaL_unref(L, LUA_REGISTRYINDEX, shared[which]);
        lua_pushvalue(L, which + 1);
        shared[which] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    return 0;
}

void OpenValues(lua_State *L) {
    static const luaL_Reg functions[] = {{"setup", Setup}, {}};
    static const luaL_Reg integer[] = {
        {"__tostring", IntegerText}, {"__eq", IntegersEqual}, {"__lt", IntegerIsLess}, {},
    };
    for (int &reference : shared) reference = LUA_NOREF;
    luaL_register(L, NULL, functions);
    lua_newtable(L);
    luaL_register(L, NULL, integer);
    shared[INTEGER_METATABLE] = luaL_ref(L, LUA_REGISTRYINDEX);
}

} // namespace tickwire_lua

#endif
