// The main job, on each wire, with and without the I/O thread.

#include <math.h>

#include "support.h"

enum { NPCS = 40, MOST = 256 };

// The game's own copy of the world, kept from events alone.
typedef struct game {
    tickwire_asobi *client;
    char player_id[64];
    struct {
        uint32_t handle;
        double x;
    } entities[MOST];
    size_t count, updates;
    uint64_t acked;
} game;

static void apply_entity_event(game *game, tickwire_batch batch, const tickwire_event *event) {
    size_t at = 0;
    while (at < game->count && game->entities[at].handle != event->id) at++;
    CHECK((at == game->count) == (event->kind == TICKWIRE_EVENT_ENTITY_ADDED) && at < MOST);
    if (event->kind == TICKWIRE_EVENT_ENTITY_REMOVED) game->entities[at] = game->entities[--game->count];
    if (event->kind == TICKWIRE_EVENT_ENTITY_ADDED) game->entities[game->count++].handle = event->id;
    game->updates += event->kind == TICKWIRE_EVENT_ENTITY_UPDATED;
    for (size_t i = 0; i < event->field_count; i++) {
        CHECK(event->fields[i].name < batch.field_name_count);
        if (equals(batch.field_names[event->fields[i].name], "x")) game->entities[at].x = event->fields[i].number;
    }
}

static void check_events_lookups_and_columns_agree(game *game) {
    tickwire_asobi *client = game->client;
    const uint32_t *handles;
    const double *x, *unknown;
    size_t counts[3];
    OK(client, tickwire_asobi_handles(client, &handles, &counts[0]));
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &counts[1]));
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("unknown"), &unknown, &counts[2]));
    CHECK(counts[0] == game->count && counts[1] == game->count && counts[2] == game->count);
    for (size_t i = 0; i < game->count; i++) {
        tickwire_entity entity, by_id;
        tickwire_field field;
        OK(client, tickwire_asobi_entity(client, game->entities[i].handle, &entity));
        OK(client, tickwire_asobi_find_entity(client, entity.id.ptr, entity.id.len, &by_id));
        OK(client, tickwire_asobi_entity_field(client, entity.handle, TICKWIRE_STR("x"), &field));
        CHECK(by_id.handle == entity.handle && handles[entity.index] == entity.handle);
        CHECK(field.number == game->entities[i].x && x[entity.index] == field.number && isnan(unknown[entity.index]));
    }
}

static tickwire_batch frame(game *game) {
    tickwire_batch batch = poll_batch(game->client);
    for (const tickwire_event *event = batch.events; event < batch.events + batch.event_count; event++) {
        if (event->kind == TICKWIRE_EVENT_ACK) game->acked = event->number;
        if (event->kind >= TICKWIRE_EVENT_ENTITY_ADDED && event->kind <= TICKWIRE_EVENT_ENTITY_REMOVED) {
            apply_entity_event(game, batch, event);
        }
    }
    if (find_event(batch, TICKWIRE_EVENT_TICK)) check_events_lookups_and_columns_agree(game);
    return batch;
}

static const tickwire_event *with_password(tickwire_asobi *client, const char *operation, const char *name,
                                           const char *password) {
    tickwire_text_argument arguments[] = {
        {{TICKWIRE_STR("username")}, {TICKWIRE_STR(name)}},
        {{TICKWIRE_STR("password")}, {TICKWIRE_STR(password)}},
    };
    uint32_t request;
    OK(client, tickwire_asobi_call_text(client, TICKWIRE_STR(operation), arguments, 2, &request));
    return result_of(client, request);
}

static void sign_in(game *game, const char *name) {
    tickwire_asobi *client = game->client;
    const char *password = "p\"a\\ss w\xc3\xb6rd";
    tickwire_tokens guest, registered, returned;
    success_of(client, start_guest(client));
    OK(client, tickwire_asobi_tokens(client, &guest));
    CHECK(!with_password(client, "auth.register", name, password)->failure);
    OK(client, tickwire_asobi_tokens(client, &registered));
    snprintf(game->player_id, sizeof game->player_id, "%.*s", (int)registered.player_id.len, registered.player_id.ptr);
    CHECK(guest.player_id.len > 0 && !equals(guest.player_id, game->player_id));

    const tickwire_failure *refusal = with_password(client, "auth.login", name, "not the password")->failure;
    CHECK(refusal && refusal->error == TICKWIRE_ERROR_REFUSED && refusal->status == 401);
    CHECK(equals(refusal->code, "auth.invalid_credentials"));
    CHECK(!with_password(client, "auth.login", name, password)->failure);
    OK(client, tickwire_asobi_tokens(client, &returned));
    CHECK(equals(returned.player_id, game->player_id) && returned.refresh.len > 0);
}

static double player_x(game *game) {
    tickwire_entity player;
    tickwire_field x;
    OK(game->client, tickwire_asobi_find_entity(game->client, TICKWIRE_STR(game->player_id), &player));
    OK(game->client, tickwire_asobi_entity_field(game->client, player.handle, TICKWIRE_STR("x"), &x));
    return x.number;
}

