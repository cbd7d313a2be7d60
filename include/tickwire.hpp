// Tickwire for C++17: tickwire.h with destructors, ranges and string views. It needs neither exceptions nor RTTI.
//
// The conventions at the top of tickwire.h hold here too. Above all, each view, span, value and event is lent until
// its client's next poll: copy what you keep. Enumerations and plain structs are those of tickwire.h.

#ifndef TICKWIRE_HPP
#define TICKWIRE_HPP

#include "tickwire/asobi.hpp"
#include "tickwire/freelay.hpp"

#endif
