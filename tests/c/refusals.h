// Checks of refused calls. Define LAST_ERROR, the message of the handle under test, first.

#include "support.h"

#define NOT_UTF8 "\xff\xfe", 2
#define NULL_TEXT NULL, 3

#define FAILS(error, call, cause) check_refusal((call) == TICKWIRE_ERROR_##error, cause, __FILE__, __LINE__)
#define INVALID(call, cause) FAILS(INVALID_ARGUMENT, call, cause)
#define NO_HANDLE(call) INVALID(call, "handle is NULL")

// Fills an out-parameter with rubbish, for the call to clear.
#define DIRTY(result) (memset(&result, 0xAA, sizeof result), &result)
#define IS_ZERO(result) (memcmp(&result, (char[sizeof result]){0}, sizeof result) == 0)

static void check_refusal(bool has_the_code, const char *cause, const char *file, int line) {
    tickwire_text message = LAST_ERROR;
    if (has_the_code && contains(message, cause)) return;
    fprintf(stderr, "got %s code, and \"%.*s\"\n", has_the_code ? "the" : "another", (int)message.len, message.ptr);
    fail(file, line, cause, NULL);
}

// The diagnostics, which both kinds of client have.
#define CHECK_DIAGNOSTICS(kind, client)                                                                   \
    do {                                                                                                  \
        tickwire_link_conditions conditions = {.size = sizeof conditions, .loss = 2};                     \
        INVALID(kind##_get_stats(client, NULL), client ? "stats is NULL" : "handle is NULL");             \
        INVALID(kind##_set_log_level(client, 99), client ? "99 is not a tickwire_log" : "handle is NULL"); \
        INVALID(kind##_simulate_link(client, &conditions), client ? "loss is 2" : "handle is NULL");      \
    } while (0)
