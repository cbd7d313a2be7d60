// tickwire.hpp against the real library and the sandbox, built with neither exceptions nor RTTI.

#include "harness.hpp"

#include "asobi.hpp"
#include "freelay.hpp"
#include "values.hpp"

int main(int argc, char **argv) { return harness::run(argc, argv, [] {}); }
