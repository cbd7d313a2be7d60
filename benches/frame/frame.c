// The C side of `cargo xtask bench frame`. The others are the same game, and take and print the same.
// It takes the sandbox's URL, what to read, the mode of a world to join or "none", and the JSON of a save. It prints the
// median time of a frame in which there was something to read, in µs.

#include "../../tests/c/support.h"

#define WARM_UP_TICKS 200
#define MEASURED_TICKS 100
#define FRAMES_A_REQUEST 3

static double sum;

static void read_columns(tickwire_asobi *client) {
    const double *x, *y;
    size_t count;
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &count));
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("y"), &y, &count));
    double total = 0;
    for (size_t i = 0; i < count; i++) total += x[i] + y[i];
    sum += total;
}

// Sums the x of each of a match's players.
static void read_message(const tickwire_payload *payload) {
    const tickwire_node *players = tickwire_payload_get(payload, NULL, TICKWIRE_STR("players"));
    sum += payload->nodes->len;
    if (!players) return;
    for (const tickwire_node *key = players + 1; key < players + players->span; key += 1 + key[1].span) {
        sum += tickwire_payload_get(payload, key + 1, TICKWIRE_STR("x"))->number;
    }
}

// Tells whether there was anything.
static bool read_events(tickwire_batch batch) {
    bool any = false;
    for (const tickwire_event *event = batch.events; event < batch.events + batch.event_count; event++) {
        for (size_t i = 0; i < event->field_count; i++) sum += event->fields[i].number;
        if (event->payload && event->payload->node_count > 0) read_message(event->payload);
        any |= event->payload || event->kind == TICKWIRE_EVENT_TICK;
    }
    return any;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void succeed(tickwire_asobi *client, const char *operation, const char *format, const char *part) {
    static char json[1 << 16];
    CHECK(snprintf(json, sizeof json, format, part) < (int)sizeof json);
    success_of(client, start(client, operation, json));
}

int main(int argc, char **argv) {
    CHECK(argc == 5);
    bool columns = strcmp(argv[2], "columns") == 0, replies = strcmp(argv[2], "replies") == 0;
    tickwire_asobi_config config = sandbox_config(2, argv);
    config.binary_wire = true;
    tickwire_asobi *client = create(&config);
    success_of(client, start_guest(client));
    success_of(client, start_connect(client));
    if (strcmp(argv[3], "none") != 0) succeed(client, "world.find_or_create", "{\"mode\":\"%s\"}", argv[3]);
    if (replies) succeed(client, "saves.put", "{\"slot\":\"main\",\"data\":%s}", argv[4]);
    OK(client, tickwire_asobi_group_updates(client, columns));

    double times[WARM_UP_TICKS + MEASURED_TICKS];
    for (size_t ticks = 0, frame = 0; ticks < COUNT(times); sleep_ms(16), frame++) {
        // The first reading of the clock after a sleep is slow, and is not the library's cost.
        seconds();
        double before = seconds();
        bool any = read_events(poll_batch(client));
        if (columns) read_columns(client);
        if (any) times[ticks++] = seconds() - before;
        if (replies && frame % FRAMES_A_REQUEST == 0) start(client, "saves.get", "{\"slot\":\"main\"}");
    }
    CHECK(sum != 0);
    qsort(times + WARM_UP_TICKS, MEASURED_TICKS, sizeof *times, ascending);
    printf("%f\n", times[WARM_UP_TICKS + MEASURED_TICKS / 2] * 1e6);
    tickwire_asobi_destroy(client);
}
