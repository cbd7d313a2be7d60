// The example's output and clock: a live map on a terminal, and plain lines anywhere else.

#ifndef SCREEN_H
#define SCREEN_H

#include "tickwire.h"

// Seconds since the first call.
double screen_seconds(void);
// Sleeps for a twentieth of a second.
void screen_wait_for_frame(void);
// Prints a line that stays above the map.
void screen_log(const char *format, ...);
// Prints an error and exits with a failure.
void screen_fail(const char *format, ...);
// Notes the newest input that the server has applied.
void screen_show_ack(uint64_t seq);
// Shows the entities. The player's is at the index `me`, which is `count` if there is none.
void screen_draw(const double *x, const double *y, size_t count, size_t me, const tickwire_asobi_status *status,
                 const tickwire_stats *stats);

#endif
