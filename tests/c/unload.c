// Unloading the library while one of its name lookups is stalled does not crash when the lookup returns.

#include <dlfcn.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "process.h"
#include "tickwire.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define EXPORT(name) (__extension__(__typeof__(&name)) dlsym(library, #name))

static sem_t entered, released;

// Takes the place of the system's resolver, so no query leaves the process.
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    (void)host, (void)service, (void)hints, (void)found;
    sem_post(&entered);
    sem_wait(&released);
    return EAI_NONAME;
}

int main(int argc, char **argv) {
    // If any call waited for the lookup, this would end the test.
    alarm(60);
    CHECK(argc == 2 && sem_init(&entered, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);
    int threads_before = threads();
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(library);

    tickwire_asobi_config config = {.size = sizeof config, .url = {TICKWIRE_STR("https://localhost")}};
    tickwire_tokens tokens = {.refresh = {TICKWIRE_STR("saved")}};
    tickwire_asobi *client;
    tickwire_batch batch;
    CHECK(EXPORT(tickwire_asobi_create)(&config, &client, NULL, 0) == TICKWIRE_OK);
    CHECK(EXPORT(tickwire_asobi_set_tokens)(client, &tokens) == TICKWIRE_OK);
    CHECK(EXPORT(tickwire_asobi_connect)(client, NULL) == TICKWIRE_OK);
    sem_wait(&entered);
    CHECK(EXPORT(tickwire_asobi_poll)(client, &batch) == TICKWIRE_OK);
    EXPORT(tickwire_asobi_destroy)(client);

    CHECK(dlclose(library) == 0 && threads() > threads_before);
    sem_post(&released);
    while (threads() > threads_before) usleep(1000);
    CHECK(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
}
