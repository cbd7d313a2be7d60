// A steady tick, with its input and ack, allocates nothing on any thread: on each wire, over plain sockets.

#include "allocator.h"
#include "support.h"

enum { STEADY_TICKS = 30, MOST_TICKS = 300 };

static unsigned kinds_in(tickwire_batch batch) {
    unsigned kinds = 0;
    for (size_t i = 0; i < batch.event_count; i++) kinds |= batch.events[i].kind < 32 ? 1u << batch.events[i].kind : 0;
    return kinds;
}

// Sends an input, then reads every frame until the input is acknowledged and entities have moved.
static void tick(tickwire_asobi *client, int number) {
    uint64_t seq;
    const char *input = number % 2 ? "{\"kind\":\"move\",\"dx\":1,\"dy\":0}" : "{\"kind\":\"move\",\"dx\":-1,\"dy\":0}";
    OK(client, tickwire_asobi_send_world_input(client, JSON(input), -1, &seq));
    unsigned awaited = 1u << TICKWIRE_EVENT_ACK | 1u << TICKWIRE_EVENT_ENTITY_UPDATED;
    UNTIL(!awaited, awaited &= ~kinds_in(poll_batch(client)));

    const double *x;
    size_t count;
    tickwire_entity npc;
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &count));
    OK(client, tickwire_asobi_find_entity(client, TICKWIRE_STR("n1"), &npc));
    CHECK(count == 401 && status_of(client).in_world);
}

// Buffers grow to fit the largest burst so far, which depends on the machine's load. So the test asks for one long
// run of ticks with no allocation, and not that it start at a given tick.
static void settles(const char *wire, tickwire_asobi_config config) {
    unsigned long at_start = allocations();
    tickwire_asobi *client = play(&config, "crowd");
    CHECK(allocations() > at_start);
    if (config.datagram) UNTIL(stats_of(client).poses_first > 0, poll_batch(client));

    unsigned long before = allocations();
    for (int number = 0, clean = 0; clean < STEADY_TICKS; number++) {
        unsigned long so_far = allocations();
        tick(client, number);
        clean = allocations() == so_far ? clean + 1 : 0;
        if (number == MOST_TICKS) {
            fprintf(stderr, "%s: %lu allocations in %d ticks\n", wire, allocations() - before, MOST_TICKS);
            exit(EXIT_FAILURE);
        }
    }
    CHECK(!config.datagram || status_of(client).plane == TICKWIRE_PLANE_ACTIVE);
    tickwire_asobi_destroy(client);
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    settles("JSON", config);
    config.binary_wire = true;
    settles("binary", config);
    config.datagram = true;
    settles("poses", config);
}
