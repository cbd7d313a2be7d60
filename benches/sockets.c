// One row of `cargo xtask bench sockets`: a game at 60 frames a second in the sandbox's crowd, through the C API.
// It takes the sandbox's URL, the file of its certificate, and the wire: "JSON", "binary" or "plane".

#include <time.h>

#include "../tests/c/allocator.h"
#include "../tests/c/support.h"

// The buffers that a large keyframe took are given back after 2 s, and then grow once more to fit the ticks.
#define WARM_UP_SECONDS 2.5
#define MEASURED_SECONDS 2.5

static double micros(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// The game's own thread spends most of its CPU on sleeping, so only its calls to the library count.
static double cpu_of_other_threads(void) { return micros(CLOCK_PROCESS_CPUTIME_ID) - micros(CLOCK_THREAD_CPUTIME_ID); }

typedef struct cost {
    double in_poll, in_calls, longest_poll;
    size_t entities;
} cost;

// Polls, takes the positions as columns, and answers each tick with an input.
static void frame(tickwire_asobi *client, cost *cost) {
    const double *x, *y;
    // The first reading of a clock after a sleep is slow, and is not the library's cost.
    micros(CLOCK_THREAD_CPUTIME_ID);
    micros(CLOCK_MONOTONIC);
    double cpu = micros(CLOCK_THREAD_CPUTIME_ID), start = micros(CLOCK_MONOTONIC);
    tickwire_batch batch = poll_batch(client);
    double elapsed = micros(CLOCK_MONOTONIC) - start;
    cost->in_poll += micros(CLOCK_THREAD_CPUTIME_ID) - cpu;
    if (elapsed > cost->longest_poll) cost->longest_poll = elapsed;

    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &cost->entities));
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("y"), &y, &cost->entities));
    if (batch.event_count > 0 && batch.events[batch.event_count - 1].kind == TICKWIRE_EVENT_TICK) {
        OK(client, tickwire_asobi_send_world_input(client, JSON("{\"kind\":\"move\",\"dx\":1,\"dy\":0}"), -1, NULL));
    }
    cost->in_calls += micros(CLOCK_THREAD_CPUTIME_ID) - cpu;
}

static cost play_for(tickwire_asobi *client, double duration) {
    cost cost = {0};
    for (double end = seconds() + duration; seconds() < end; sleep_ms(16)) frame(client, &cost);
    return cost;
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    tickwire_asobi_config config = sandbox_config(argc, argv);
    config.binary_wire = strcmp(argv[3], "binary") == 0;
    config.datagram = strcmp(argv[3], "plane") == 0;
    tickwire_asobi *client = play(&config, "crowd");
    if (config.datagram) UNTIL(stats_of(client).pose_datagrams > 0, poll_batch(client));
    play_for(client, WARM_UP_SECONDS);

    tickwire_stats before = stats_of(client);
    unsigned long allocated = allocations();
    double other_threads = cpu_of_other_threads();
    cost cost = play_for(client, MEASURED_SECONDS);
    other_threads = cpu_of_other_threads() - other_threads;
    allocated = allocations() - allocated;
    tickwire_stats after = stats_of(client);

    // The crowd is one zone, so a frame is a tick.
    double ticks = (double)(after.frames - before.frames), npcs = (double)cost.entities - 1;
    CHECK(ticks > 0 && after.malformed_frames == 0);
    CHECK(!config.datagram || status_of(client).plane == TICKWIRE_PLANE_ACTIVE);
    printf("| %s%s | %.0f | %.0f | %.1f | %.0f | %.1f | %.2f | ", argv[3], config.ca_pem.len ? ", TLS" : "", npcs,
           ticks / MEASURED_SECONDS, cost.in_poll / ticks, cost.longest_poll, (cost.in_calls + other_threads) / ticks,
           (double)allocated / ticks);
    if (config.datagram) {
        double poses = (double)(after.poses_first + after.poses_late - before.poses_first - before.poses_late);
        printf("%.0f ", poses / ticks);
    }
    printf("|\n");
    tickwire_asobi_destroy(client);
}
