// Signs in as a guest, joins a world, walks east and prints where to draw the player.
//
//     c++ -std=c++17 -Iinclude examples/cpp/walk.cpp -Ltarget/debug -ltickwire -o walk
//     LD_LIBRARY_PATH=target/debug ./walk http://localhost:8084

#include <chrono>
#include <iostream>
#include <thread>

#include "tickwire.hpp"

static int fail(std::string_view cause) {
    std::cerr << cause << '\n';
    return 1;
}

int main(int argc, char **argv) {
    tickwire_asobi_config config{};
    config.datagram = true;
    tickwire::Asobi client(argc > 1 ? argv[1] : "http://localhost:8084", config);
    if (!client) return fail(client.last_error());

    // No call blocks. Each request waits for the one before it.
    const auto device = tickwire::generate_device(); // Save it, to come back as the same guest.
    client.auth_guest(device->id, device->secret);
    client.connect();
    client.world_find_or_create("arena");
    client.set_motion();

    for (int steps = 0; steps < 20; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
        for (const tickwire::Event event : client.poll()) {
            if (event.kind() == TICKWIRE_EVENT_RESULT && event.failure()) return fail(event.failure().message());
            if (event.kind() == TICKWIRE_EVENT_DISCONNECTED) return fail(event.failure().message());
        }
        // In this game, a player's entity has the player's id.
        if (const tickwire::Entity me = client.find_entity(client.tokens().player_id)) {
            if (client.send_world_input({{"kind", "move"}, {"dx", 1}, {"dy", 0}})) steps++;
            const tickwire::Smoothed drawn = client.smoothed();
            std::cout << drawn.column(0)[me.index()] << ' ' << drawn.column(1)[me.index()] << '\n';
        }
    }
}
