// The Asobi client.

#include <map>
#include <set>

#include "tickwire.hpp"

using tickwire::Asobi;

static tickwire::Event success(Asobi &client, tickwire::Result<uint32_t> request) {
    CHECK(request);
    const auto result = client.wait(*request);
    CHECK(result && !result->failure());
    return *result;
}

static bool polled(Asobi &client, tickwire_event_kind kind) {
    bool found = false;
    for (const tickwire::Event event : client.poll()) found |= event.kind() == kind;
    return found;
}

static tickwire::Entity own_entity(const Asobi &client) { return client.find_entity(client.tokens().player_id); }

static Asobi guest(tickwire_asobi_config config = {}) {
    config.request_timeout_ms = 60000;
    Asobi client(harness::server, config);
    const auto device = tickwire::generate_device();
    success(client, client.auth_guest(device->id, device->secret));
    return client;
}

static Asobi player(const char *mode, bool datagram) {
    tickwire_asobi_config config{};
    config.datagram = datagram;
    Asobi client = guest(config);
    success(client, client.connect());
    CHECK(success(client, client.world_create(mode)).payload()["mode"].text() == mode);
    UNTIL(own_entity(client), client.poll());
    return client;
}

static void move_east(Asobi &client) {
    UNTIL(client.status().plane == TICKWIRE_PLANE_ACTIVE && own_entity(client), client.poll());
    const double before = own_entity(client)["x"].number();
    CHECK(client.send_world_input({{"kind", "move"}, {"dx", 3}, {"dy", 0}}));
    UNTIL(own_entity(client) && client.column("x")[own_entity(client).index()] > before + 2, client.poll());
}

TEST(a_player_moves_on_the_plane_and_survives_a_cut) {
    Asobi client = player("arena", true);
    move_east(client);
    UNTIL(client.stats().pose_datagrams > 0, client.poll());
    success(client, client.rpc_post("sandbox.set", {{"drop_sockets", true}}));
    UNTIL(polled(client, TICKWIRE_EVENT_RECONNECTED), 0);
    move_east(client);
    CHECK(client.disconnect());
    UNTIL(client.handles().empty(), client.poll());
}

TEST(grouped_updates_are_one_event_and_a_list_that_agrees_with_the_columns) {
    Asobi client = player("crowd", false);
    CHECK(client.group_updates(true));
    UNTIL(client.handles().size() > 400, client.poll());
    size_t checked = 0;
    const auto check_a_poll = [&] {
        const tickwire::Batch batch = client.poll();
        size_t updates = 0;
        for (const tickwire::Event event : batch) updates += event.kind() == TICKWIRE_EVENT_ENTITY_UPDATED;
        CHECK(updates == !client.changes().empty());
        for (const tickwire_change &change : client.changes()) {
            const size_t index = client.entity(change.entity).index();
            checked += change.number == client.column("x")[index];
        }
    };
    UNTIL(checked >= 400, check_a_poll());
}

TEST(wide_integers_empty_containers_and_null_survive_both_ways) {
    Asobi client = guest();
    tickwire::Builder sent;
    sent.set("odd", (INT64_C(1) << 53) + 1).set("least", INT64_MIN).set("most", INT64_MAX).set("null", nullptr);
    sent.begin_object("object").end().begin_array("array");
    const tickwire::Value back = success(client, client.rpc_post("sandbox.echo", sent)).payload();
    CHECK(back["odd"].integer() == 9007199254740993 && back["null"].is_null());
    CHECK(back["least"].integer() == INT64_MIN && back["most"].integer() == INT64_MAX);
    CHECK(back["object"].json() == "{}" && back["array"].json() == "[]");
    CHECK(harness::contains(client.rpc_post("sandbox.echo", {{"id", UINT64_MAX}}).message(), "INT64_MAX"));
}

TEST(each_failure_names_its_cause) {
    Asobi unmade("localhost:8084");
    CHECK(!unmade && harness::contains(unmade.connect().message(), "no scheme") && !unmade.poll().status());
    CHECK(unmade.column("x").empty() && !unmade.entity(1) && unmade.smoothed().column(0).empty());
    Asobi client(harness::server);
    CHECK(client.world_leave().code() == TICKWIRE_ERROR_INVALID_STATE);
    CHECK(harness::contains(client.call("auth.login", tickwire::Json("{")).message(), "not JSON"));
    const tickwire::Failure failure = client.wait(*client.auth_login("nobody", "wrong"))->failure();
    CHECK(failure.status() == 401 && failure.code() == "auth.invalid_credentials");
    const Asobi moved = std::move(client);
    CHECK(moved && !client && harness::contains(client.connect().message(), "gone"));
}

TEST(a_saved_refresh_token_signs_in_again) {
    Asobi first = guest(), second(harness::server);
    CHECK(second.set_tokens({{}, first.tokens().refresh, {}}));
    success(second, second.connect());
    UNTIL(second.tokens().player_id == first.tokens().player_id, second.poll());
}

