// The statistics, the log, the link simulator, and record and replay.

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support.h"

static void play_on_a_bad_link(const tickwire_asobi_config *config) {
    tickwire_asobi *client = play(config, "arena");
    CHECK(tickwire_asobi_set_log_level(client, 6) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    CHECK(tickwire_asobi_get_stats(client, &(tickwire_stats){0}) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    tickwire_link_conditions link = {.size = sizeof link, .delay_ms = 20, .stall_ms = 5, .loss = 20};
    CHECK(tickwire_asobi_simulate_link(client, &link) == TICKWIRE_ERROR_INVALID_ARGUMENT);
    CHECK(contains(tickwire_asobi_last_error(client), "from 0 to 1"));

    link.loss = 0.2;
    OK(client, tickwire_asobi_simulate_link(client, &link));
    UNTIL(stats_of(client).lost_pose_datagrams > 0 && stats_of(client).simulator_losses > 0, poll_batch(client));
    OK(client, tickwire_asobi_simulate_link(client, NULL));
    UNTIL(stats_of(client).simulator_held == 0, poll_batch(client));
    tickwire_stats stats = stats_of(client);
    CHECK(stats.http.messages_sent == 1 && stats.http.messages_received == 1 && stats.round_trip_us > 0);
    CHECK(stats.socket.messages_received >= stats.frames && stats.udp.bytes_sent > 0 && stats.udp.bytes_received > 0);

    const tickwire_event *line;
    OK(client, tickwire_asobi_set_log_level(client, TICKWIRE_LOG_DEBUG));
    start(client, "worlds.list", "{}");
    UNTIL(line, line = find_event(poll_batch(client), TICKWIRE_EVENT_LOG));
    CHECK(line->state == TICKWIRE_LOG_DEBUG && equals(line->name, "debug") && contains(line->text, "worlds.list"));
    tickwire_asobi_destroy(client);
}

// The system refuses to let the file grow, as a full disk does.
static void record_until_the_disk_is_full(const tickwire_asobi_config *config) {
    struct rlimit before;
    signal(SIGXFSZ, SIG_IGN);
    CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0);
    tickwire_asobi *client = play(config, "arena");
    FILE *file = fopen(config->record_path.ptr, "rb");
    UNTIL(ftell(file) > 8000, fseek(file, 0, SEEK_END));
    fclose(file);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, before.rlim_max}) == 0);
    const tickwire_event *failed;
    UNTIL(failed, failed = find_event(poll_batch(client), TICKWIRE_EVENT_RECORDING_FAILED));
    CHECK(setrlimit(RLIMIT_FSIZE, &before) == 0);
    CHECK(failed->failure->error == TICKWIRE_ERROR_SYSTEM && contains(failed->failure->message, "cannot be written"));
    success_of(client, start(client, "session.heartbeat", "{}"));
    tickwire_asobi_destroy(client);
}

static void replay_up_to_the_cut(const char *path) {
    tickwire_asobi_config config = {.size = sizeof config, .replay_path = {TICKWIRE_STR(path)}};
    tickwire_asobi *client = create(&config);
    CHECK(status_of(client).replaying && tickwire_asobi_connect(client, NULL) == TICKWIRE_ERROR_INVALID_STATE);
    const tickwire_event *end;
    UNTIL(end, end = find_event(poll_batch(client), TICKWIRE_EVENT_REPLAY_ENDED));
    CHECK(equals(end->failure->code, "cut_short") && status_of(client).in_world && stats_of(client).frames > 0);
    tickwire_asobi_destroy(client);
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    config.datagram = true;
    play_on_a_bad_link(&config);

    char path[4096];
    snprintf(path, sizeof path, "%s.tickwire", argv[0]);
    unlink(path);
    config.record_path = (tickwire_text){TICKWIRE_STR(path)};
    record_until_the_disk_is_full(&config);
    replay_up_to_the_cut(path);
}
