// Plays in an Asobi world: signs in as a guest, joins, walks in a square and draws what it sees.
//
//     cargo xtask demo
//     cc -Iinclude examples/c/{world,screen,tour}.c -Ltarget/debug -ltickwire -o world
//     LD_LIBRARY_PATH=target/debug ./world http://localhost:8084 arena
//
// This file is all that a game needs. screen.c stands in for your renderer, and tour.c is the demo's script.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "screen.h"
#include "tickwire.h"
#include "tour.h"

static void check(tickwire_asobi *client, int32_t code) {
    if (code != TICKWIRE_OK) {
        tickwire_text cause = tickwire_asobi_last_error(client);
        screen_fail("%.*s", (int)cause.len, cause.ptr);
    }
}

// None of these calls blocks. Each request waits for the one before it, and ends in one TICKWIRE_EVENT_RESULT.
static uint32_t join(tickwire_asobi *client, const char *mode) {
    tickwire_device device; // A game saves this, to come back as the same guest.
    if (tickwire_asobi_generate_device(&device) != TICKWIRE_OK) screen_fail("the system gave no random bytes");
    tickwire_text_argument guest[] = {
        {{TICKWIRE_STR("device_id")}, {TICKWIRE_STR(device.id)}},
        {{TICKWIRE_STR("device_secret")}, {TICKWIRE_STR(device.secret)}},
    };
    tickwire_text_argument world = {{TICKWIRE_STR("mode")}, {TICKWIRE_STR(mode)}};
    uint32_t request;
    check(client, tickwire_asobi_call_text(client, TICKWIRE_STR("auth.guest"), guest, 2, NULL));
    check(client, tickwire_asobi_connect(client, NULL));
    check(client, tickwire_asobi_call_text(client, TICKWIRE_STR("world.find_or_create"), &world, 1, &request));
    return request;
}

static void handle(const tickwire_event *event, uint32_t join_request) {
    const tickwire_failure *failure = event->failure;
    switch (event->kind) {
    case TICKWIRE_EVENT_RESULT:
    case TICKWIRE_EVENT_DISCONNECTED:
    case TICKWIRE_EVENT_REJOIN_FAILED:
        if (failure) {
            tickwire_text code = failure->code, message = failure->message, details = failure->details.raw;
            screen_fail("%.*s: %.*s %.*s", (int)code.len, code.ptr, (int)message.len, message.ptr, (int)details.len,
                        details.ptr);
        }
        if (event->id == join_request) {
            const tickwire_node *node = tickwire_payload_get(event->payload, NULL, TICKWIRE_STR("world_id"));
            tickwire_text id = tickwire_payload_text(event->payload, node);
            screen_log("joined world %.*s", (int)id.len, id.ptr);
        }
        break;
    case TICKWIRE_EVENT_PLANE:
        screen_log("UDP plane %.*s%s%.*s", (int)event->name.len, event->name.ptr, event->text.len ? ": " : "",
                   (int)event->text.len, event->text.ptr);
        break;
    case TICKWIRE_EVENT_ACK:
        screen_show_ack(event->number);
        break;
    default: // Entities come as events too, but this game reads them as columns.
        break;
    }
}

static void walk(tickwire_asobi *client, unsigned frame) {
    static const int steps[4][2] = {{2, 0}, {0, 2}, {-2, 0}, {0, -2}};
    const int *step = steps[frame / 20 % 4];
    char json[64];
    snprintf(json, sizeof json, "{\"kind\":\"move\",\"dx\":%d,\"dy\":%d}", step[0], step[1]);
    tickwire_payload input = {.raw = {TICKWIRE_STR(json)}};
    int32_t code = tickwire_asobi_send_world_input(client, &input, -1, NULL);
    // An input is refused while the connection is being restored, or past the server's rate. The next frame has another.
    if (code != TICKWIRE_ERROR_INVALID_STATE && code != TICKWIRE_ERROR_RATE_LIMITED) check(client, code);
}

static void draw(tickwire_asobi *client, const tickwire_asobi_status *status, const tickwire_stats *stats) {
    const double *x, *y;
    size_t count;
    check(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &count));
    check(client, tickwire_asobi_column(client, TICKWIRE_STR("y"), &y, &count));

    // In this game, a player's entity has the player's id.
    tickwire_tokens tokens;
    tickwire_entity me;
    check(client, tickwire_asobi_tokens(client, &tokens));
    bool found = tickwire_asobi_find_entity(client, tokens.player_id.ptr, tokens.player_id.len, &me) == TICKWIRE_OK;
    screen_draw(x, y, count, found ? me.index : count, status, stats);
}

int main(int argc, char **argv) {
    bool cut_udp = argc == 4 && strcmp(argv[3], "--cut-udp") == 0;
    if (argc != 3 && !cut_udp) screen_fail("usage: world URL MODE [--cut-udp]");

    tickwire_asobi_config config = {.size = sizeof config, .url = {TICKWIRE_STR(argv[1])}, .datagram = true};
    tickwire_asobi *client;
    char error[256];
    if (tickwire_asobi_create(&config, &client, error, sizeof error) != TICKWIRE_OK) screen_fail("%s", error);
    uint32_t join_request = join(client, argv[2]);

    for (unsigned frame = 0;; frame++) {
        tickwire_batch batch;
        check(client, tickwire_asobi_poll(client, &batch));
        for (size_t i = 0; i < batch.event_count; i++) handle(&batch.events[i], join_request);

        tickwire_asobi_status status = {.size = sizeof status};
        check(client, tickwire_asobi_get_status(client, &status));
        if (status.in_world) {
            walk(client, frame);
            tickwire_stats stats = {.size = sizeof stats};
            check(client, tickwire_asobi_get_stats(client, &stats));
            draw(client, &status, &stats);
            if (tour_is_over(client, &status, &stats, cut_udp)) break;
        }
        screen_wait_for_frame();
    }
    tickwire_asobi_destroy(client);
    return EXIT_SUCCESS;
}
