// The demo's script: the UDP plane goes active, is cut, degrades and recovers.

#ifndef TOUR_H
#define TOUR_H

#include "tickwire.h"

// Call it each frame in a world. Only the sandbox can `cut_udp`. It exits with a failure if a step does not come.
bool tour_is_over(tickwire_asobi *client, const tickwire_asobi_status *status, const tickwire_stats *stats,
                  bool cut_udp);

#endif
