// The Freelay client, through the sandbox's broker.

#include "tickwire.hpp"

using tickwire::Freelay;

// The next event of this kind, lent until the client's next poll.
static tickwire::Event next_event(Freelay &client, tickwire_event_kind kind) {
    for (;;) {
        CHECK(client.wait(60000));
        for (const tickwire::Event event : client.poll()) {
            if (event.kind() == kind) return event;
        }
    }
}

static Freelay opened(const char *app_id, tickwire_freelay_config config = {}) {
    config.rtc_local_address = tickwire::borrow("127.0.0.1");
    Freelay client(app_id, {harness::broker}, config);
    CHECK(client.open());
    next_event(client, TICKWIRE_EVENT_OPENED);
    return client;
}

TEST(two_peers_chat_in_a_channel_and_then_in_private) {
    Freelay listener = opened("cpp"), speaker = opened("cpp");
    const uint32_t heard_in = *listener.join("lobby"), lobby = *speaker.join("lobby");
    const std::string speaker_id = speaker.status().me.peer_id;
    CHECK(next_event(listener, TICKWIRE_EVENT_PEER_JOINED).name() == speaker_id);
    CHECK(listener.channel_info(heard_in)->peers[0].peer_id == speaker_id);

    tickwire::Builder chat;
    chat.set("text", "héllo").set(7, tickwire::Bytes("\xff", 1));
    chat.begin_array("at").as(TICKWIRE_VARIANT_VECTOR2).add(1.5).add(2.5);
    CHECK(speaker.send(lobby, chat));
    const tickwire::Value heard = next_event(listener, TICKWIRE_EVENT_CHANNEL_MESSAGE).payload();
    CHECK(heard["text"].text() == "héllo" && heard.size() == 3);
    CHECK(heard["at"].variant() == TICKWIRE_VARIANT_VECTOR2 && heard["at"].at(1).number() == 2.5);

    const uint32_t outgoing = *speaker.connect_peer(listener.status().me.peer_id);
    const uint32_t incoming = next_event(listener, TICKWIRE_EVENT_CONNECTION_REQUESTED).id();
    CHECK(listener.accept(incoming));
    next_event(speaker, TICKWIRE_EVENT_CONNECTION_READY);
    CHECK(speaker.connection_info(outgoing)->state == TICKWIRE_SESSION_READY);
    CHECK(speaker.send_relay(outgoing, tickwire::Json(R"({"id":9007199254740993})")));
    CHECK(next_event(listener, TICKWIRE_EVENT_CONNECTION_MESSAGE).payload()["id"].integer() == 9007199254740993);
    CHECK(listener.get_connection(speaker_id) == incoming);

    CHECK(speaker.set_rtc_ice_servers(outgoing, {}) && speaker.upgrade_to_rtc(outgoing));
    CHECK(next_event(speaker, TICKWIRE_EVENT_TRANSPORT_CHANGED).state() == TICKWIRE_TRANSPORT_RTC);
    CHECK(speaker.set_rtc_enabled(outgoing, false));
    CHECK(next_event(speaker, TICKWIRE_EVENT_TRANSPORT_CHANGED).name() == "relay");

    CHECK(listener.mute_peer(speaker_id) && listener.set_peer_meta(speaker_id, {{"team", 2}}));
    CHECK(listener.peer_info(speaker_id).muted && listener.peer_info(speaker_id).meta["team"].integer() == 2);
    CHECK(speaker.close_connection(outgoing) && speaker.leave(lobby) && !speaker.send(lobby, 1) && speaker.close());
    CHECK(next_event(speaker, TICKWIRE_EVENT_CLOSED).reason() == TICKWIRE_CLOSE_LOCAL);
}

TEST(a_saved_profile_is_the_same_peer) {
    const std::string path = harness::folder + "/prófile";
    CHECK(tickwire::Profile::load_from(path).status().code() == TICKWIRE_ERROR_NOT_FOUND);
    tickwire::Profile made = tickwire::Profile::generate();
    CHECK(made.save(path));
    const tickwire::Profile loaded = tickwire::Profile::load_from(path);
    tickwire_freelay_config config{};
    config.profile = loaded.handle();
    CHECK(std::string(opened("profile", config).status().me.peer_id) == made.peer().peer_id);
    CHECK(harness::contains(tickwire::Profile::from_seed({}).status().message(), "32"));
}