TEST(prediction_replays_the_inputs_that_the_server_has_not_seen) {
    Asobi client = player("idle", false);
    tickwire_motion_config motion{};
    motion.predict = true;
    motion.fade_ms = -1;
    CHECK(client.set_motion(motion) && client.poll().status());
    const double goal = own_entity(client)["x"].number() + 5;
    const uint64_t seq = *client.send_world_input({{"kind", "move"}, {"dx", 5}, {"dy", 0}});
    uint64_t applied = 0;
    const auto frame = [&] {
        for (const tickwire::Event event : client.poll()) {
            if (event.kind() != TICKWIRE_EVENT_RECONCILE) continue;
            double x = 0;
            for (const auto [name, value] : event.fields()) x += name == "x" ? value.number() : 0;
            for (const tickwire::Value input : event.payload().items()) x += input["dx"].number();
            CHECK(client.set_predicted({x, 0}, true));
            applied = event.number();
        }
    };
    double drawn[2] = {};
    UNTIL(applied == seq && client.smoothed_entity(own_entity(client).handle(), drawn, 2) && drawn[0] == goal, frame());
    CHECK(client.stop_motion() && client.poll().status() && client.smoothed().handles().empty());
}

TEST(a_steady_frame_of_400_entities_allocates_nothing) {
    Asobi client = player("crowd", true);
    CHECK(client.set_motion());
    size_t fields = 0, ticks = 0;
    const auto frame = [&] {
        for (const tickwire::Event event : client.poll()) {
            ticks += event.kind() == TICKWIRE_EVENT_TICK;
            for (const auto [name, value] : event.fields()) fields += name == "x" && value.is_number();
        }
        client.send_world_input({{"kind", "move"}, {"dx", 0.5}, {"dy", 0}});
        for (const uint32_t handle : client.smoothed().handles()) CHECK(client.field(handle, "x").is_number());
    };
    UNTIL(client.column("x").size() == 401, frame());
    const size_t before = harness::allocations;
    fields = ticks = 0;
    UNTIL(ticks >= 10 && fields > 400, frame());
    CHECK(harness::allocations == before);
}

TEST(the_changes_of_a_poll_agree_with_the_entities) {
    Asobi client = player("arena", false);
    UNTIL(!client.changes().empty(), client.poll());
    for (const tickwire_change &change : client.changes()) {
        CHECK(client.field(change.entity, client.field_name(change.name)).number() == change.number);
    }
    client.reset();
    CHECK(client.changes().empty() && client.field_name(0).empty());
}

TEST(the_updates_of_a_poll_divide_its_changes_and_number_each_list_of_fields_once) {
    Asobi client = player("crowd", true);
    std::map<uint32_t, std::vector<uint16_t>> lists;
    std::set<std::vector<uint16_t>> different;
    size_t updates = 0;
    const auto check_a_poll = [&] {
        client.poll();
        size_t next = 0;
        for (const tickwire_update &update : client.updates()) {
            CHECK(update.first_change == next && update.change_count > 0 && update.list > 0);
            std::vector<uint16_t> names;
            for (; names.size() < update.change_count; next++) {
                CHECK(client.changes()[next].entity == update.entity);
                names.push_back(client.changes()[next].name);
            }
            CHECK(lists.emplace(update.list, names).first->second == names);
            different.insert(names);
            updates++;
        }
        CHECK(next == client.changes().size() && lists.size() == different.size());
    };
    UNTIL(updates > 2000 && lists.size() > 1, check_a_poll());
}

TEST(a_client_destroyed_inside_its_loop_outlives_the_batch) {
    const int threads_before = threads(), descriptors_before = descriptors();
    for (int round = 0; round < 1000; round++) {
        auto client = std::make_unique<Asobi>(round % 250 ? Asobi(harness::server) : player("idle", true));
        CHECK(client->auth_login("nobody", "wrong") && client->auth_login("nobody", "wrong"));
        if (round % 10) continue;
        const auto frame = [&] {
            for (const tickwire::Event event : client->poll()) {
                if (event.kind() != TICKWIRE_EVENT_RESULT) continue;
                client.reset();
                CHECK(!event.failure().code().empty());
            }
        };
        UNTIL(!client, frame());
    }
    UNTIL(threads() <= threads_before && descriptors() <= descriptors_before, 0);
}

TEST(logs_and_the_link_simulator_can_be_turned_on) {
    Asobi client = guest();
    tickwire_link_conditions link{};
    link.delay_ms = 5000;
    CHECK(client.set_log_level(TICKWIRE_LOG_TRACE) && client.simulate_link(link));
    const auto connected = client.connect();
    UNTIL(client.stats().simulator_held > 0, client.poll());
    CHECK(client.stop_simulating_link());
    success(client, connected);
    UNTIL(polled(client, TICKWIRE_EVENT_LOG), 0);
}
