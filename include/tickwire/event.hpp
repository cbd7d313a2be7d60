// What a poll gives.

#ifndef TICKWIRE_EVENT_HPP
#define TICKWIRE_EVENT_HPP

#include <memory>

#include "value.hpp"

namespace tickwire {

// One field of an entity: `for (auto [name, value] : event.fields())`.
struct Field {
    std::string_view name;
    Value value;
};

namespace detail {

struct Fields {
    const tickwire_field *field;
    const tickwire_text *names;

    Field read() const { return {view(names[field->name]), Value(*field)}; }
    void advance() { field++; }
};

} // namespace detail

// Why a request or a connection failed. It is false, and empty, where nothing failed.
class Failure {
public:
    explicit Failure(const tickwire_failure *failure = nullptr) : c_(failure ? *failure : tickwire_failure()) {}
    // A call that was refused at once.
    explicit Failure(Status refusal) : Failure() {
        c_.error = static_cast<tickwire_error>(refusal.code());
        c_.message = borrow(refusal.message());
    }

    explicit operator bool() const { return static_cast<int32_t>(c_.error) != TICKWIRE_OK; }
    // The class of the failure. TICKWIRE_ERROR_REFUSED means that the peer answered.
    tickwire_error error() const { return c_.error; }
    // The HTTP status, or 0.
    uint32_t status() const { return c_.status; }
    // The server's code, such as "auth.invalid_credentials", or the library's, such as "timeout".
    std::string_view code() const { return view(c_.code); }
    std::string_view message() const { return view(c_.message); }
    Value details() const { return Value(&c_.details); }

private:
    tickwire_failure c_;
};

// One thing that happened. tickwire_event_kind says what each member means for each kind.
class Event {
public:
    Event() = default;
    Event(const tickwire_event &event, const tickwire_text *field_names) : c_(event), names_(field_names) {}

    tickwire_event_kind kind() const { return c_.kind; }
    uint32_t id() const { return c_.id; }
    uint32_t state() const { return c_.state; }
    uint32_t reason() const { return c_.reason; }
    uint64_t tick() const { return c_.tick; }
    uint64_t number() const { return c_.number; }
    std::string_view name() const { return view(c_.name); }
    std::string_view text() const { return view(c_.text); }
    Value payload() const { return Value(c_.payload); }
    // The payload's original bytes.
    std::string_view raw() const { return c_.payload ? view(c_.payload->raw) : std::string_view(); }
    Failure failure() const { return Failure(c_.failure); }
    Range<detail::Fields> fields() const { return {{c_.fields, names_}, c_.field_count}; }

private:
    tickwire_event c_{};
    const tickwire_text *names_ = nullptr;
};

namespace detail {

struct Events {
    const tickwire_event *event;
    const tickwire_text *names;

    Event read() const { return {*event, names}; }
    void advance() { event++; }
};

} // namespace detail

// One poll's events. A client that is destroyed while you go through them lives on until the batch is gone.
class Batch : public Range<detail::Events> {
public:
    Batch(const tickwire_batch &batch, Status status, std::shared_ptr<const void> owner)
        : Range({batch.events, batch.field_names}, batch.event_count), status_(status), owner_(std::move(owner)) {}

    // A poll fails only if there is no client, or after a bug in the library.
    Status status() const { return status_; }

private:
    Status status_;
    std::shared_ptr<const void> owner_;
};

} // namespace tickwire

#endif
