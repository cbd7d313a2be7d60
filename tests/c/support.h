// What the C tests share. Each is a program that takes the sandbox's URL and, for TLS, the file of its certificate.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tickwire.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define JSON(text) (&(tickwire_payload){.raw = {TICKWIRE_STR(text)}})

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition, NULL))
// Checks that a call on this client succeeds.
#define OK(client, call) ((call) == TICKWIRE_OK ? (void)0 : fail(__FILE__, __LINE__, #call, client))
// Does `step` until the condition holds, and gives up after a generous time.
#define UNTIL(condition, step)                                                      \
    for (double give_up = seconds() + 60; (void)(step), !(condition); sleep_ms(1)) \
        if (seconds() > give_up) fail(__FILE__, __LINE__, "in time: " #condition, NULL)

void fail(const char *file, int line, const char *expected, tickwire_asobi *client);
double seconds(void);
void sleep_ms(long ms);
bool equals(tickwire_text text, const char *expected);
bool contains(tickwire_text text, const char *part);

// The settings for the sandbox that the command line names.
tickwire_asobi_config sandbox_config(int argc, char **argv);
tickwire_asobi *create(const tickwire_asobi_config *config);
tickwire_batch poll_batch(tickwire_asobi *client);
tickwire_asobi_status status_of(tickwire_asobi *client);
tickwire_stats stats_of(tickwire_asobi *client);
// The first event of this kind, or NULL.
const tickwire_event *find_event(tickwire_batch batch, tickwire_event_kind kind);

// Starts an operation with arguments in JSON.
uint32_t start(tickwire_asobi *client, const char *operation, const char *json);
uint32_t start_guest(tickwire_asobi *client);
uint32_t start_connect(tickwire_asobi *client);
// Waits for a request, however it ends.
const tickwire_event *result_of(tickwire_asobi *client, uint32_t request);
// Waits for a request, which must succeed.
const tickwire_event *success_of(tickwire_asobi *client, uint32_t request);
// Changes the sandbox, with an object that `sandbox.set` takes.
void set_sandbox(tickwire_asobi *client, const char *json);
// A new guest in a new world, with all that is in it in view.
tickwire_asobi *play(const tickwire_asobi_config *config, const char *mode);

#endif
