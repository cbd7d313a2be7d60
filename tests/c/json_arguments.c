// Bad arguments to the JSON exports give an error that names the cause.

#include "support.h"

static tickwire_json *json;

#define LAST_ERROR tickwire_json_last_error(json)
#include "refusals.h"

int main(void) {
    tickwire_payload value;
    tickwire_text encoded;
    tickwire_json_destroy(NULL);
    CHECK(tickwire_json_create(NULL) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    NO_HANDLE(tickwire_json_decode(NULL, TICKWIRE_STR("1"), DIRTY(value)));
    NO_HANDLE(tickwire_json_encode(NULL, JSON("1"), DIRTY(encoded)));
    CHECK(IS_ZERO(value) && IS_ZERO(encoded));

    CHECK(tickwire_json_create(&json) == TICKWIRE_OK);
    INVALID(tickwire_json_decode(json, TICKWIRE_STR("1"), NULL), "value is NULL");
    INVALID(tickwire_json_decode(json, NULL_TEXT, &value), "JSON is NULL");
    INVALID(tickwire_json_decode(json, NOT_UTF8, &value), "JSON is not UTF-8");
    INVALID(tickwire_json_decode(json, TICKWIRE_STR("[1,]"), &value), "column 4");
    INVALID(tickwire_json_encode(json, JSON("1"), NULL), "encoded is NULL");
    INVALID(tickwire_json_encode(json, &(tickwire_payload){.node_count = 1}, &encoded), "payload.nodes is NULL");
    CHECK(tickwire_json_encode(json, JSON("[ 1 ]"), &encoded) == TICKWIRE_OK && equals(encoded, "[1]"));
    tickwire_json_destroy(json);
}
