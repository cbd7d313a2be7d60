// A host with default signal handling survives writing over TLS to a peer that has closed.

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#include "support.h"

// The library would notice the close at its next read, and might then never write. So the test writes on its sockets
// first: bytes that are not TLS make the sandbox hang up, and after EPIPE here the library's next write gets it too.
static void have_the_peer_close_every_stream(void) {
    int closed = 0;
    for (int socket = 3; socket < 256; socket++) {
        int type;
        struct sockaddr_storage peer;
        if (getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 || type != SOCK_STREAM ||
            getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0 || peer.ss_family == AF_UNIX) {
            continue;
        }
        ssize_t sent;
        UNTIL(sent < 0 && errno == EPIPE, sent = send(socket, "not TLS", 7, MSG_NOSIGNAL));
        closed++;
    }
    CHECK(closed > 0);
}

int main(int argc, char **argv) {
    sigset_t none;
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR && sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0);
    tickwire_asobi_config config = sandbox_config(argc, argv);
    config.no_thread = true;
    tickwire_asobi *client = play(&config, "idle");

    have_the_peer_close_every_stream();
    OK(client, tickwire_asobi_send_world_input(client, JSON("{}"), -1, NULL));
    UNTIL(status_of(client).connection == TICKWIRE_CONNECTION_RECONNECTING, poll_batch(client));
    UNTIL(status_of(client).connection == TICKWIRE_CONNECTION_CONNECTED, poll_batch(client));
    success_of(client, start(client, "saves.list", NULL));

    have_the_peer_close_every_stream();
    tickwire_asobi_destroy(client);
    CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}
