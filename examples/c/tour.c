#include "tour.h"

#include "screen.h"

#define LIMIT_SECONDS 19.0
#define SECONDS_ON_SHOW 2.0

static const struct step {
    tickwire_plane plane;
    const char *missed, *then_say, *then_set;
} steps[] = {
    {TICKWIRE_PLANE_ACTIVE, "no poses came over UDP", "cutting UDP",
     "{\"method\":\"sandbox.set\",\"params\":{\"block_udp\":true}}"},
    {TICKWIRE_PLANE_DEGRADED, "the game did not play on, degraded, after UDP was cut",
     "the WebSocket kept the game going; restoring UDP", "{\"method\":\"sandbox.set\",\"params\":{\"block_udp\":false}}"},
    {TICKWIRE_PLANE_ACTIVE, "the plane did not recover after UDP was restored", "recovered: the demo is over", NULL},
};

bool tour_is_over(tickwire_asobi *client, const tickwire_asobi_status *status, const tickwire_stats *stats,
                  bool cut_udp) {
    static const struct step *step = steps;
    static double started = -1, shown_since;
    static uint64_t traffic_before;

    double now = screen_seconds();
    if (started < 0) started = shown_since = now;
    if (now - started > LIMIT_SECONDS) {
        screen_fail("%s. The plane is %.*s%s%.*s", step->missed, (int)status->plane_name.len, status->plane_name.ptr,
                    status->plane_explanation.len ? ": " : "", (int)status->plane_explanation.len,
                    status->plane_explanation.ptr);
    }

    // A step is done when its state has been on show for a while, with traffic on the carrier that should have it.
    uint64_t traffic = step->plane == TICKWIRE_PLANE_ACTIVE ? stats->pose_datagrams : stats->frames;
    if (status->plane != step->plane) {
        shown_since = now;
        traffic_before = traffic;
    }
    if (now - shown_since < SECONDS_ON_SHOW || traffic == traffic_before) return false;

    if (!cut_udp) {
        screen_log("poses are arriving. Only the sandbox can cut UDP, so the demo ends here");
        return true;
    }
    screen_log("%s", step->then_say);
    if (!step->then_set) return true;
    tickwire_payload rpc = {.raw = {TICKWIRE_STR(step->then_set)}};
    if (tickwire_asobi_call(client, TICKWIRE_STR("rpc.call"), &rpc, NULL) != TICKWIRE_OK) {
        tickwire_text cause = tickwire_asobi_last_error(client);
        screen_fail("%.*s", (int)cause.len, cause.ptr);
    }
    step++;
    return false;
}
