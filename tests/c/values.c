// Values that other clients have damaged survive both ways: as nodes and as JSON, by REST and by socket.

#include "support.h"

#define PAST_DOUBLES INT64_C(9007199254740993)
#define VALUES "[9007199254740993,-9223372036854775808,9223372036854775807,{},[],null,true,0.1,\"a\\u0000\xc3\xa9\"]"

// {"method": "sandbox.echo", "params": {"v": VALUES}}
static const char data[] = "methodsandbox.echoparamsva\0\xc3\xa9";
static const tickwire_node call[] = {
    {.kind = TICKWIRE_KIND_OBJECT, .len = 2},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 0, .len = 6},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 6, .len = 12},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 18, .len = 6},
    {.kind = TICKWIRE_KIND_OBJECT, .len = 1},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 24, .len = 1},
    {.kind = TICKWIRE_KIND_ARRAY, .len = 9},
    {.kind = TICKWIRE_KIND_INT, .integer = PAST_DOUBLES},
    {.kind = TICKWIRE_KIND_INT, .integer = INT64_MIN},
    {.kind = TICKWIRE_KIND_INT, .integer = INT64_MAX},
    {.kind = TICKWIRE_KIND_OBJECT},
    {.kind = TICKWIRE_KIND_ARRAY},
    {.kind = TICKWIRE_KIND_NULL},
    {.kind = TICKWIRE_KIND_BOOL, .integer = 1},
    {.kind = TICKWIRE_KIND_FLOAT, .number = 0.1},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 25, .len = 4},
};
enum { ARRAY_AT = 6 };

static void check_values(const tickwire_payload *payload, const tickwire_node *got) {
    CHECK(got && got->span == COUNT(call) - ARRAY_AT);
    for (const tickwire_node *sent = &call[ARRAY_AT]; sent < call + COUNT(call); sent++, got++) {
        CHECK(got->kind == sent->kind && got->len == sent->len);
        if (sent->kind == TICKWIRE_KIND_INT || sent->kind == TICKWIRE_KIND_BOOL) CHECK(got->integer == sent->integer);
        if (sent->kind == TICKWIRE_KIND_FLOAT) CHECK(got->number == sent->number);
        if (sent->kind == TICKWIRE_KIND_TEXT) {
            CHECK(memcmp(tickwire_payload_text(payload, got).ptr, data + sent->offset, sent->len) == 0);
        }
    }
}

static void echo(tickwire_asobi *client, const char *operation, const tickwire_payload *arguments) {
    uint32_t request;
    OK(client, tickwire_asobi_call(client, TICKWIRE_STR(operation), arguments, &request));
    const tickwire_payload *reply = success_of(client, request)->payload;
    check_values(reply, tickwire_payload_get(reply, NULL, TICKWIRE_STR("v")));
    CHECK(equals(reply->raw, "{\"v\":" VALUES "}"));
}

static void details_of_a_refusal(tickwire_asobi *client) {
    uint32_t request = start(client, "rpc.call", "{\"method\":\"sandbox.set\",\"params\":{\"no_such\":1}}");
    const tickwire_failure *failure = result_of(client, request)->failure;
    CHECK(failure && tickwire_payload_get(&failure->details, NULL, TICKWIRE_STR("cause")));
    CHECK(contains(failure->details.raw, "{\"cause\":\"no_such"));
}

static void entity_fields(tickwire_asobi *client) {
    set_sandbox(client, "{\"spawn_entity\":{\"id\":\"chest\",\"fields\":"
                        "{\"x\":150,\"y\":150,\"owner\":9007199254740993,\"items\":" VALUES "}}}");
    tickwire_entity chest;
    tickwire_field owner, items;
    UNTIL(tickwire_asobi_find_entity(client, TICKWIRE_STR("chest"), &chest) == TICKWIRE_OK, poll_batch(client));
    OK(client, tickwire_asobi_entity_field(client, chest.handle, TICKWIRE_STR("owner"), &owner));
    OK(client, tickwire_asobi_entity_field(client, chest.handle, TICKWIRE_STR("items"), &items));
    CHECK(owner.kind == TICKWIRE_KIND_INT && owner.integer == PAST_DOUBLES && items.kind == TICKWIRE_KIND_ARRAY);
    check_values(items.nested, items.nested->nodes);
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    tickwire_asobi *client = play(&config, "idle");
    const char *operations[] = {"rpc.call", "rpc.post"};
    for (size_t i = 0; i < COUNT(operations); i++) {
        echo(client, operations[i], &(tickwire_payload){.nodes = call, .node_count = COUNT(call), .data = {data, 29}});
        echo(client, operations[i], JSON("{\"method\":\"sandbox.echo\",\"params\":{\"v\":" VALUES "}}"));
    }
    details_of_a_refusal(client);
    entity_fields(client);
    tickwire_asobi_destroy(client);
}
