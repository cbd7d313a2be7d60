// A Freelay chat: a public lobby, and private calls that the broker cannot read.
//
//     cargo xtask demo freelay
//     cc -Iinclude examples/c/chat.c -Ltarget/debug -ltickwire -o chat
//     LD_LIBRARY_PATH=target/debug ./chat mqtt://localhost ann [ann.grpf]
//
// Type to the lobby, "/call PEER_ID" to open a session, "/w TEXT" to whisper on it, or "/direct [stun:HOST]" to take it
// off the broker with WebRTC. The end of input quits. CHAT_ADDRESS in the environment keeps WebRTC to one local address.
// A Godot client in the lobby of "tickwire-chat" gets each line as {"name": ..., "text": ...}.

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tickwire.h"

#ifdef _WIN32
#include <conio.h>
#include <windows.h>

static bool has_input(void) {
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    DWORD waiting;
    if (GetConsoleMode(input, &waiting)) return _kbhit();
    return !PeekNamedPipe(input, NULL, 0, NULL, &waiting, NULL) || waiting > 0;
}
#else
#include <poll.h>

static bool has_input(void) { return poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) > 0; }
#endif

#define SHOW(text) (int)(text).len, (text).ptr

static tickwire_freelay *client;
static uint32_t lobby, call;

static void report(int32_t code) {
    if (code == TICKWIRE_OK) return;
    tickwire_text cause = tickwire_freelay_last_error(client);
    printf("! %.*s\n", SHOW(cause));
}

// Sends {"name": name, "text": text}. A payload is its nodes, depth first, and the bytes that they point into.
static void say(uint32_t target, const char *name, const char *text) {
    const char *parts[] = {"name", name, "text", text};
    tickwire_node nodes[5] = {{.kind = TICKWIRE_KIND_OBJECT, .len = 2}};
    char data[2048];
    uint32_t used = 0;
    for (int i = 0; i < 4; i++) {
        uint32_t len = (uint32_t)strlen(parts[i]);
        memcpy(data + used, parts[i], len);
        nodes[i + 1] = (tickwire_node){.kind = TICKWIRE_KIND_TEXT, .offset = used, .len = len};
        used += len;
    }
    report(tickwire_freelay_send(client, target, &(tickwire_payload){nodes, 5, {data, used}, {NULL, 0}}, true));
}

// Prints a text of a message. A signature proves who sent it, not that it is fit for a terminal.
static void print_field(const tickwire_payload *payload, const char *key) {
    tickwire_text text = tickwire_payload_text(payload, tickwire_payload_get(payload, NULL, TICKWIRE_STR(key)));
    for (size_t i = 0; i < text.len; i++) putchar((unsigned char)text.ptr[i] < ' ' ? ' ' : text.ptr[i]);
}

static void handle(const tickwire_event *event) {
    switch (event->kind) {
    case TICKWIRE_EVENT_CHANNEL_JOINED:
        puts("in the lobby");
        break;
    case TICKWIRE_EVENT_PEER_JOINED:
    case TICKWIRE_EVENT_PEER_LEFT:
        printf("%.*s %s\n", SHOW(event->name), event->kind == TICKWIRE_EVENT_PEER_JOINED ? "is here" : "has left");
        break;
    case TICKWIRE_EVENT_CHANNEL_MESSAGE:
    case TICKWIRE_EVENT_CONNECTION_MESSAGE:
        print_field(event->payload, "name");
        printf(" (%.6s) %s: ", event->name.ptr, event->id == lobby ? "says" : "whispers");
        print_field(event->payload, "text");
        putchar('\n');
        break;
    case TICKWIRE_EVENT_CONNECTION_REQUESTED: // One call at a time.
        report(call ? tickwire_freelay_reject(client, event->id) : tickwire_freelay_accept(client, call = event->id));
        break;
    case TICKWIRE_EVENT_CONNECTION_READY:
        printf("private session with %.*s\n", SHOW(event->name));
        break;
    case TICKWIRE_EVENT_TRANSPORT_CHANGED:
        printf("transport: %.*s (%.*s)\n", SHOW(event->name), SHOW(event->text));
        break;
    case TICKWIRE_EVENT_CONNECTION_CLOSED:
        printf("session ended: %.*s\n", SHOW(event->text));
        if (event->id == call) call = 0;
        break;
    case TICKWIRE_EVENT_UPGRADE_FAILED:
    case TICKWIRE_EVENT_BROKER_LOST:
    case TICKWIRE_EVENT_CONNECTION_FAILED:
        printf("! %.*s\n", SHOW(event->text));
        break;
    case TICKWIRE_EVENT_RELIABLE_DROPPED:
        printf("! %d lines may not have been sent\n", (int)event->number);
        break;
    case TICKWIRE_EVENT_CLOSED: {
        int status = event->reason == TICKWIRE_CLOSE_LOCAL ? EXIT_SUCCESS : EXIT_FAILURE;
        printf("%.*s\n", SHOW(event->text));
        tickwire_freelay_destroy(client);
        exit(status);
    }
    default:
        break;
    }
}

