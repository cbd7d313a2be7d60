// What the C++ and Unreal tests share. A program takes the sandbox's URL, the broker's, and a folder to write in.

#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "../c/process.h"

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : harness::fail(__FILE__, __LINE__, #__VA_ARGS__))
// Does `step` until the condition holds, and gives up after a generous time.
#define UNTIL(condition, step)                                                                                       \
    for (const auto give_up = harness::now() + std::chrono::seconds(60); (void)(step), !(condition); harness::nap()) \
        if (harness::now() > give_up) harness::fail(__FILE__, __LINE__, "in time: " #condition)
#define TEST(name)                                               \
    static void name();                                          \
    static const bool name##_listed = harness::add(#name, name); \
    static void name()

namespace harness {

inline std::string server, broker, folder;
inline std::vector<std::pair<const char *, void (*)()>> tests;
// The calls of operator new on this thread. tests/c/allocations.c counts the library's own.
inline thread_local size_t allocations = 0;

inline auto now() { return std::chrono::steady_clock::now(); }
inline void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

inline bool add(const char *name, void (*test)()) {
    tests.emplace_back(name, test);
    return true;
}

[[noreturn]] inline void fail(const char *file, int line, const char *expected) {
    std::fprintf(stderr, "%s:%d: expected %s\n", file, line, expected);
    std::_Exit(EXIT_FAILURE);
}

inline int run(int argc, char **argv, void (*after_each)()) {
    CHECK(argc == 4);
    server = argv[1];
    broker = argv[2];
    folder = argv[3];
    for (const auto &[name, test] : tests) {
        const char *wanted = std::getenv("TICKWIRE_TEST");
        if (wanted && !contains(name, wanted)) continue;
        std::fprintf(stderr, "%s\n", name);
        test();
        after_each();
    }
    return EXIT_SUCCESS;
}

} // namespace harness

// Only one file of a program includes this. Inlined, these would look to the compiler like a mismatched pair.
[[gnu::noinline]] void *operator new(size_t size) {
    harness::allocations++;
    return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void *block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void *block, size_t) noexcept { std::free(block); }