static void move(game *game) {
    double before = player_x(game);
    uint64_t seq;
    tickwire_payload *input = JSON("{\"kind\":\"move\",\"dx\":2,\"dy\":0}");
    OK(game->client, tickwire_asobi_send_world_input(game->client, input, -1, &seq));
    CHECK(seq > game->acked);
    UNTIL(game->acked == seq && fabs(player_x(game) - before - 2) < 0.02, frame(game));
}

static unsigned checksum(tickwire_batch batch) {
    unsigned sum = 0;
    for (const tickwire_event *event = batch.events; event < batch.events + batch.event_count; event++) {
        sum = sum * 31 + event->kind + event->id;
        for (size_t i = 0; i < event->name.len; i++) sum = sum * 31 + (unsigned char)event->name.ptr[i];
        for (size_t i = 0; i < event->field_count; i++) sum = sum * 31 + (unsigned)(int)(event->fields[i].number * 100);
    }
    return sum;
}

static void wait_inside_a_batch(game *game) {
    tickwire_asobi *client = game->client;
    tickwire_batch batch;
    UNTIL(find_event(batch, TICKWIRE_EVENT_ENTITY_UPDATED), batch = frame(game));
    unsigned before = checksum(batch);

    // More ticks come in while this waits.
    const tickwire_event *never;
    uint32_t unanswered = start(client, "rpc.call", "{\"method\":\"sandbox.never\"}");
    CHECK(tickwire_asobi_wait(client, unanswered, 150, &never) == TICKWIRE_ERROR_TIMEOUT && !never);
    uint32_t request = start(client, "rpc.call", "{\"method\":\"sandbox.echo\",\"params\":{\"say\":\"hello\"}}");
    const tickwire_payload *echo = success_of(client, request)->payload;
    const tickwire_failure *unknown = result_of(client, start(client, "rpc.call", "{\"method\":\"no.such\"}"))->failure;

    CHECK(equals(tickwire_payload_text(echo, tickwire_payload_get(echo, NULL, TICKWIRE_STR("say"))), "hello"));
    CHECK(unknown && equals(unknown->code, "rpc.unknown_method"));
    CHECK(checksum(batch) == before);
    check_events_lookups_and_columns_agree(game);
    CHECK(!find_event(frame(game), TICKWIRE_EVENT_RESULT));
}

static void leave(game *game) {
    tickwire_asobi *client = game->client;
    uint32_t stale = game->entities[0].handle, request = start(client, "world.leave", NULL);
    const tickwire_event *event;
    UNTIL(event, event = find_event(frame(game), TICKWIRE_EVENT_RESULT));
    CHECK(event->id == request && !event->failure && game->count == 0 && !status_of(client).in_world);
    CHECK(tickwire_asobi_entity(client, stale, &(tickwire_entity){0}) == TICKWIRE_ERROR_NOT_FOUND);

    OK(client, tickwire_asobi_disconnect(client));
    tickwire_batch batch = frame(game);
    CHECK((event = find_event(batch, TICKWIRE_EVENT_DISCONNECTED)) && !event->failure);
    CHECK((event = find_event(batch, TICKWIRE_EVENT_RESULT)) && event->failure->error == TICKWIRE_ERROR_DISCONNECTED);
}

static void main_job(tickwire_asobi_config config, const char *name) {
    game game = {.client = create(&config)};
    tickwire_asobi *client = game.client;
    sign_in(&game, name);
    start_connect(client);
    CHECK(equals(success_of(client, start(client, "world.create", "{\"mode\":\"arena\"}"))->name, "world.joined"));
    UNTIL(game.count == NPCS + 1 && game.updates > 2 * NPCS, frame(&game));
    CHECK(status_of(client).binary_wire == (config.binary_wire || config.datagram));
    if (config.datagram) {
        UNTIL(status_of(client).plane == TICKWIRE_PLANE_ACTIVE && stats_of(client).pose_datagrams > 0, frame(&game));
    }
    move(&game);
    wait_inside_a_batch(&game);
    CHECK(stats_of(client).malformed_frames == 0 && stats_of(client).malformed_datagrams == 0);
    leave(&game);
    tickwire_asobi_destroy(client);
}

static void an_unknown_authority_is_refused(tickwire_asobi_config config) {
    config.ca_pem.len = 0;
    tickwire_asobi *client = create(&config);
    const tickwire_failure *failure = result_of(client, start_guest(client))->failure;
    CHECK(failure && failure->error == TICKWIRE_ERROR_CERTIFICATE);
    tickwire_asobi_destroy(client);
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    if (config.ca_pem.len > 0) an_unknown_authority_is_refused(config);
    for (int variant = 0; variant < 6; variant++) {
        char name[32];
        snprintf(name, sizeof name, "player_%d", variant);
        config.no_thread = variant % 2;
        config.binary_wire = variant / 2 == 1;
        config.datagram = variant / 2 == 2;
        main_job(config, name);
    }
}