static void run_line(const char *name, char *line) {
    line[strcspn(line, "\r\n")] = '\0';
    if (strncmp(line, "/call ", 6) == 0) {
        report(tickwire_freelay_connect_peer(client, TICKWIRE_STR(line + 6), &call));
    } else if (strncmp(line, "/w ", 3) != 0 && strncmp(line, "/direct", 7) != 0) {
        say(lobby, name, line);
    } else if (!call) {
        puts("! /call a peer first");
    } else if (line[1] == 'w') {
        say(call, name, line + 3);
    } else {
        tickwire_ice_server stun = {.url = {TICKWIRE_STR(line + 7)}};
        int32_t code = tickwire_freelay_set_rtc_ice_servers(client, call, &stun, line[7] ? 1 : 0);
        report(code ? code : tickwire_freelay_upgrade_to_rtc(client, call));
    }
}

// Loads the identity in this file, or makes and saves one. A game would ask the player for a password.
static int32_t keep_profile(const char *path, tickwire_profile **profile, char *error, size_t size) {
    int32_t code = tickwire_profile_load_from(TICKWIRE_STR(path), NULL, 0, profile, error, size);
    if (code != TICKWIRE_ERROR_NOT_FOUND) return code;
    code = tickwire_profile_generate(profile, error, size);
    return code ? code : tickwire_profile_save(*profile, TICKWIRE_STR(path), NULL, 0, error, size);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4 || strlen(argv[2]) > 100) {
        fputs("usage: chat BROKER_URL NAME [PROFILE_FILE]\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdin, NULL, _IONBF, 0);
    char error[512], line[1024];
    tickwire_profile *profile = NULL;
    int32_t code = argc == 4 ? keep_profile(argv[3], &profile, error, sizeof error) : TICKWIRE_OK;
    const char *address = getenv("CHAT_ADDRESS");
    tickwire_freelay_config config = {
        .size = sizeof config,
        .app_id = {TICKWIRE_STR("tickwire-chat")},
        .broker_urls = &(tickwire_text){TICKWIRE_STR(argv[1])},
        .broker_url_count = 1,
        .profile = profile,
        .rtc_local_address = {TICKWIRE_STR(address ? address : "")},
    };
    if (code == TICKWIRE_OK) code = tickwire_freelay_create(&config, &client, error, sizeof error);
    tickwire_profile_destroy(profile);
    if (code != TICKWIRE_OK) {
        fprintf(stderr, "%s\n", error);
        return EXIT_FAILURE;
    }

    tickwire_freelay_status status = {.size = sizeof status};
    report(tickwire_freelay_get_status(client, &status));
    printf("you are %s\n", status.me.peer_id);
    report(tickwire_freelay_open(client));
    report(tickwire_freelay_join(client, TICKWIRE_STR("lobby"), &lobby));

    for (bool typing = true;;) {
        fflush(stdout);
        tickwire_freelay_wait(client, 20); // A game has its frames instead.
        tickwire_batch batch;
        if (tickwire_freelay_poll(client, &batch) != TICKWIRE_OK) return EXIT_FAILURE;
        for (size_t i = 0; i < batch.event_count; i++) handle(&batch.events[i]);
        report(tickwire_freelay_get_status(client, &status));
        while (typing && status.state == TICKWIRE_FREELAY_STATE_OPEN && has_input()) {
            typing = fgets(line, sizeof line, stdin) != NULL;
            if (typing) run_line(argv[2], line);
            else report(tickwire_freelay_close(client));
        }
    }
}
