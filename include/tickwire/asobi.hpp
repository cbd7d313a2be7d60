// The Asobi client. tickwire.h describes each call in full.

#ifndef TICKWIRE_ASOBI_HPP
#define TICKWIRE_ASOBI_HPP

#include "asobi_operations.hpp"
#include "client.hpp"

namespace tickwire {

namespace detail {

struct AsobiApi {
    using Handle = tickwire_asobi;
    static constexpr bool reads_json = true;
    static constexpr auto create = tickwire_asobi_create;
    static constexpr auto destroy = tickwire_asobi_destroy;
    static constexpr auto last_error = tickwire_asobi_last_error;
    static constexpr auto poll = tickwire_asobi_poll;
    static constexpr auto get_stats = tickwire_asobi_get_stats;
    static constexpr auto set_log_level = tickwire_asobi_set_log_level;
    static constexpr auto simulate_link = tickwire_asobi_simulate_link;
};

} // namespace detail

// A player's credentials. Any part may be empty.
struct Tokens {
    std::string_view access;
    std::string_view refresh;
    std::string_view player_id;
};

// One entity as of the last poll. It is false, and empty, where there is no such entity.
class Entity {
public:
    Entity() = default;
    Entity(const tickwire_entity &entity, const tickwire_text *field_names) : c_(entity), names_(field_names) {}

    explicit operator bool() const { return c_.handle != 0; }
    uint32_t handle() const { return c_.handle; }
    // Its index in every column.
    uint32_t index() const { return c_.index; }
    // The server's id for it.
    std::string_view id() const { return view(c_.id); }
    Range<detail::Fields> fields() const { return {{c_.fields, names_}, c_.field_count}; }
    Value operator[](std::string_view name) const {
        for (const Field field : fields()) {
            if (field.name == name) return field.value;
        }
        return {};
    }

private:
    tickwire_entity c_{};
    const tickwire_text *names_ = nullptr;
};

// Where to draw every entity, as one column for each smoothed field.
class Smoothed {
public:
    explicit Smoothed(const tickwire_smoothed &smoothed) : c_(smoothed) {}

    Span<uint32_t> handles() const { return {c_.handles, c_.entity_count}; }
    size_t field_count() const { return c_.field_count; }
    Span<double> column(size_t field) const {
        if (field >= c_.field_count) return {};
        return {c_.values + field * c_.entity_count, c_.entity_count};
    }

private:
    tickwire_smoothed c_;
};

// A new guest's credentials, for auth_guest(). Save both: they are the only way back into the guest's account.
inline Result<tickwire_device> generate_device() {
    tickwire_device device{};
    const int32_t code = tickwire_asobi_generate_device(&device);
    return {code == TICKWIRE_OK ? Status() : Status(code, "the system gave no random bytes"), device};
}

// A player's connection to an Asobi server. It has a method for each operation, such as world_join().
class Asobi : public detail::Client<detail::AsobiApi>, public AsobiOperations<Asobi> {
public:
    // No client, until one is moved in.
    Asobi() = default;
    // Makes a client, which contacts nobody until it is asked to. Test it to see whether that worked.
    explicit Asobi(std::string_view url, tickwire_asobi_config config = {}) {
        config.url = borrow(url);
        create(detail::sized(config));
    }

    // Starts an operation by its name. Unless it is refused here, one TICKWIRE_EVENT_RESULT with this id follows.
    Result<uint32_t> call(std::string_view operation, const Argument &arguments = {}) {
        uint32_t request = 0;
        const Status outcome = with_payload(arguments, [&](const tickwire_payload *payload) {
            return tickwire_asobi_call(handle(), operation.data(), operation.size(), payload, &request);
        });
        return {outcome, request};
    }
    // Opens the session and keeps it open. It is a request like any other.
    Result<uint32_t> connect() { return get(uint32_t(), tickwire_asobi_connect); }
    Status disconnect() { return status_of(tickwire_asobi_disconnect(handle())); }
    // Blocks until a request has ended, and gives its result, which no poll repeats. A timeout of 0 is none.
    Result<Event> wait(uint32_t request, uint32_t timeout_ms = 0) {
        const auto ended = get<const tickwire_event *>(nullptr, tickwire_asobi_wait, request, timeout_ms);
        return {ended, ended ? Event(**ended, field_names()) : Event()};
    }

