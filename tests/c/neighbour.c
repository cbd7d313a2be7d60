// The static library links, and works, beside the Rust static library in neighbour.rs.

#include "support.h"

uint32_t neighbour_sum(uint32_t last);

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    tickwire_asobi *client = play(&config, "idle");
    CHECK(neighbour_sum(100) == 5050);
    tickwire_asobi_destroy(client);
}
