// `cargo xtask bench cpp`: a frame that has a tick, through the C API and through tickwire.hpp.
// One client takes the four ways in turn, so that they share the machine's noise. It takes the sandbox's URL, and prints
// the median time of each in µs: columns in C and in C++, then events in C and in C++.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "tickwire.hpp"

static constexpr size_t warm_up_ticks = 10, measured_ticks = 75;
static double sum;

// Each way plays one frame, and tells whether it had a tick.
template <bool columns>
static bool in_c(tickwire::Asobi &owner) {
    tickwire_asobi *client = owner.handle();
    tickwire_batch batch;
    tickwire_asobi_group_updates(client, columns);
    tickwire_asobi_poll(client, &batch);
    bool ticked = false;
    for (const tickwire_event *event = batch.events; event < batch.events + batch.event_count; event++) {
        ticked |= event->kind == TICKWIRE_EVENT_TICK;
        if (columns || event->kind != TICKWIRE_EVENT_ENTITY_UPDATED) continue;
        for (size_t i = 0; i < event->field_count; i++) sum += event->fields[i].number;
    }
    if (columns) {
        const double *x, *y;
        size_t count;
        tickwire_asobi_column(client, "x", 1, &x, &count);
        tickwire_asobi_column(client, "y", 1, &y, &count);
        for (size_t i = 0; i < count; i++) sum += x[i] + y[i];
    }
    return ticked;
}

template <bool columns>
static bool in_cpp(tickwire::Asobi &client) {
    bool ticked = false;
    client.group_updates(columns);
    for (const tickwire::Event event : client.poll()) {
        ticked |= event.kind() == TICKWIRE_EVENT_TICK;
        if (columns || event.kind() != TICKWIRE_EVENT_ENTITY_UPDATED) continue;
        for (const auto [name, value] : event.fields()) sum += value.number();
    }
    if (columns) {
        const tickwire::Span<double> x = client.column("x"), y = client.column("y");
        for (size_t i = 0; i < x.size(); i++) sum += x[i] + y[i];
    }
    return ticked;
}

static double time_a_tick(tickwire::Asobi &client, bool (*frame)(tickwire::Asobi &)) {
    for (;;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
        const auto start = std::chrono::steady_clock::now();
        if (!frame(client)) continue;
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }
}

int main(int argc, char **argv) {
    tickwire_asobi_config config{};
    config.binary_wire = true;
    tickwire::Asobi client(argc > 1 ? argv[1] : "", config);
    const auto device = tickwire::generate_device();
    client.auth_guest(device->id, device->secret);
    client.connect();
    const auto joined = client.wait(*client.world_create("crowd"));
    if (!joined || joined->failure()) {
        std::fputs("the sandbox did not let the player in\n", stderr);
        return 1;
    }

    bool (*const ways[])(tickwire::Asobi &) = {in_c<true>, in_cpp<true>, in_c<false>, in_cpp<false>};
    std::vector<double> times[std::size(ways)];
    for (size_t tick = 0; tick < warm_up_ticks + measured_ticks; tick++) {
        for (size_t way = 0; way < std::size(ways); way++) {
            const double time = time_a_tick(client, ways[way]);
            if (tick >= warm_up_ticks) times[way].push_back(time);
        }
    }
    for (std::vector<double> &own : times) {
        std::sort(own.begin(), own.end());
        std::printf("%f\n", own[own.size() / 2]);
    }
    return sum > 0 ? 0 : 1;
}
