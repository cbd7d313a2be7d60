// The methods of a `tickwire_asobi` that read entities: changes, columns and motion.

#ifndef DM_PLATFORM_HTML5

#include "structs.h"

namespace tickwire_lua {

// Wide entities can change in too many ways to remember them all.
static const size_t MAX_LISTED_NAMES = 131072, MAX_SMOOTHED = 8;

static tickwire_asobi *Asobi(lua_State *L) { return static_cast<tickwire_asobi *>(Self(L)->object); }

// Pushes the handle's environment, which has each field's name at its number plus one, and each list of those at
// its negative number.
static int PushNames(lua_State *L, Handle *handle) {
    if (handle->listed_names > MAX_LISTED_NAMES) {
        lua_newtable(L);
        lua_setfenv(L, 1);
        handle->name_count = handle->listed_names = 0;
    }
    lua_getfenv(L, 1);
    for (; handle->name_count < handle->batch.field_name_count; handle->name_count++) {
        PushText(L, handle->batch.field_names[handle->name_count]);
        lua_rawseti(L, -2, static_cast<int>(handle->name_count + 1));
    }
    return lua_gettop(L);
}

static int FieldsOf(lua_State *L) {
    Handle *handle = Self(L);
    const tickwire_event &event = EventAt(L, handle);
    int names = PushNames(L, handle);
    lua_createtable(L, 0, static_cast<int>(event.field_count));
    for (size_t index = 0; index < event.field_count; index++) {
        lua_rawgeti(L, names, static_cast<int>(event.fields[index].name + 1));
        PushField(L, event.fields[index], handle->nulls);
        lua_rawset(L, -3);
    }
    return 1;
}

// The client groups updates, so one event stands for all the batch's changes.
static int MergeUpdates(lua_State *L) {
    enum { STATES = 3, NAMES };
    Handle *handle = Self(L);
    const tickwire_event &event = EventAt(L, handle);
    luaL_argcheck(L, event.kind == TICKWIRE_EVENT_ENTITY_UPDATED, 2, "not an update");
    luaL_checktype(L, STATES, LUA_TTABLE);
    lua_settop(L, STATES);
    PushNames(L, handle);

    // The event's fields are the values that the changes give as NaN.
    const tickwire_field *other_value = event.fields;
    const tickwire_change *change = handle->batch.changes, *end = change + handle->batch.change_count;
    while (change < end) {
        uint32_t entity = change->entity;
        lua_rawgeti(L, STATES, static_cast<int>(entity));
        luaL_argcheck(L, lua_istable(L, -1), STATES, "an entity is missing");
        for (; change < end && change->entity == entity; change++) {
            lua_rawgeti(L, NAMES, change->name + 1);
            isnan(change->number) ? PushField(L, *other_value++, handle->nulls) : lua_pushnumber(L, change->number);
            lua_rawset(L, -3);
        }
        lua_pop(L, 1);
    }
    return 0;
}

// Pushes the names that an update changed. The list is made once, so a game may keep it.
static void PushList(lua_State *L, Handle *handle, int names, const tickwire_update &update) {
    lua_pushnumber(L, -lua_Number(update.list));
    lua_rawget(L, names);
    if (!lua_isnil(L, -1)) return;
    lua_pop(L, 1);
    lua_createtable(L, static_cast<int>(update.change_count), 0);
    for (uint32_t index = 0; index < update.change_count; index++) {
        lua_rawgeti(L, names, handle->batch.changes[update.first_change + index].name + 1);
        lua_rawseti(L, -2, static_cast<int>(index + 1));
    }
    lua_pushnumber(L, -lua_Number(update.list));
    lua_pushvalue(L, -2);
    lua_rawset(L, names);
    handle->listed_names += update.change_count;
}

static int ListUpdates(lua_State *L) {
    enum { ENTITIES = 2, CHANGES, NAMES, LIST };
    Handle *handle = Self(L);
    for (int table = ENTITIES; table <= CHANGES; table++) luaL_checktype(L, table, LUA_TTABLE);
    lua_settop(L, CHANGES);
    PushNames(L, handle);
    const tickwire_update *updates;
    size_t count;
    CheckAsobi(L, tickwire_asobi_updates(Asobi(L), &updates, &count));
    for (size_t index = 0; index < count; index++) {
        if (index == 0 || updates[index].list != updates[index - 1].list) {
            lua_settop(L, NAMES);
            PushList(L, handle, NAMES, updates[index]);
        }
        lua_pushnumber(L, updates[index].entity);
        lua_rawseti(L, ENTITIES, static_cast<int>(index + 1));
        lua_pushvalue(L, LIST);
        lua_rawseti(L, CHANGES, static_cast<int>(index + 1));
    }
    lua_pushnumber(L, static_cast<lua_Number>(count));
    return 1;
}

// Writes numbers into the table that is the third argument, and gives their count.
static int CopyNumbers(lua_State *L, const double *numbers, size_t count) {
    luaL_checktype(L, 3, LUA_TTABLE);
    for (size_t index = 0; index < count; index++) {
        lua_pushnumber(L, numbers[index]);
        lua_rawseti(L, 3, static_cast<int>(index + 1));
    }
    lua_pushnumber(L, static_cast<lua_Number>(count));
    return 1;
}

static int Column(lua_State *L) {
    tickwire_text name = CheckText(L, 2);
    const double *numbers;
    size_t count;
    CheckAsobi(L, tickwire_asobi_column(Asobi(L), name.ptr, name.len, &numbers, &count));
    return CopyNumbers(L, numbers, count);
}

static int Ids(lua_State *L) {
    enum { INTO = 2, KNOWN };
    luaL_checktype(L, INTO, LUA_TTABLE);
    luaL_checktype(L, KNOWN, LUA_TTABLE);
    const uint32_t *handles;
    size_t count;
    CheckAsobi(L, tickwire_asobi_handles(Asobi(L), &handles, &count));
    for (size_t index = 0; index < count; index++) {
        lua_rawgeti(L, KNOWN, static_cast<int>(handles[index]));
        if (lua_isnil(L, -1)) {
            tickwire_entity entity;
            CheckAsobi(L, tickwire_asobi_entity(Asobi(L), handles[index], &entity));
            lua_pop(L, 1);
            PushText(L, entity.id);
        }
        lua_rawseti(L, INTO, static_cast<int>(index + 1));
    }
    lua_pushnumber(L, static_cast<lua_Number>(count));
    return 1;
}

static int SetMotion(lua_State *L) {
    bool is_on = lua_toboolean(L, 2) != 0, interpolates = true;
    tickwire_motion_config config = tickwire_motion_config();
    if (is_on) {
        config = ToSettings<tickwire_motion_config>(L, 2);
        const Settings given = {L, 2};
        given.Member("interpolate", interpolates);
        config.no_interpolation = !interpolates;
        if (given.Push("fields", LUA_TTABLE)) config.fields = ToList<tickwire_smoothed_field>(L, &config.field_count);
    }
    CheckAsobi(L, tickwire_asobi_set_motion(Asobi(L), is_on ? &config : NULL));
    return 0;
}

// It is all zero while motion is off.
static tickwire_smoothed LendSmoothed(lua_State *L) {
    tickwire_smoothed smoothed = tickwire_smoothed();
    tickwire_asobi_smoothed(Asobi(L), &smoothed);
    return smoothed;
}

static int Smoothed(lua_State *L) {
    tickwire_smoothed all = LendSmoothed(L);
    size_t field = size_t(CheckId(L, 2)) - 1;
    if (field >= all.field_count) return CopyNumbers(L, NULL, 0);
    return CopyNumbers(L, all.values + field * all.entity_count, all.entity_count);
}

static int SmoothedEntity(lua_State *L) {
    tickwire_text id = CheckText(L, 2);
    tickwire_entity entity;
    double numbers[MAX_SMOOTHED];
    bool is_found = tickwire_asobi_find_entity(Asobi(L), id.ptr, id.len, &entity) == TICKWIRE_OK &&
                    tickwire_asobi_smoothed_entity(Asobi(L), entity.handle, numbers, MAX_SMOOTHED) == TICKWIRE_OK;
    return CopyNumbers(L, numbers, is_found ? LendSmoothed(L).field_count : 0);
}

static int SetPredicted(lua_State *L) {
    static const char ADVICE[] = "asobi: set_predicted takes one number for each smoothed field";
    double numbers[MAX_SMOOTHED] = {};
    size_t count = lua_objlen(L, 2);
    if (!lua_istable(L, 2) || count > MAX_SMOOTHED) return luaL_error(L, ADVICE);
    for (size_t index = 0; index < count; index++) {
        lua_rawgeti(L, 2, static_cast<int>(index + 1));
        if (!lua_isnumber(L, -1)) return luaL_error(L, ADVICE);
        numbers[index] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    CheckAsobi(L, tickwire_asobi_set_predicted(Asobi(L), numbers, count, lua_toboolean(L, 3) != 0));
    return 0;
}

const luaL_Reg ENTITY_METHODS[] = {
    {"fields_of", FieldsOf},
    {"merge_updates", MergeUpdates},
    {"list_updates", ListUpdates},
    {"column", Column},
    {"ids", Ids},
    {"set_motion", SetMotion},
    {"smoothed", Smoothed},
    {"smoothed_entity", SmoothedEntity},
    {"set_predicted", SetPredicted},
    {},
};

} // namespace tickwire_lua

#endif
