// What the Asobi and Freelay clients share.

#ifndef TICKWIRE_CLIENT_HPP
#define TICKWIRE_CLIENT_HPP

#include "builder.hpp"
#include "event.hpp"

namespace tickwire::detail {

// Owns one handle, whose functions are the static members of `Api`. It can be moved, but not copied.
template <class Api>
class Client {
public:
    using Handle = typename Api::Handle;

    Client() = default;
    Client(Client &&) = default;
    Client &operator=(Client &&) = default;

    // Whether there is a client. If not, last_error() says why, and so does every call.
    explicit operator bool() const { return handle_ != nullptr; }
    // The message of the last call that failed.
    std::string_view last_error() const {
        if (handle_) return view(Api::last_error(handle()));
        return creation_.code != TICKWIRE_OK ? creation_.message : "the client was never made, or is gone";
    }
    // For the C API. This object still owns it.
    Handle *handle() const { return handle_.get(); }
    // Signs off and frees the client, as the destructor does.
    void reset() { handle_.reset(); }

    // Gives what has happened since the last poll, and ends the loan of all that came before, so never call it while
    // you go through a batch.
    Batch poll() {
        batch_ = {};
        const Status outcome = status_of(Api::poll(handle(), &batch_));
        return {batch_, outcome, handle_};
    }

    tickwire_stats stats() const { return *get(sized<tickwire_stats>(), Api::get_stats); }
    // Lines up to this level come as TICKWIRE_EVENT_LOG.
    Status set_log_level(tickwire_log level) { return status_of(Api::set_log_level(handle(), level)); }
    // Puts all of the client's traffic through a simulated bad link.
    Status simulate_link(const tickwire_link_conditions &conditions) {
        const tickwire_link_conditions own = sized(conditions);
        return status_of(Api::simulate_link(handle(), &own));
    }
    Status stop_simulating_link() { return status_of(Api::simulate_link(handle(), nullptr)); }

protected:
    template <class Config>
    void create(const Config &config) {
        Handle *made = nullptr;
        creation_.code = Api::create(&config, &made, creation_.message, sizeof creation_.message);
        if (made) handle_.reset(made, Api::destroy);
    }

    Status status_of(int32_t code) const {
        if (code == TICKWIRE_OK) return {};
        return {handle_ || creation_.code == TICKWIRE_OK ? code : creation_.code, last_error()};
    }

    // Calls a function whose last parameter is what it gives.
    template <class T, class Function, class... Arguments>
    Result<T> get(T out, Function function, Arguments... arguments) const {
        const Status outcome = status_of(function(handle(), arguments..., &out));
        return {outcome, out};
    }

    // Calls `use` with a value in its C form, which is NULL for no value.
    template <class Use>
    Status with_payload(const Argument &argument, Use use) {
        if (Api::reads_json && argument.json() && !argument.json()->empty()) {
            const tickwire_payload encoded{nullptr, 0, {}, borrow(*argument.json())};
            return status_of(use(&encoded));
        }
        if (!scratch_.clear().add(argument).status()) return scratch_.status();
        const Value value = scratch_.value();
        const tickwire_payload payload = value.payload();
        return status_of(use(value.exists() ? &payload : nullptr));
    }

    tickwire_batch last_batch() const { return handle_ ? batch_ : tickwire_batch(); }

private:
    std::shared_ptr<Handle> handle_;
    Report creation_;
    Builder scratch_;
    tickwire_batch batch_{};
};

} // namespace tickwire::detail

#endif
