#include "support.h"

#include <time.h>

#include "process.h"

void fail(const char *file, int line, const char *expected, tickwire_asobi *client) {
    tickwire_text cause = client ? tickwire_asobi_last_error(client) : (tickwire_text){"", 0};
    fprintf(stderr, "%s:%d: expected %s\n%.*s\n", file, line, expected, (int)cause.len, cause.ptr);
    exit(EXIT_FAILURE);
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_ms(long ms) { nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL); }

bool equals(tickwire_text text, const char *expected) { return text.len == strlen(expected) && contains(text, expected); }

bool contains(tickwire_text text, const char *part) {
    for (size_t at = 0, len = strlen(part); at + len <= text.len; at++) {
        if (len == 0 || memcmp(text.ptr + at, part, len) == 0) return true;
    }
    return false;
}

#ifdef __linux__
static int threads_at_start;

// On a slow machine a destroy leaves its thread to finish by itself, and Valgrind would take what it holds for a leak.
static void let_threads_finish(void) {
    for (double give_up = seconds() + 10; threads() > threads_at_start && seconds() < give_up;) sleep_ms(1);
}
#endif

tickwire_asobi_config sandbox_config(int argc, char **argv) {
    static char pem[8192];
    CHECK(argc >= 2);
#ifdef __linux__
    threads_at_start = threads();
    atexit(let_threads_finish);
#endif
    tickwire_asobi_config config = {.size = sizeof config, .url = {TICKWIRE_STR(argv[1])}, .request_timeout_ms = 60000};
    if (strncmp(argv[1], "https:", 6) == 0) {
        FILE *file = argc > 2 ? fopen(argv[2], "rb") : NULL;
        CHECK(file);
        config.ca_pem = (tickwire_text){pem, fread(pem, 1, sizeof pem, file)};
        fclose(file);
    }
    return config;
}

tickwire_asobi *create(const tickwire_asobi_config *config) {
    tickwire_asobi *client;
    char error[256];
    if (tickwire_asobi_create(config, &client, error, sizeof error) != TICKWIRE_OK) fail(__FILE__, __LINE__, error, NULL);
    return client;
}

tickwire_batch poll_batch(tickwire_asobi *client) {
    tickwire_batch batch;
    OK(client, tickwire_asobi_poll(client, &batch));
    return batch;
}

tickwire_asobi_status status_of(tickwire_asobi *client) {
    tickwire_asobi_status status = {.size = sizeof status};
    OK(client, tickwire_asobi_get_status(client, &status));
    return status;
}

tickwire_stats stats_of(tickwire_asobi *client) {
    tickwire_stats stats = {.size = sizeof stats};
    OK(client, tickwire_asobi_get_stats(client, &stats));
    return stats;
}

const tickwire_event *find_event(tickwire_batch batch, tickwire_event_kind kind) {
    for (size_t i = 0; i < batch.event_count; i++) {
        if (batch.events[i].kind == kind) return &batch.events[i];
    }
    return NULL;
}

uint32_t start(tickwire_asobi *client, const char *operation, const char *json) {
    uint32_t request;
    OK(client, tickwire_asobi_call(client, TICKWIRE_STR(operation), json ? JSON(json) : NULL, &request));
    return request;
}

uint32_t start_guest(tickwire_asobi *client) {
    tickwire_device device;
    CHECK(tickwire_asobi_generate_device(&device) == TICKWIRE_OK);
    char json[128];
    snprintf(json, sizeof json, "{\"device_id\":\"%s\",\"device_secret\":\"%s\"}", device.id, device.secret);
    return start(client, "auth.guest", json);
}

uint32_t start_connect(tickwire_asobi *client) {
    uint32_t request;
    OK(client, tickwire_asobi_connect(client, &request));
    return request;
}

const tickwire_event *result_of(tickwire_asobi *client, uint32_t request) {
    const tickwire_event *result;
    OK(client, tickwire_asobi_wait(client, request, 0, &result));
    CHECK(result->kind == TICKWIRE_EVENT_RESULT && result->id == request);
    return result;
}

const tickwire_event *success_of(tickwire_asobi *client, uint32_t request) {
    const tickwire_event *result = result_of(client, request);
    if (result->failure) fprintf(stderr, "%.*s\n", (int)result->failure->message.len, result->failure->message.ptr);
    CHECK(!result->failure);
    return result;
}

void set_sandbox(tickwire_asobi *client, const char *json) {
    char call[1024];
    snprintf(call, sizeof call, "{\"method\":\"sandbox.set\",\"params\":%s}", json);
    success_of(client, start(client, "rpc.post", call));
}

tickwire_asobi *play(const tickwire_asobi_config *config, const char *mode) {
    tickwire_asobi *client = create(config);
    char json[64];
    snprintf(json, sizeof json, "{\"mode\":\"%s\"}", mode);
    success_of(client, start_guest(client));
    success_of(client, start_connect(client));
    success_of(client, start(client, "world.create", json));
    tickwire_tokens tokens;
    tickwire_entity player;
    UNTIL(tickwire_asobi_find_entity(client, tokens.player_id.ptr, tokens.player_id.len, &player) == TICKWIRE_OK,
          (poll_batch(client), tickwire_asobi_tokens(client, &tokens)));
    return client;
}
