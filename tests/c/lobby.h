// A Freelay client in a lobby. Include it in one file.

#include "support.h"

static const tickwire_event *next_event(tickwire_freelay *client, tickwire_event_kind kind) {
    tickwire_batch batch;
    UNTIL(find_event(batch, kind), CHECK(tickwire_freelay_poll(client, &batch) == TICKWIRE_OK));
    return find_event(batch, kind);
}

static tickwire_freelay *enter_lobby(const char *broker, uint32_t *lobby) {
    tickwire_text url = {TICKWIRE_STR(broker)};
    tickwire_freelay_config config = {
        .size = sizeof config, .app_id = {TICKWIRE_STR("scenario-c")}, .broker_urls = &url, .broker_url_count = 1};
    tickwire_freelay *client;
    CHECK(tickwire_freelay_create(&config, &client, NULL, 0) == TICKWIRE_OK);
    CHECK(tickwire_freelay_open(client) == TICKWIRE_OK);
    CHECK(tickwire_freelay_join(client, TICKWIRE_STR("lobby"), lobby) == TICKWIRE_OK);
    next_event(client, TICKWIRE_EVENT_CHANNEL_JOINED);
    return client;
}
