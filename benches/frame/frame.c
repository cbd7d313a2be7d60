// The C side of `cargo xtask bench frame`. The others are the same game, and take and print the same.
// It takes the sandbox's URL, and "columns" or "events". It prints the median time of a frame that has a tick, in µs.

#include "../../tests/c/support.h"

#define WARM_UP_TICKS 200
#define MEASURED_TICKS 100

static double sum;

static void read_columns(tickwire_asobi *client) {
    const double *x, *y;
    size_t count;
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &count));
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("y"), &y, &count));
    for (size_t i = 0; i < count; i++) sum += x[i] + y[i];
}

static void read_events(tickwire_batch batch) {
    for (const tickwire_event *event = batch.events; event < batch.events + batch.event_count; event++) {
        if (event->kind != TICKWIRE_EVENT_ENTITY_UPDATED) continue;
        for (size_t i = 0; i < event->field_count; i++) sum += event->fields[i].number;
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    bool columns = strcmp(argv[2], "columns") == 0;
    tickwire_asobi_config config = sandbox_config(2, argv);
    config.binary_wire = true;
    tickwire_asobi *client = play(&config, "crowd");
    OK(client, tickwire_asobi_group_updates(client, columns));

    double times[WARM_UP_TICKS + MEASURED_TICKS];
    for (size_t ticks = 0; ticks < COUNT(times); sleep_ms(16)) {
        // The first reading of the clock after a sleep is slow, and is not the library's cost.
        seconds();
        double start = seconds();
        tickwire_batch batch = poll_batch(client);
        bool ticked = find_event(batch, TICKWIRE_EVENT_TICK) != NULL;
        columns ? read_columns(client) : read_events(batch);
        if (ticked) times[ticks++] = seconds() - start;
    }
    CHECK(sum > 0);
    qsort(times + WARM_UP_TICKS, MEASURED_TICKS, sizeof *times, ascending);
    printf("%f\n", times[WARM_UP_TICKS + MEASURED_TICKS / 2] * 1e6);
    tickwire_asobi_destroy(client);
}
