// A thousand clients, destroyed in every state, leave no thread and no descriptor behind.

#include "process.h"
#include "support.h"

enum state { NEW, SIGNING_IN, SIGNED_IN, CONNECTING, CONNECTED, STALLED, RECONNECTING, JOINING, PLAYING, LEFT, STATES };

static void advance(tickwire_asobi *client, enum state state) {
    if (state == NEW) return;
    uint32_t request = start_guest(client);
    if (state == SIGNING_IN) return;
    success_of(client, request);
    if (state == SIGNED_IN) return;
    request = start_connect(client);
    if (state == CONNECTING) return;
    success_of(client, request);
    if (state == CONNECTED) return;
    if (state == STALLED) {
        set_sandbox(client, "{\"stall_open_sockets\":true}");
        start(client, "world.list", NULL);
        return;
    }
    if (state == RECONNECTING) {
        set_sandbox(client, "{\"drop_sockets\":true}");
        const tickwire_event *lost;
        UNTIL(lost, lost = find_event(poll_batch(client), TICKWIRE_EVENT_RECONNECTING));
        return;
    }
    request = start(client, "world.create", "{\"mode\":\"idle\"}");
    if (state == JOINING) return;
    success_of(client, request);
    // This one goes with a batch on loan, as from inside a handler.
    UNTIL(status_of(client).plane == TICKWIRE_PLANE_ACTIVE, poll_batch(client));
    if (state == LEFT) OK(client, tickwire_asobi_disconnect(client));
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    config.datagram = true;
    int threads_before = threads(), descriptors_before = descriptors();
    for (int cycle = 0; cycle < 1000; cycle++) {
        config.no_thread = cycle / STATES % 2;
        tickwire_asobi *client = create(&config);
        advance(client, cycle % STATES);
        CHECK(descriptors() > descriptors_before);
        tickwire_asobi_destroy(client);
    }
    // A name lookup may outlive its client.
    UNTIL(threads() == threads_before && descriptors() == descriptors_before, 0);
}
