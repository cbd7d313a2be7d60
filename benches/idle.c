// `cargo xtask bench idle`: what a connected client costs while nothing happens.
// It takes the sandbox's URL, the file of its certificate, and the broker's URL.

#include <malloc.h>
#include <sys/resource.h>

#include "../tests/c/lobby.h"

// Longer than any keepalive's period.
#define MEASURED_SECONDS 30

static double heap_kilobytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1024;
}

static long sleeps_of_other_threads(void) {
    struct rusage process, thread;
    getrusage(RUSAGE_SELF, &process);
    getrusage(RUSAGE_THREAD, &thread);
    return process.ru_nvcsw - thread.ru_nvcsw;
}

static void report(const char *name, double heap_before) {
    sleep_ms(1000);
    long before = sleeps_of_other_threads();
    sleep_ms(MEASURED_SECONDS * 1000);
    double wake_ups = (double)(sleeps_of_other_threads() - before) / MEASURED_SECONDS;
    printf("| %s | %.2f | %.0f |\n", name, wake_ups, heap_kilobytes() - heap_before);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    printf("| client | wake-ups a second | heap, KB |\n| --- | --: | --: |\n");
    tickwire_asobi_config config = sandbox_config(3, argv);
    config.datagram = true;
    double heap = heap_kilobytes();
    tickwire_asobi *player = play(&config, "idle");
    UNTIL(status_of(player).plane == TICKWIRE_PLANE_ACTIVE, poll_batch(player));
    report("Asobi over TLS, in a still world, with the plane", heap);
    tickwire_asobi_destroy(player);

    uint32_t lobby;
    heap = heap_kilobytes();
    tickwire_freelay *peer = enter_lobby(argv[3], &lobby);
    report("Freelay, in a lobby", heap);
    tickwire_freelay_destroy(peer);
}
