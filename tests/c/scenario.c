// The scenario that every binding runs: sign in, join, move with the plane on, survive a cut, chat over Freelay.
// It takes the sandbox's URL and the broker's.

#include "lobby.h"

static double own_x(tickwire_asobi *client) {
    tickwire_tokens tokens;
    tickwire_entity me;
    tickwire_field x;
    OK(client, tickwire_asobi_tokens(client, &tokens));
    if (tickwire_asobi_find_entity(client, tokens.player_id.ptr, tokens.player_id.len, &me) != TICKWIRE_OK) return -1;
    OK(client, tickwire_asobi_entity_field(client, me.handle, TICKWIRE_STR("x"), &x));
    return x.number;
}

static void move(tickwire_asobi *client) {
    UNTIL(status_of(client).plane == TICKWIRE_PLANE_ACTIVE && own_x(client) >= 0, poll_batch(client));
    double before = own_x(client);
    OK(client, tickwire_asobi_send_world_input(client, JSON("{\"kind\":\"move\",\"dx\":3,\"dy\":0}"), -1, NULL));
    UNTIL(own_x(client) > before + 2, poll_batch(client));
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    tickwire_asobi_config config = sandbox_config(2, argv);
    config.datagram = true;
    tickwire_asobi *client = play(&config, "arena");
    move(client);
    set_sandbox(client, "{\"drop_sockets\":true}");
    tickwire_batch batch;
    UNTIL(find_event(batch, TICKWIRE_EVENT_RECONNECTED), batch = poll_batch(client));
    move(client);
    tickwire_asobi_destroy(client);

    uint32_t lobby;
    tickwire_freelay *listener = enter_lobby(argv[2], &lobby), *speaker = enter_lobby(argv[2], &lobby);
    tickwire_node text = {.kind = TICKWIRE_KIND_TEXT, .len = 5};
    CHECK(tickwire_freelay_send(speaker, lobby, &(tickwire_payload){&text, 1, {"hello", 5}, {0}}, true) == TICKWIRE_OK);
    const tickwire_payload *heard = next_event(listener, TICKWIRE_EVENT_CHANNEL_MESSAGE)->payload;
    CHECK(equals(tickwire_payload_text(heard, heard->nodes), "hello"));
    tickwire_freelay_destroy(speaker);
    tickwire_freelay_destroy(listener);
}
