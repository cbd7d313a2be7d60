#define _POSIX_C_SOURCE 200809L

#include "screen.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

static double clock_seconds(void) { return (double)GetTickCount64() / 1e3; }

void screen_wait_for_frame(void) { Sleep(50); }

static bool is_terminal(void) {
    HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    DWORD mode;
    return GetConsoleMode(output, &mode) && SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}
#else
#include <time.h>
#include <unistd.h>

static double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void screen_wait_for_frame(void) { nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL); }

static bool is_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0;
}
#endif

enum { COLUMNS = 48, ROWS = 12, MAP_LINES = ROWS + 4 };

static bool map_is_shown;
static uint64_t acked;

double screen_seconds(void) {
    static double start = -1;
    if (start < 0) start = clock_seconds();
    return clock_seconds() - start;
}

void screen_log(const char *format, ...) {
    if (map_is_shown) printf("\033[%dA\033[J", MAP_LINES);
    map_is_shown = false;
    printf("%5.1f s  ", screen_seconds());
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    fflush(stdout);
}

void screen_fail(const char *format, ...) {
    fprintf(stderr, "world: ");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n");
    exit(EXIT_FAILURE);
}

void screen_show_ack(uint64_t seq) { acked = seq; }

// The map grows to hold every position seen so far.
static int cell(double position, double range[2], int cells) {
    if (position < range[0]) range[0] = position;
    if (position > range[1]) range[1] = position;
    return (int)((position - range[0]) / (range[1] - range[0] + 1) * cells) % cells;
}

static void draw_map(const double *x, const double *y, size_t count, size_t me) {
    static double across[2], down[2];
    char map[ROWS][COLUMNS], edge[COLUMNS];
    memset(map, ' ', sizeof map);
    memset(edge, '-', sizeof edge);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(x[i]) || !isfinite(y[i])) continue;
        char *mark = &map[cell(y[i], down, ROWS)][cell(x[i], across, COLUMNS)];
        if (*mark != '@') *mark = i == me ? '@' : 'o';
    }
    printf("+%.*s+\n", COLUMNS, edge);
    for (int row = 0; row < ROWS; row++) printf("|%.*s|\n", COLUMNS, map[row]);
    printf("+%.*s+\n", COLUMNS, edge);
}

void screen_draw(const double *x, const double *y, size_t count, size_t me, const tickwire_asobi_status *status,
                 const tickwire_stats *stats) {
    static double next_line = 0.5;
    char player[64] = "you are not in view";
    if (me < count) snprintf(player, sizeof player, "you at %.0f,%.0f", x[me], y[me]);
    if (is_terminal()) {
        if (map_is_shown) printf("\033[%dA", MAP_LINES);
        map_is_shown = true;
        draw_map(x, y, count, me);
        printf("%zu entities, @ %s, input %" PRIu64 " applied\033[K\n", count, player, acked);
        printf("%" PRIu64 " frames, %" PRIu64 " UDP poses, plane \033[1;%dm%.*s\033[m\033[K\n", stats->frames,
               stats->pose_datagrams, status->plane == TICKWIRE_PLANE_ACTIVE ? 32 : 33, (int)status->plane_name.len,
               status->plane_name.ptr);
        fflush(stdout);
    } else if (screen_seconds() >= next_line) {
        next_line = screen_seconds() + 1;
        screen_log("%zu entities, %s, input %" PRIu64 " applied, %" PRIu64 " frames, %" PRIu64 " UDP poses", count,
                   player, acked, stats->frames, stats->pose_datagrams);
    }
}
