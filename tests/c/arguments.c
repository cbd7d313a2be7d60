// Bad arguments to every Asobi export give an error that names the cause, zero the results and harm nothing.

#include <math.h>

#include "support.h"

static tickwire_asobi *client;

#define LAST_ERROR tickwire_asobi_last_error(client)
#include "refusals.h"

// Room for every kind of out-parameter.
static union results {
    tickwire_batch batch;
    tickwire_tokens tokens;
    tickwire_entity entity;
    tickwire_field field;
    tickwire_smoothed smoothed;
    tickwire_clock clock;
    const tickwire_event *event;
    const uint32_t *handles;
    const tickwire_update *updates;
    const double *column;
    size_t count;
    uint32_t request;
    uint64_t seq;
} out, second;

static void refused_config(const tickwire_asobi_config *config, const char *cause) {
    tickwire_asobi *made;
    char error[256];
    CHECK(tickwire_asobi_create(config, DIRTY(made), error, sizeof error) == TICKWIRE_ERROR_INVALID_ARGUMENT && !made);
    if (!strstr(error, cause)) fail(__FILE__, __LINE__, cause, (fputs(error, stderr), NULL));
}

static void creating(tickwire_asobi_config good) {
    const struct {
        tickwire_text url;
        const char *cause;
    } urls[] = {
        {{NULL, 0}, "url"},
        {{NULL_TEXT}, "config.url is NULL"},
        {{NOT_UTF8}, "config.url is not UTF-8"},
        {{TICKWIRE_STR("ftp://localhost")}, "unknown scheme"},
        {{TICKWIRE_STR("http://localhost:99999")}, "port"},
    };
    for (size_t i = 0; i < COUNT(urls); i++) {
        refused_config(&(tickwire_asobi_config){.size = sizeof good, .url = urls[i].url}, urls[i].cause);
    }
    refused_config(NULL, "config is NULL");
    refused_config(&(tickwire_asobi_config){.url = good.url}, "config.size");
    refused_config(&(tickwire_asobi_config){.size = sizeof good, .url = good.url, .ca_pem = {"junk", 4}}, "PEM");
    struct {
        tickwire_asobi_config known;
        uint64_t unknown;
    } newer = {good, 1};
    newer.known.size = sizeof newer;
    refused_config(&newer.known, "newer header");

    char error[] = "########";
    CHECK(tickwire_asobi_create(&good, NULL, error, 4) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    CHECK(memcmp(error, "the\0####", sizeof error) == 0);
    CHECK(tickwire_asobi_create(NULL, &client, NULL, 99) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    CHECK(tickwire_asobi_generate_device(NULL) == TICKWIRE_ERROR_INVALID_ARGUMENT);
}

static void null_handle(void) {
#define NO_HANDLE_ZEROES(member, call) (NO_HANDLE(call), CHECK(IS_ZERO(out.member)))
    client = NULL;
    tickwire_asobi_destroy(NULL);
    CHECK_DIAGNOSTICS(tickwire_asobi, client);
    NO_HANDLE(tickwire_asobi_disconnect(NULL));
    NO_HANDLE(tickwire_asobi_send_match_input(NULL, NULL));
    NO_HANDLE(tickwire_asobi_set(NULL, TICKWIRE_SWITCH_DATAGRAM, true));
    NO_HANDLE(tickwire_asobi_group_updates(NULL, true));
    NO_HANDLE(tickwire_asobi_set_tokens(NULL, &(tickwire_tokens){0}));
    NO_HANDLE(tickwire_asobi_get_status(NULL, &(tickwire_asobi_status){.size = sizeof(tickwire_asobi_status)}));
    NO_HANDLE(tickwire_asobi_set_motion(NULL, NULL));
    NO_HANDLE(tickwire_asobi_smoothed_entity(NULL, 1, (double[2]){0}, 2));
    NO_HANDLE(tickwire_asobi_set_predicted(NULL, (double[2]){0}, 2, false));
    NO_HANDLE_ZEROES(smoothed, tickwire_asobi_smoothed(NULL, DIRTY(out.smoothed)));
    NO_HANDLE_ZEROES(clock, tickwire_asobi_get_clock(NULL, DIRTY(out.clock)));
    NO_HANDLE_ZEROES(batch, tickwire_asobi_poll(NULL, DIRTY(out.batch)));
    NO_HANDLE_ZEROES(request, tickwire_asobi_call(NULL, TICKWIRE_STR("saves.list"), NULL, DIRTY(out.request)));
    NO_HANDLE_ZEROES(request, tickwire_asobi_call_text(NULL, TICKWIRE_STR("saves.list"), NULL, 0, DIRTY(out.request)));
    NO_HANDLE_ZEROES(request, tickwire_asobi_connect(NULL, DIRTY(out.request)));
    NO_HANDLE_ZEROES(event, tickwire_asobi_wait(NULL, 1, 0, DIRTY(out.event)));
    NO_HANDLE_ZEROES(seq, tickwire_asobi_send_world_input(NULL, NULL, -1, DIRTY(out.seq)));
    NO_HANDLE_ZEROES(tokens, tickwire_asobi_tokens(NULL, DIRTY(out.tokens)));
    NO_HANDLE_ZEROES(count, tickwire_asobi_updates(NULL, &second.updates, DIRTY(out.count)));
    NO_HANDLE_ZEROES(count, tickwire_asobi_handles(NULL, &second.handles, DIRTY(out.count)));
    NO_HANDLE_ZEROES(count, tickwire_asobi_column(NULL, TICKWIRE_STR("x"), &second.column, DIRTY(out.count)));
    NO_HANDLE_ZEROES(entity, tickwire_asobi_entity(NULL, 1, DIRTY(out.entity)));
    NO_HANDLE_ZEROES(entity, tickwire_asobi_find_entity(NULL, TICKWIRE_STR("n1"), DIRTY(out.entity)));
    NO_HANDLE_ZEROES(field, tickwire_asobi_entity_field(NULL, 1, TICKWIRE_STR("x"), DIRTY(out.field)));
}

static void too_early(void) {
    FAILS(INVALID_STATE, tickwire_asobi_connect(client, NULL), "sign in");
    FAILS(INVALID_STATE, tickwire_asobi_call(client, TICKWIRE_STR("saves.list"), NULL, NULL), "sign in");
    FAILS(INVALID_STATE, tickwire_asobi_call(client, TICKWIRE_STR("world.leave"), NULL, NULL), "connect first");
    FAILS(INVALID_STATE, tickwire_asobi_send_world_input(client, NULL, -1, NULL), "connected");
    FAILS(INVALID_STATE, tickwire_asobi_send_match_input(client, NULL), "connected");
}

static int32_t call_with_text(tickwire_text name, tickwire_text value) {
    return tickwire_asobi_call_text(client, TICKWIRE_STR("saves.get"), &(tickwire_text_argument){name, value}, 1, NULL);
}

static void requests(void) {
    FAILS(NOT_FOUND, tickwire_asobi_call(client, TICKWIRE_STR("world.jion"), NULL, DIRTY(out.request)), "world.jion");
    CHECK(IS_ZERO(out.request));
    INVALID(tickwire_asobi_call(client, NULL_TEXT, NULL, NULL), "operation is NULL");
    INVALID(tickwire_asobi_call(client, TICKWIRE_STR(NULL), NULL, NULL), "operation is NULL");
    INVALID(tickwire_asobi_call(client, NOT_UTF8, NULL, NULL), "operation is not UTF-8");
    INVALID(tickwire_asobi_call(client, "x", SIZE_MAX - 1, NULL, NULL), "impossible length");
    INVALID(tickwire_asobi_call(client, TICKWIRE_STR("world.join"), NULL, NULL), "world_id");
    INVALID(tickwire_asobi_call_text(client, NOT_UTF8, NULL, 0, NULL), "operation is not UTF-8");
    INVALID(tickwire_asobi_call_text(client, TICKWIRE_STR("saves.get"), NULL, 1, NULL), "arguments is NULL");
    INVALID(call_with_text((tickwire_text){NULL_TEXT}, (tickwire_text){"a", 1}), "name is NULL");
    INVALID(call_with_text((tickwire_text){"slot", 4}, (tickwire_text){NOT_UTF8}), "slot is not UTF-8");
    FAILS(NOT_FOUND, tickwire_asobi_wait(client, 0, 0, DIRTY(out.event)), "request 0");
    CHECK(IS_ZERO(out.event));

    // A refused wait leaves the result for the next.
    uint32_t request = start(client, "saves.list", NULL);
    INVALID(tickwire_asobi_wait(client, request, 0, NULL), "result is NULL");
    success_of(client, request);
    FAILS(NOT_FOUND, tickwire_asobi_wait(client, request, 0, &out.event), "its result was given");
    FAILS(LIMIT, tickwire_asobi_send_world_input(client, NULL, INT64_MAX, DIRTY(out.seq)), "seq");
    CHECK(IS_ZERO(out.seq));
}

static void refused_payload(const tickwire_payload *payload, const char *cause) {
    for (int export = 0; export < 3; export++) {
        int32_t code = export == 0   ? tickwire_asobi_call(client, TICKWIRE_STR("world.list"), payload, NULL)
                       : export == 1 ? tickwire_asobi_send_world_input(client, payload, -1, NULL)
                                     : tickwire_asobi_send_match_input(client, payload);
        if (code != TICKWIRE_ERROR_INVALID_ARGUMENT || !contains(tickwire_asobi_last_error(client), cause)) {
            fail(__FILE__, __LINE__, cause, client);
        }
    }
}

// Sends {"k": value}, with the data "k\xff".
static void refused_value(tickwire_node value, const char *cause) {
    tickwire_node nodes[] = {{.kind = TICKWIRE_KIND_OBJECT, .len = 1}, {.kind = TICKWIRE_KIND_TEXT, .len = 1}, value};
    refused_payload(&(tickwire_payload){.nodes = nodes, .node_count = 3, .data = {"k\xff", 2}}, cause);
}

static void payloads(void) {
    refused_payload(JSON("{\"dx\":"), "JSON");
    refused_payload(JSON("[1]"), "object");
    refused_payload(&(tickwire_payload){.raw = {NOT_UTF8}}, "payload.raw is not UTF-8");
    refused_payload(&(tickwire_payload){.raw = {NULL_TEXT}}, "payload.raw is NULL");
    refused_payload(&(tickwire_payload){.node_count = 1}, "payload.nodes is NULL");
    refused_value((tickwire_node){.kind = 99}, "kind");
    refused_value((tickwire_node){.kind = TICKWIRE_KIND_ABSENT}, "kind");
    refused_value((tickwire_node){.kind = TICKWIRE_KIND_TEXT, .offset = UINT32_MAX, .len = 2}, "data");
    refused_value((tickwire_node){.kind = TICKWIRE_KIND_TEXT, .offset = 1, .len = 1}, "UTF-8");
    refused_value((tickwire_node){.kind = TICKWIRE_KIND_ARRAY, .len = UINT32_MAX}, "nodes");
    refused_value((tickwire_node){.kind = TICKWIRE_KIND_FLOAT, .number = NAN}, "NaN");

    const tickwire_payload *reply = success_of(client, start(client, "saves.list", NULL))->payload;
    CHECK(!tickwire_payload_get(NULL, NULL, TICKWIRE_STR("saves")) && !tickwire_payload_get(reply, NULL, NULL_TEXT));
    CHECK(!tickwire_payload_get(reply, NULL, NOT_UTF8) && !tickwire_payload_get(reply, NULL, TICKWIRE_STR("unknown")));
    tickwire_node foreign = {.kind = TICKWIRE_KIND_TEXT, .len = 1000};
    CHECK(!tickwire_payload_get(reply, &foreign, TICKWIRE_STR("saves")));
    CHECK(equals(tickwire_payload_text(reply, &foreign), "") && equals(tickwire_payload_text(reply, reply->nodes), ""));
    CHECK(equals(tickwire_payload_text(NULL, &foreign), "") && tickwire_payload_text(reply, NULL).ptr);
}

static void settings(void) {
    CHECK_DIAGNOSTICS(tickwire_asobi, client);
    INVALID(tickwire_asobi_poll(client, NULL), "batch is NULL");
    INVALID(tickwire_asobi_set(client, 99, true), "99 is not a tickwire_switch");
    INVALID(tickwire_asobi_tokens(client, NULL), "tokens is NULL");
    INVALID(tickwire_asobi_set_tokens(client, NULL), "tokens is NULL");
    INVALID(tickwire_asobi_set_tokens(client, &(tickwire_tokens){.refresh = {NOT_UTF8}}), "tokens.refresh");
    INVALID(tickwire_asobi_set_tokens(client, &(tickwire_tokens){.access = {TICKWIRE_STR("a\r\nb: c")}}), "token");
    INVALID(tickwire_asobi_get_status(client, NULL), "status is NULL");
    INVALID(tickwire_asobi_get_status(client, &(tickwire_asobi_status){0}), "status.size");

    // A game built with an older, shorter struct.
    tickwire_asobi_status older = {.size = offsetof(tickwire_asobi_status, plane_name), .replaying = true};
    OK(client, tickwire_asobi_get_status(client, &older));
    CHECK(older.connection == TICKWIRE_CONNECTION_CONNECTED && !older.plane_name.ptr && older.replaying);
}

static void entities(void) {
    INVALID(tickwire_asobi_handles(client, NULL, DIRTY(out.count)), "array is NULL");
    CHECK(IS_ZERO(out.count));
    INVALID(tickwire_asobi_updates(client, NULL, DIRTY(out.count)), "array is NULL");
    INVALID(tickwire_asobi_updates(client, &out.updates, NULL), "count is NULL");
    INVALID(tickwire_asobi_handles(client, &out.handles, NULL), "count is NULL");
    INVALID(tickwire_asobi_column(client, TICKWIRE_STR("x"), NULL, &out.count), "array is NULL");
    INVALID(tickwire_asobi_column(client, NULL_TEXT, &out.column, &second.count), "name is NULL");
    INVALID(tickwire_asobi_column(client, NOT_UTF8, DIRTY(out.column), DIRTY(second.count)), "name is not UTF-8");
    CHECK(IS_ZERO(out.column) && IS_ZERO(second.count));
    INVALID(tickwire_asobi_entity(client, 1, NULL), "entity is NULL");
    FAILS(NOT_FOUND, tickwire_asobi_entity(client, 0, &out.entity), "handle");
    FAILS(NOT_FOUND, tickwire_asobi_entity(client, UINT32_MAX, DIRTY(out.entity)), "handle");
    CHECK(IS_ZERO(out.entity));
    INVALID(tickwire_asobi_find_entity(client, TICKWIRE_STR("n1"), NULL), "entity is NULL");
    INVALID(tickwire_asobi_find_entity(client, NULL_TEXT, &out.entity), "id is NULL");
    INVALID(tickwire_asobi_find_entity(client, NOT_UTF8, &out.entity), "id is not UTF-8");
    FAILS(NOT_FOUND, tickwire_asobi_find_entity(client, TICKWIRE_STR("nobody"), &out.entity), "id");
    INVALID(tickwire_asobi_entity_field(client, 1, TICKWIRE_STR("x"), NULL), "value is NULL");
    INVALID(tickwire_asobi_entity_field(client, 1, NOT_UTF8, &out.field), "name is not UTF-8");
    FAILS(NOT_FOUND, tickwire_asobi_entity_field(client, 0, TICKWIRE_STR("x"), DIRTY(out.field)), "handle");
    CHECK(IS_ZERO(out.field));
}

static void motion(void) {
    tickwire_motion_config config = {.size = sizeof config, .predict = true, .field_count = 1};
    double values[2] = {0};
    INVALID(tickwire_asobi_set_motion(client, &(tickwire_motion_config){0}), "config.size");
    INVALID(tickwire_asobi_set_motion(client, &config), "fields is NULL");
    config.fields = &(tickwire_smoothed_field){.name = {NOT_UTF8}};
    INVALID(tickwire_asobi_set_motion(client, &config), "is not UTF-8");
    config.field_count = 0;
    OK(client, tickwire_asobi_set_motion(client, &config));
    poll_batch(client);
    OK(client, tickwire_asobi_find_entity(client, TICKWIRE_STR("n1"), &out.entity));
    INVALID(tickwire_asobi_smoothed(client, NULL), "smoothed is NULL");
    INVALID(tickwire_asobi_smoothed_entity(client, out.entity.handle, NULL, 2), "values is NULL");
    INVALID(tickwire_asobi_smoothed_entity(client, out.entity.handle, values, 1), "2");
    FAILS(NOT_FOUND, tickwire_asobi_smoothed_entity(client, 0, values, 2), "handle");
    INVALID(tickwire_asobi_set_predicted(client, NULL, 2, false), "values is NULL");
    INVALID(tickwire_asobi_set_predicted(client, values, 1, false), "2");
    INVALID(tickwire_asobi_get_clock(client, NULL), "clock is NULL");
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    CHECK(contains(tickwire_version(), "."));
    creating(config);
    null_handle();
    client = create(&config);
    too_early();
    tickwire_asobi_destroy(client);

    client = play(&config, "idle");
    requests();
    payloads();
    settings();
    entities();
    motion();

    // The client still works, and no refused input used up a number.
    const tickwire_event *ack;
    OK(client, tickwire_asobi_send_world_input(client, JSON("{}"), -1, NULL));
    UNTIL(ack, ack = find_event(poll_batch(client), TICKWIRE_EVENT_ACK));
    CHECK(ack->number == 1);
    tickwire_asobi_destroy(client);
}
