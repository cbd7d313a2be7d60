// The Freelay handle from C. It takes a broker's wss URL, the file of its certificate, a path for a profile, and how
// many more clients to make and destroy.

#include "process.h"
#include "support.h"

#define PEER(id) (id).ptr, (id).len
#define REFUSED(call, code, cause) \
    CHECK((call) == TICKWIRE_ERROR_##code && contains(tickwire_freelay_last_error(ann->client), cause))
#define DO(call) CHECK((call) == TICKWIRE_OK)

static char error[256], pem[8192];
static tickwire_text url;
static tickwire_freelay_config base = {.size = sizeof base, .app_id = {TICKWIRE_STR("c-test")}, .broker_url_count = 1};

// A client, and how far the test has read in its batch.
typedef struct player {
    tickwire_freelay *client;
    tickwire_peer me;
    uint32_t lobby;
    tickwire_batch batch;
    size_t next;
} player;

static tickwire_freelay_status status(const player *who) {
    tickwire_freelay_status status = {.size = sizeof status};
    DO(tickwire_freelay_get_status(who->client, &status));
    return status;
}

static player enter(tickwire_freelay_config config) {
    player who = {0};
    DO(tickwire_freelay_create(&config, &who.client, error, sizeof error));
    who.me = status(&who).me;
    DO(tickwire_freelay_open(who.client));
    DO(tickwire_freelay_join(who.client, TICKWIRE_STR("lobby é"), &who.lobby));
    return who;
}

static const tickwire_event *expect(player *who, tickwire_event_kind kind) {
    for (;; who->next = 0) {
        while (who->next < who->batch.event_count) {
            if (who->batch.events[who->next++].kind == kind) return &who->batch.events[who->next - 1];
        }
        DO(tickwire_freelay_wait(who->client, 60000));
        DO(tickwire_freelay_poll(who->client, &who->batch));
    }
}

static tickwire_profile *profiles(const char *path) {
    tickwire_profile *made, *loaded;
    tickwire_peer saved, read;
    uint8_t seed[32] = {0};
    CHECK(tickwire_profile_from_seed(seed, 31, &made, error, sizeof error) == TICKWIRE_ERROR_INVALID_ARGUMENT && !made);
    DO(tickwire_profile_from_seed(seed, 32, &made, NULL, 0));
    DO(tickwire_profile_save(made, TICKWIRE_STR(path), NULL, 0, error, sizeof error));
    DO(tickwire_profile_load_from(TICKWIRE_STR(path), NULL, 0, &loaded, error, sizeof error));
    DO(tickwire_profile_get_peer(made, &saved) | tickwire_profile_get_peer(loaded, &read));
    CHECK(memcmp(&saved, &read, sizeof read) == 0 && strcmp(read.peer_id, "copdsqhgjnkjc4rardm2bv2bmi") == 0);
    tickwire_profile_destroy(made);
    remove(path);
    int32_t code = tickwire_profile_load_from(TICKWIRE_STR(path), NULL, 0, &made, error, sizeof error);
    CHECK(code == TICKWIRE_ERROR_NOT_FOUND && !made && strstr(error, path));
    return loaded;
}

static void bad_arguments(player *ann) {
    tickwire_freelay *client;
    tickwire_freelay_config config = base;
    config.broker_url_count = 0;
    CHECK(tickwire_freelay_create(&config, &client, error, sizeof error) && !client && strstr(error, "broker_urls"));
    CHECK(tickwire_freelay_create(NULL, &client, error, sizeof error) && strstr(error, "NULL"));
    tickwire_batch batch = {.event_count = 1};
    CHECK(tickwire_freelay_poll(NULL, &batch) == TICKWIRE_ERROR_INVALID_ARGUMENT && batch.event_count == 0);
    tickwire_freelay_destroy(NULL);

    uint32_t id = 1;
    client = ann->client;
    tickwire_payload text = {.raw = {TICKWIRE_STR("not a Variant")}};
    tickwire_node empty = {.kind = TICKWIRE_KIND_ARRAY, .integer = TICKWIRE_VARIANT_VECTOR2};
    tickwire_payload short_vector = {.nodes = &empty, .node_count = 1};
    REFUSED(tickwire_freelay_join(client, TICKWIRE_STR("\xff"), &id), INVALID_ARGUMENT, "UTF-8");
    CHECK(id == 0);
    REFUSED(tickwire_freelay_connect_peer(client, TICKWIRE_STR("bob"), &id), INVALID_ARGUMENT, "peer id");
    REFUSED(tickwire_freelay_send(client, ann->lobby, NULL, true), INVALID_ARGUMENT, "NULL");
    REFUSED(tickwire_freelay_send(client, ann->lobby, &text, true), INVALID_ARGUMENT, "raw_payloads");
    REFUSED(tickwire_freelay_send(client, ann->lobby, &short_vector, true), INVALID_ARGUMENT, "Vector2");
    REFUSED(tickwire_freelay_send(client, 0, &text, true), NOT_FOUND, "channel or connection 0");
    REFUSED(tickwire_freelay_accept(client, ann->lobby), NOT_FOUND, "no connection");
}

static const tickwire_node nodes[] = {
    {.kind = TICKWIRE_KIND_OBJECT, .len = 2},
    {.kind = TICKWIRE_KIND_TEXT, .len = 3, .integer = TICKWIRE_VARIANT_STRING_NAME},
    {.kind = TICKWIRE_KIND_ARRAY, .len = 2, .integer = TICKWIRE_VARIANT_VECTOR2},
    {.kind = TICKWIRE_KIND_FLOAT, .number = 1.5},
    {.kind = TICKWIRE_KIND_INT, .integer = -2},
    {.kind = TICKWIRE_KIND_TEXT, .offset = 3, .len = 2},
    {.kind = TICKWIRE_KIND_INT, .integer = INT64_MIN},
};
static const tickwire_payload state = {nodes, COUNT(nodes), {"posid", 5}, {NULL, 0}};

static void check_state(const tickwire_payload *payload) {
    const tickwire_node *pos = tickwire_payload_get(payload, NULL, TICKWIRE_STR("pos"));
    CHECK(pos && pos->integer == TICKWIRE_VARIANT_VECTOR2 && pos[1].number == 1.5 && pos[2].number == -2);
    CHECK(tickwire_payload_get(payload, NULL, TICKWIRE_STR("id"))->integer == INT64_MIN);
}

static void lobby(player *ann, player *bob) {
    const tickwire_event *event = expect(bob, TICKWIRE_EVENT_PEER_JOINED);
    CHECK(event->id == bob->lobby && equals(event->name, ann->me.peer_id));
    CHECK(event->text.len == 32 && memcmp(event->text.ptr, ann->me.public_key, 32) == 0);
    tickwire_channel_info info = {.size = sizeof info};
    DO(tickwire_freelay_channel_info(bob->client, bob->lobby, &info));
    CHECK(info.joined && equals(info.name, "lobby é") && info.peer_count == 1);
    CHECK(memcmp(info.peers, &ann->me, sizeof ann->me) == 0 && status(bob).state == TICKWIRE_FREELAY_STATE_OPEN);

    // What was lent goes back as it is, both as nodes and as its bytes.
    DO(tickwire_freelay_send(ann->client, ann->lobby, &state, true));
    event = expect(bob, TICKWIRE_EVENT_CHANNEL_MESSAGE);
    DO(tickwire_freelay_send(bob->client, bob->lobby, event->payload, false));
    DO(tickwire_freelay_send(bob->client, bob->lobby, &(tickwire_payload){.raw = event->payload->raw}, true));
    for (int i = 0; i < 2; i++) check_state(expect(ann, TICKWIRE_EVENT_CHANNEL_MESSAGE)->payload);

    bool muted;
    const tickwire_payload *meta;
    DO(tickwire_freelay_mute_peer(bob->client, PEER(event->name), true));
    DO(tickwire_freelay_set_peer_meta(bob->client, PEER(event->name), &state));
    DO(tickwire_freelay_peer_info(bob->client, PEER(event->name), &muted, &meta));
    DO(tickwire_freelay_set_peer_meta(bob->client, PEER(event->name), NULL));
    CHECK(muted);
    check_state(meta);
    DO(tickwire_freelay_mute_peer(bob->client, PEER(event->name), false));
    DO(tickwire_freelay_peer_info(bob->client, PEER(event->name), &muted, &meta));
    CHECK(!muted && !meta);
}

static void direct(player *ann, player *bob, uint32_t dialled) {
    DO(tickwire_freelay_upgrade_to_rtc(ann->client, dialled));
    const tickwire_event *event = expect(ann, TICKWIRE_EVENT_TRANSPORT_CHANGED);
    CHECK(event->id == dialled && event->state == TICKWIRE_TRANSPORT_RTC && equals(event->name, "rtc"));
    uint32_t answered = expect(bob, TICKWIRE_EVENT_TRANSPORT_CHANGED)->id;
    DO(tickwire_freelay_send(ann->client, dialled, &state, true));
    tickwire_connection_info info = {.size = sizeof info};
    DO(tickwire_freelay_connection_info(ann->client, dialled, &info));
    CHECK(info.peer_kind == TICKWIRE_PEER_KIND_TICKWIRE && info.rtc_enabled && info.unacknowledged > 0);
    check_state(expect(bob, TICKWIRE_EVENT_CONNECTION_MESSAGE)->payload);

    DO(tickwire_freelay_set_rtc_enabled(bob->client, answered, false));
    event = expect(ann, TICKWIRE_EVENT_UPGRADE_FAILED);
    DO(tickwire_freelay_connection_info(ann->client, dialled, &info));
    CHECK(event->id == dialled && event->text.len > 0 && info.transport == TICKWIRE_TRANSPORT_RELAY);
}

static void session(player *ann, player *bob) {
    uint32_t dialled, found;
    DO(tickwire_freelay_connect_peer(ann->client, TICKWIRE_STR(bob->me.peer_id), &dialled));
    DO(tickwire_freelay_reject(bob->client, expect(bob, TICKWIRE_EVENT_CONNECTION_REQUESTED)->id));
    const tickwire_event *event = expect(ann, TICKWIRE_EVENT_CONNECTION_CLOSED);
    CHECK(event->id == dialled && event->reason == TICKWIRE_CLOSE_REJECTED_BY_PEER && event->number == 1);
    CHECK(equals(event->text, "rejected by peer (reason 1)"));

    DO(tickwire_freelay_connect_peer(ann->client, TICKWIRE_STR(bob->me.peer_id), &dialled));
    REFUSED(tickwire_freelay_send(ann->client, dialled, &state, true), INVALID_STATE, "not ready");
    uint32_t answered = expect(bob, TICKWIRE_EVENT_CONNECTION_REQUESTED)->id;
    DO(tickwire_freelay_accept(bob->client, answered));
    CHECK(expect(ann, TICKWIRE_EVENT_CONNECTION_READY)->id == dialled);
    DO(tickwire_freelay_send_relay(ann->client, dialled, &state));
    check_state(expect(bob, TICKWIRE_EVENT_CONNECTION_MESSAGE)->payload);

    tickwire_connection_info info = {.size = sizeof info};
    DO(tickwire_freelay_get_connection(bob->client, TICKWIRE_STR(ann->me.peer_id), &found));
    DO(tickwire_freelay_connection_info(bob->client, found, &info));
    CHECK(found == answered && info.state == TICKWIRE_SESSION_READY);
    CHECK(memcmp(&info.peer, &ann->me, sizeof ann->me) == 0 && info.last_received_msec <= status(bob).now_msec);
    direct(ann, bob, dialled);
    DO(tickwire_freelay_close_connection(bob->client, answered));
    CHECK(expect(ann, TICKWIRE_EVENT_CONNECTION_CLOSED)->reason == TICKWIRE_CLOSE_CLOSED_BY_PEER);
    DO(tickwire_freelay_get_connection(ann->client, TICKWIRE_STR(bob->me.peer_id), &found));
    CHECK(found == 0);
}

// Destroys clients while they connect, while they are joined with a batch on loan, and while they close.
static void cycles(int count) {
    for (int cycle = 0; cycle < count; cycle++) {
        tickwire_freelay_config config = base;
        config.no_thread = cycle / 3 % 2;
        player who = enter(config);
        if (cycle % 3 > 0) expect(&who, TICKWIRE_EVENT_CHANNEL_JOINED);
        DO(tickwire_freelay_send(who.client, who.lobby, &state, true));
        if (cycle % 3 > 1) DO(tickwire_freelay_close(who.client));
        tickwire_freelay_destroy(who.client);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 5);
    FILE *file = fopen(argv[2], "rb");
    CHECK(file);
    base.ca_pem = (tickwire_text){pem, fread(pem, 1, sizeof pem, file)};
    fclose(file);
    url = (tickwire_text){TICKWIRE_STR(argv[1])};
    base.broker_urls = &url;
    base.handshake_timeout_ms = 60000;
    base.rtc_local_address = (tickwire_text){TICKWIRE_STR("127.0.0.1")};
#ifdef __linux__
    int threads_before = threads(), descriptors_before = descriptors();
#endif

    tickwire_profile *profile = profiles(argv[3]);
    tickwire_freelay_config config = base;
    config.profile = profile;
    player ann = enter(config), bob = enter(base);
    tickwire_profile_destroy(profile);
    CHECK(strcmp(ann.me.peer_id, "copdsqhgjnkjc4rardm2bv2bmi") == 0);
    bad_arguments(&ann);
    lobby(&ann, &bob);
    session(&ann, &bob);

    DO(tickwire_freelay_leave(bob.client, bob.lobby));
    CHECK(equals(expect(&bob, TICKWIRE_EVENT_CHANNEL_LEFT)->text, "left"));
    CHECK(equals(expect(&ann, TICKWIRE_EVENT_PEER_LEFT)->name, bob.me.peer_id));
    DO(tickwire_freelay_close(bob.client));
    CHECK(expect(&bob, TICKWIRE_EVENT_CLOSED)->reason == TICKWIRE_CLOSE_LOCAL);
    CHECK(tickwire_freelay_wait(bob.client, 1) == TICKWIRE_ERROR_TIMEOUT);
    tickwire_freelay_destroy(ann.client);
    tickwire_freelay_destroy(bob.client);

    cycles(atoi(argv[4]));
#ifdef __linux__
    UNTIL(threads() == threads_before && descriptors() == descriptors_before, 0);
#endif
}
