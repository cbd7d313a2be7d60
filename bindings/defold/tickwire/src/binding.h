// The Lua C API's side of bindings/lua/backend.lua and freelay_backend.lua. Only extension.cpp calls the engine.
//
// A Lua error leaves a function without running destructors, so nothing here has one.

#ifndef TICKWIRE_BINDING_H
#define TICKWIRE_BINDING_H

#include <dmsdk/sdk.h>
#include <math.h>
#include <string.h>

#include "tickwire.h"

namespace tickwire_lua {

// The Lua objects that `setup` was given, and one that is made here.
enum Shared { NULL_VALUE, ARRAY_METATABLE, MARK_TYPED, ENUM_NAMES, INTEGER_METATABLE, SHARED_COUNT };

// What becomes of a null that is read.
enum Nulls { KEEP_NULLS, DROP_NULLS };

enum Format { JSON, VARIANT };

// A client of either kind, or a profile, in a userdata that owns it.
struct Handle {
    void *object;
    tickwire_batch batch;
    Nulls nulls;
    bool raw_payloads;
    // How many field names the userdata's environment holds, and how many are in its lists of them.
    size_t name_count, listed_names;
};

// values.cpp
void OpenValues(lua_State *L);
void PushShared(lua_State *L, Shared which);
void PushText(lua_State *L, tickwire_text text);
void PushTextOrNil(lua_State *L, tickwire_text text);
void PushEnum(lua_State *L, const char *type, uint32_t number);
void PushPayload(lua_State *L, const tickwire_payload *payload, Nulls nulls, const tickwire_node *node = NULL);
void PushField(lua_State *L, const tickwire_field &field, Nulls nulls);
bool ToInteger(lua_State *L, int index, int64_t *integer);
tickwire_text CheckText(lua_State *L, int index);
uint32_t CheckId(lua_State *L, int index);

// writer.cpp. The payload lasts until the next call.
const tickwire_payload *ToPayload(lua_State *L, int index, Format format);
void FreeWriter();

// handle.cpp
// Makes the metatable `name`, with these lists of methods. A function in one may call `Self`.
void DefineClass(lua_State *L, const char *name, const luaL_Reg *const *lists);
Handle *NewHandle(lua_State *L, const char *name);
// The first argument of a method.
Handle *Self(lua_State *L);
// The event whose index is the second argument.
const tickwire_event &EventAt(lua_State *L, const Handle *handle);
void PushFailure(lua_State *L, const tickwire_failure *failure, Nulls nulls);
// Pushes nil, the error's name and its cause.
int Refusal(lua_State *L, int32_t code, tickwire_text message);
void Raise(lua_State *L, const char *prefix, tickwire_text message);
extern const luaL_Reg BATCH_METHODS[];

// Each adds its functions to the table on top of the stack.
void OpenAsobi(lua_State *L);
void OpenJson(lua_State *L);
void OpenFreelay(lua_State *L);
void OpenProfiles(lua_State *L);

// entities.cpp and asobi.cpp
extern const luaL_Reg ENTITY_METHODS[];
void CheckAsobi(lua_State *L, int32_t code);

// profile.cpp
const tickwire_profile *CheckProfile(lua_State *L, int index);

// Room for the message of a call that has no client to keep one.
struct Cause {
    char message[512];
    tickwire_text Text() const { return tickwire_text{message, strlen(message)}; }
};

} // namespace tickwire_lua

#endif
