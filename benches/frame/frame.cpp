// The C++ side of `cargo xtask bench frame`: the same game as frame.c.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "tickwire.hpp"

static constexpr size_t warm_up_ticks = 200, measured_ticks = 100, frames_a_request = 3;
static double sum;

static void read_columns(const tickwire::Asobi &client) {
    const tickwire::Span<double> x = client.column("x"), y = client.column("y");
    double total = 0;
    for (size_t i = 0; i < x.size(); i++) total += x[i] + y[i];
    sum += total;
}

static bool read_events(tickwire::Asobi &client) {
    bool any = false;
    for (const tickwire::Event event : client.poll()) {
        for (const auto [name, value] : event.fields()) sum += value.number();
        if (event.kind() == TICKWIRE_EVENT_MESSAGE || event.kind() == TICKWIRE_EVENT_RESULT) {
            for (const auto [id, player] : event.payload()["players"].entries()) sum += player["x"].number();
            sum += static_cast<double>(event.payload().size());
            any = true;
        }
        any |= event.kind() == TICKWIRE_EVENT_TICK;
    }
    return any;
}

static bool succeeds(tickwire::Asobi &client, const tickwire::Result<uint32_t> &request) {
    const auto result = client.wait(request ? *request : 0);
    return result && !result->failure();
}

int main(int argc, char **argv) {
    if (argc != 5) return 1;
    const std::string_view way = argv[2], mode = argv[3];
    const bool columns = way == "columns", replies = way == "replies";
    tickwire_asobi_config config{};
    config.binary_wire = true;
    tickwire::Asobi client(argv[1], config);
    const auto device = tickwire::generate_device();
    client.auth_guest(device->id, device->secret);
    if (!succeeds(client, client.connect()) || (mode != "none" && !succeeds(client, client.world_find_or_create(mode))) ||
        (replies && !succeeds(client, client.saves_put("main", tickwire::Json{argv[4]})))) {
        std::fputs("the sandbox did not let the player in\n", stderr);
        return 1;
    }
    client.group_updates(columns);

    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (size_t frame = 0; times.size() < warm_up_ticks + measured_ticks; frame++) {
        static_cast<void>(Clock::now());
        const auto before = Clock::now();
        const bool any = read_events(client);
        if (columns) read_columns(client);
        const std::chrono::duration<double, std::micro> time = Clock::now() - before;
        if (any) times.push_back(time.count());
        if (replies && frame % frames_a_request == 0) client.saves_get("main");
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
    std::sort(times.begin() + warm_up_ticks, times.end());
    std::printf("%f\n", times[warm_up_ticks + measured_ticks / 2]);
    return sum != 0 ? 0 : 1;
}
