// The header alone is enough, twice over, in C and in C++, and its enums have the library's sizes.

#include "tickwire.h"
#include "tickwire.h"

int main(void) {
    bool sized = sizeof(tickwire_kind) == 4 && sizeof(tickwire_error) == 4 && sizeof(tickwire_node) == 32;
    return sized && tickwire_version().len > 0 && !tickwire_payload_get(NULL, NULL, TICKWIRE_STR("key")) ? 0 : 1;
}