    // Sends one input, an object, now, and gives its seq. A negative `seq` takes the next number.
    Result<uint64_t> send_world_input(const Argument &input, int64_t seq = -1) {
        uint64_t sent = 0;
        const Status outcome = with_payload(input, [&](const tickwire_payload *payload) {
            return tickwire_asobi_send_world_input(handle(), payload, seq, &sent);
        });
        return {outcome, sent};
    }
    Status send_match_input(const Argument &input) {
        return with_payload(input, [&](auto *payload) { return tickwire_asobi_send_match_input(handle(), payload); });
    }

    // Gives one event for all updated entities, which is quicker for a game that reads columns or changes().
    Status group_updates(bool on) { return status_of(tickwire_asobi_group_updates(handle(), on)); }
    Status set(tickwire_switch setting, bool on) { return status_of(tickwire_asobi_set(handle(), setting, on)); }
    tickwire_asobi_status status() const {
        return *get(detail::sized<tickwire_asobi_status>(), tickwire_asobi_get_status);
    }

    Tokens tokens() const {
        const tickwire_tokens own = *get(tickwire_tokens(), tickwire_asobi_tokens);
        return {view(own.access), view(own.refresh), view(own.player_id)};
    }
    // Takes on tokens that the game saved. A refresh token alone is enough, and empty ones sign out locally.
    Status set_tokens(const Tokens &saved) {
        const tickwire_tokens own{borrow(saved.access), borrow(saved.refresh), borrow(saved.player_id)};
        return status_of(tickwire_asobi_set_tokens(handle(), &own));
    }

    // Every entity's handle, in the order of the columns.
    Span<uint32_t> handles() const { return span<uint32_t>(tickwire_asobi_handles); }
    // One field of every entity, with NaN for an entity that has no number there.
    Span<double> column(std::string_view name) const {
        return span<double>(tickwire_asobi_column, name.data(), name.size());
    }
    // Every field that the last poll changed, with each entity's together.
    Span<tickwire_change> changes() const { return {last_batch().changes, last_batch().change_count}; }
    // Each entity that the last poll updated, with its part of the changes.
    Span<tickwire_update> updates() const { return span<tickwire_update>(tickwire_asobi_updates); }
    // What the `name` of a change stands for.
    std::string_view field_name(uint32_t name) const {
        return name < last_batch().field_name_count ? view(field_names()[name]) : std::string_view();
    }
    Entity entity(uint32_t entity_handle) const {
        return {*get(tickwire_entity(), tickwire_asobi_entity, entity_handle), field_names()};
    }
    // The entity with this server id.
    Entity find_entity(std::string_view id) const {
        return {*get(tickwire_entity(), tickwire_asobi_find_entity, id.data(), id.size()), field_names()};
    }
    // One field, without gathering the others.
    Value field(uint32_t entity_handle, std::string_view name) const {
        return Value(*get(tickwire_field(), tickwire_asobi_entity_field, entity_handle, name.data(), name.size()));
    }

    // Turns smoothing and prediction on, or changes them, from the next poll. `{}` smooths x and y.
    Status set_motion(const tickwire_motion_config &config = {}) {
        const tickwire_motion_config own = detail::sized(config);
        return status_of(tickwire_asobi_set_motion(handle(), &own));
    }
    Status stop_motion() { return status_of(tickwire_asobi_set_motion(handle(), nullptr)); }
    // Where to draw every entity. It is empty while motion is off.
    Smoothed smoothed() const { return Smoothed(*get(tickwire_smoothed(), tickwire_asobi_smoothed)); }
    // Writes one entity's smoothed fields.
    Status smoothed_entity(uint32_t entity_handle, double *values, size_t room) const {
        return status_of(tickwire_asobi_smoothed_entity(handle(), entity_handle, values, room));
    }
    // Takes your prediction of the player's own entity, with `corrected` after a TICKWIRE_EVENT_RECONCILE.
    Status set_predicted(Span<double> values, bool corrected = false) {
        return status_of(tickwire_asobi_set_predicted(handle(), values.data(), values.size(), corrected));
    }
    Status set_predicted(std::initializer_list<double> values, bool corrected = false) {
        return set_predicted(Span<double>(values.begin(), values.size()), corrected);
    }
    tickwire_clock clock() const { return *get(tickwire_clock(), tickwire_asobi_get_clock); }

private:
    const tickwire_text *field_names() const { return last_batch().field_names; }

    template <class T, class Function, class... Arguments>
    Span<T> span(Function function, Arguments... arguments) const {
        const T *first = nullptr;
        const size_t count = *get(size_t(), function, arguments..., &first);
        return {first, count};
    }
};

} // namespace tickwire

#endif
