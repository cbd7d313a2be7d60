// Bad arguments to every Freelay and profile export give an error that names the cause. No client is ever opened.

#include "support.h"

static tickwire_freelay *client;
// Where the calls that have no handle write their message.
static char error[256];

#define ERROR_BUFFER error, sizeof error
#define LAST_ERROR (*error ? (tickwire_text){error, strlen(error)} : tickwire_freelay_last_error(client))
#include "refusals.h"

static const tickwire_text broker = {TICKWIRE_STR("mqtt://127.0.0.1:1")};
static const tickwire_freelay_config good = {
    .size = sizeof good, .app_id = {TICKWIRE_STR("test")}, .broker_urls = &broker, .broker_url_count = 1};
static const tickwire_payload one = {.nodes = &(tickwire_node){.kind = TICKWIRE_KIND_INT, .integer = 1}, .node_count = 1};

static tickwire_peer profiles(void) {
    tickwire_profile *profile;
    tickwire_peer peer;
    uint8_t seed[32] = {1};
    INVALID(tickwire_profile_generate(NULL, ERROR_BUFFER), "profile is NULL");
    INVALID(tickwire_profile_from_seed(NULL, 32, &profile, ERROR_BUFFER), "seed is NULL");
    INVALID(tickwire_profile_from_seed(seed, 31, DIRTY(profile), ERROR_BUFFER), "32");
    CHECK(!profile);
    INVALID(tickwire_profile_load_from(NULL_TEXT, NULL, 0, &profile, ERROR_BUFFER), "path is NULL");
    INVALID(tickwire_profile_load_from(TICKWIRE_STR("a"), NOT_UTF8, &profile, ERROR_BUFFER), "password is not UTF-8");
    FAILS(NOT_FOUND, tickwire_profile_load_from(TICKWIRE_STR("no/such"), NULL, 0, &profile, ERROR_BUFFER), "no/such");
    INVALID(tickwire_profile_save(NULL, TICKWIRE_STR("a"), NULL, 0, ERROR_BUFFER), "profile is NULL");
    CHECK(tickwire_profile_get_peer(NULL, DIRTY(peer)) == TICKWIRE_ERROR_INVALID_ARGUMENT && IS_ZERO(peer));
    tickwire_profile_destroy(NULL);

    CHECK(tickwire_profile_from_seed(seed, 32, &profile, ERROR_BUFFER) == TICKWIRE_OK);
    INVALID(tickwire_profile_save(profile, NOT_UTF8, NULL, 0, ERROR_BUFFER), "path is not UTF-8");
    CHECK(tickwire_profile_get_peer(profile, NULL) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    CHECK(tickwire_profile_get_peer(profile, &peer) == TICKWIRE_OK);
    tickwire_profile_destroy(profile);
    return peer;
}

static void creating(void) {
    tickwire_freelay_config config;
#define REFUSED_CONFIG(change, cause) \
    (config = good, config.change, \
     INVALID(tickwire_freelay_create(&config, DIRTY(client), ERROR_BUFFER), cause), CHECK(!client))
    INVALID(tickwire_freelay_create(NULL, &client, ERROR_BUFFER), "config is NULL");
    INVALID(tickwire_freelay_create(&good, NULL, ERROR_BUFFER), "handle is NULL");
    REFUSED_CONFIG(size = 0, "config.size");
    REFUSED_CONFIG(app_id.len = 0, "app_id");
    REFUSED_CONFIG(app_id = ((tickwire_text){NOT_UTF8}), "app_id is not UTF-8");
    REFUSED_CONFIG(broker_urls = NULL, "broker_urls is NULL");
    REFUSED_CONFIG(broker_url_count = 0, "broker");
    REFUSED_CONFIG(broker_urls = (&(tickwire_text){TICKWIRE_STR("ftp://localhost")}), "mqtt://");
    REFUSED_CONFIG(reliable_qos = 7, "reliable_qos");
    REFUSED_CONFIG(ice_server_count = 1, "ice_servers is NULL");
    REFUSED_CONFIG(rtc_local_address = ((tickwire_text){TICKWIRE_STR("127.0.0.1:9")}), "rtc_local_address");
    REFUSED_CONFIG(rtc_local_address = ((tickwire_text){TICKWIRE_STR("0.0.0.0")}), "rtc_local_address");
    REFUSED_CONFIG(max_rejoin_bytes = 1000, "max_rejoin_bytes");
}

// Every call that names a channel or a connection, with one that there is not.
static void with_id(uint32_t id, int32_t code, const char *cause) {
#define REFUSED(call) check_refusal((call) == code, cause, __FILE__, __LINE__)
    REFUSED(tickwire_freelay_leave(client, id));
    REFUSED(tickwire_freelay_accept(client, id));
    REFUSED(tickwire_freelay_reject(client, id));
    REFUSED(tickwire_freelay_close_connection(client, id));
    REFUSED(tickwire_freelay_send(client, id, &one, true));
    REFUSED(tickwire_freelay_send_relay(client, id, &one));
    REFUSED(tickwire_freelay_upgrade_to_rtc(client, id));
    REFUSED(tickwire_freelay_set_rtc_enabled(client, id, true));
    REFUSED(tickwire_freelay_set_rtc_ice_servers(client, id, NULL, 0));
    REFUSED(tickwire_freelay_channel_info(client, id, &(tickwire_channel_info){.size = sizeof(tickwire_channel_info)}));
    REFUSED(tickwire_freelay_connection_info(client, id,
                                             &(tickwire_connection_info){.size = sizeof(tickwire_connection_info)}));
}

// Every call that names a peer.
static void with_peer(const char *id, size_t len, const char *cause) {
    uint32_t connection;
    const tickwire_payload *meta;
    INVALID(tickwire_freelay_connect_peer(client, id, len, DIRTY(connection)), cause);
    CHECK(connection == 0);
    INVALID(tickwire_freelay_get_connection(client, id, len, DIRTY(connection)), cause);
    INVALID(tickwire_freelay_mute_peer(client, id, len, true), cause);
    INVALID(tickwire_freelay_set_peer_meta(client, id, len, &one), cause);
    INVALID(tickwire_freelay_peer_info(client, id, len, NULL, DIRTY(meta)), cause);
    CHECK(connection == 0 && !meta);
}

int main(void) {
    tickwire_peer peer = profiles();
    creating();
    *error = 0;

    tickwire_batch batch;
    uint32_t channel;
    tickwire_freelay_destroy(NULL);
    NO_HANDLE(tickwire_freelay_poll(NULL, DIRTY(batch)));
    NO_HANDLE(tickwire_freelay_join(NULL, TICKWIRE_STR("lobby"), DIRTY(channel)));
    CHECK(IS_ZERO(batch) && channel == 0);
    CHECK_DIAGNOSTICS(tickwire_freelay, client);
    NO_HANDLE(tickwire_freelay_wait(NULL, 0));
    NO_HANDLE(tickwire_freelay_open(NULL));
    NO_HANDLE(tickwire_freelay_close(NULL));
    NO_HANDLE(tickwire_freelay_get_status(NULL, &(tickwire_freelay_status){.size = sizeof(tickwire_freelay_status)}));
    with_id(1, TICKWIRE_ERROR_INVALID_ARGUMENT, "handle is NULL");
    with_peer(TICKWIRE_STR(peer.peer_id), "handle is NULL");

    CHECK(tickwire_freelay_create(&good, &client, ERROR_BUFFER) == TICKWIRE_OK);
    CHECK_DIAGNOSTICS(tickwire_freelay, client);
    INVALID(tickwire_freelay_poll(client, NULL), "batch is NULL");
    INVALID(tickwire_freelay_get_status(client, NULL), "status is NULL");
    INVALID(tickwire_freelay_get_status(client, &(tickwire_freelay_status){0}), "status.size");
    INVALID(tickwire_freelay_join(client, NOT_UTF8, &channel), "name is not UTF-8");
    INVALID(tickwire_freelay_join(client, TICKWIRE_STR("lobby"), NULL), "channel is NULL");
    INVALID(tickwire_freelay_get_connection(client, TICKWIRE_STR(peer.peer_id), NULL), "connection is NULL");
    with_id(77, TICKWIRE_ERROR_NOT_FOUND, "77");
    with_peer(NULL_TEXT, "is NULL");
    with_peer(NOT_UTF8, "is not UTF-8");
    with_peer(TICKWIRE_STR("nobody"), "peer id");

    CHECK(tickwire_freelay_join(client, TICKWIRE_STR("lobby"), &channel) == TICKWIRE_OK);
    INVALID(tickwire_freelay_channel_info(client, channel, NULL), "info is NULL");
    INVALID(tickwire_freelay_send(client, channel, NULL, true), "payload is NULL");
    INVALID(tickwire_freelay_send(client, channel, &(tickwire_payload){.node_count = 1}, true), "payload.nodes is NULL");

    uint32_t call;
    CHECK(tickwire_freelay_connect_peer(client, TICKWIRE_STR(peer.peer_id), &call) == TICKWIRE_OK);
    INVALID(tickwire_freelay_set_rtc_ice_servers(client, call, NULL, 1), "servers is NULL");
    INVALID(tickwire_freelay_set_rtc_ice_servers(client, call, &(tickwire_ice_server){.url = {NOT_UTF8}}, 1), "UTF-8");
    INVALID(tickwire_freelay_set_rtc_ice_servers(client, call, &(tickwire_ice_server){.url = broker}, 1), "stun:host");
    CHECK(tickwire_freelay_set_rtc_enabled(client, call, false) == TICKWIRE_OK);
    FAILS(INVALID_STATE, tickwire_freelay_upgrade_to_rtc(client, call), "rtc_enabled");
    tickwire_freelay_destroy(client);
}
