// The Freelay client. tickwire.h describes each call in full.

#ifndef TICKWIRE_FREELAY_HPP
#define TICKWIRE_FREELAY_HPP

#include "client.hpp"

namespace tickwire {

namespace detail {

struct FreelayApi {
    using Handle = tickwire_freelay;
    static constexpr bool reads_json = false;
    static constexpr auto create = tickwire_freelay_create;
    static constexpr auto destroy = tickwire_freelay_destroy;
    static constexpr auto last_error = tickwire_freelay_last_error;
    static constexpr auto poll = tickwire_freelay_poll;
    static constexpr auto get_stats = tickwire_freelay_get_stats;
    static constexpr auto set_log_level = tickwire_freelay_set_log_level;
    static constexpr auto simulate_link = tickwire_freelay_simulate_link;
};

} // namespace detail

// A Freelay identity. It is false if it could not be made, and status() then says why.
class Profile {
public:
    static Profile generate() { return make(tickwire_profile_generate); }
    // The identity that 32 secret bytes stand for.
    static Profile from_seed(Span<uint8_t> seed) { return make(tickwire_profile_from_seed, seed.data(), seed.size()); }
    // Blocks while it hashes the password. A missing file gives TICKWIRE_ERROR_NOT_FOUND.
    static Profile load_from(std::string_view path, std::string_view password = {}) {
        return make(tickwire_profile_load_from, path.data(), path.size(), password.data(), password.size());
    }

    // Blocks while it hashes the password. With none, the secret is saved in the clear.
    Status save(std::string_view path, std::string_view password = {}) {
        report_.code = tickwire_profile_save(handle(), path.data(), path.size(), password.data(), password.size(),
                                             report_.message, sizeof report_.message);
        return status();
    }

    explicit operator bool() const { return handle_ != nullptr; }
    // How its making or its last save went.
    Status status() const { return report_.status(); }
    // Its id and public key.
    tickwire_peer peer() const {
        tickwire_peer own{};
        tickwire_profile_get_peer(handle(), &own);
        return own;
    }
    // For the `profile` of a tickwire_freelay_config. This object still owns it.
    const tickwire_profile *handle() const { return handle_.get(); }

private:
    template <class Function, class... Arguments>
    static Profile make(Function function, Arguments... arguments) {
        Profile profile;
        tickwire_profile *made = nullptr;
        profile.report_.code = function(arguments..., &made, profile.report_.message, sizeof profile.report_.message);
        if (made) profile.handle_.reset(made, tickwire_profile_destroy);
        return profile;
    }

    std::shared_ptr<tickwire_profile> handle_;
    detail::Report report_;
};

// What you have noted about a peer.
struct PeerInfo {
    bool muted = false;
    Value meta;
};

// A player in a serverless game. Channels and connections are ids.
class Freelay : public detail::Client<detail::FreelayApi> {
public:
    // No client, until one is moved in.
    Freelay() = default;
    // Makes a client, which contacts nobody until it is opened. Test it to see whether that worked.
    explicit Freelay(const tickwire_freelay_config &config) { create(detail::sized(config)); }
    Freelay(std::string_view app_id, const std::vector<std::string_view> &broker_urls,
            tickwire_freelay_config config = {}) {
        std::vector<tickwire_text> urls;
        for (const std::string_view url : broker_urls) urls.push_back(borrow(url));
        config.app_id = borrow(app_id);
        config.broker_urls = urls.data();
        config.broker_url_count = urls.size();
        create(detail::sized(config));
    }

    Status open() { return status_of(tickwire_freelay_open(handle())); }
    // Sends what is queued and signs off, which ends in TICKWIRE_EVENT_CLOSED. It can be opened again.
    Status close() { return status_of(tickwire_freelay_close(handle())); }
    // Blocks until the next poll has something to give. A timeout of 0 is none.
    Status wait(uint32_t timeout_ms = 0) { return status_of(tickwire_freelay_wait(handle(), timeout_ms)); }
    tickwire_freelay_status status() const {
        return *get(detail::sized<tickwire_freelay_status>(), tickwire_freelay_get_status);
    }

    Result<uint32_t> join(std::string_view name) {
        return get(uint32_t(), tickwire_freelay_join, name.data(), name.size());
    }
    Status leave(uint32_t channel) { return status_of(tickwire_freelay_leave(handle(), channel)); }
    Result<tickwire_channel_info> channel_info(uint32_t channel) const {
        return get(detail::sized<tickwire_channel_info>(), tickwire_freelay_channel_info, channel);
    }

    Result<uint32_t> connect_peer(std::string_view peer_id) {
        return get(uint32_t(), tickwire_freelay_connect_peer, peer_id.data(), peer_id.size());
    }
    // The connection with a peer, or 0.
    uint32_t get_connection(std::string_view peer_id) const {
        return *get(uint32_t(), tickwire_freelay_get_connection, peer_id.data(), peer_id.size());
    }
    Status accept(uint32_t connection) { return status_of(tickwire_freelay_accept(handle(), connection)); }
    Status reject(uint32_t connection) { return status_of(tickwire_freelay_reject(handle(), connection)); }
    Status close_connection(uint32_t connection) {
        return status_of(tickwire_freelay_close_connection(handle(), connection));
    }
    // Asks for a direct link, which ends in TICKWIRE_EVENT_TRANSPORT_CHANGED or TICKWIRE_EVENT_UPGRADE_FAILED.
    Status upgrade_to_rtc(uint32_t connection) {
        return status_of(tickwire_freelay_upgrade_to_rtc(handle(), connection));
    }
    Status set_rtc_enabled(uint32_t connection, bool enabled) {
        return status_of(tickwire_freelay_set_rtc_enabled(handle(), connection, enabled));
    }
    Status set_rtc_ice_servers(uint32_t connection, Span<tickwire_ice_server> servers) {
        return status_of(tickwire_freelay_set_rtc_ice_servers(handle(), connection, servers.data(), servers.size()));
    }
    Result<tickwire_connection_info> connection_info(uint32_t connection) const {
        return get(detail::sized<tickwire_connection_info>(), tickwire_freelay_connection_info, connection);
    }

    // Sends to a channel or a ready connection.
    Status send(uint32_t to, const Argument &message, bool reliable = true) {
        return with_payload(message, [&](const tickwire_payload *payload) {
            return tickwire_freelay_send(handle(), to, payload, reliable);
        });
    }
    // Sends bytes as they are. They must be a Godot Variant unless `raw_payloads` is set.
    Status send_raw(uint32_t to, Bytes message, bool reliable = true) {
        const tickwire_payload payload{nullptr, 0, {}, borrow(message.data)};
        return status_of(tickwire_freelay_send(handle(), to, &payload, reliable));
    }
    // Sends reliably on a connection, through the broker even if it is direct.
    Status send_relay(uint32_t to, const Argument &message) {
        return with_payload(message, [&](auto *payload) { return tickwire_freelay_send_relay(handle(), to, payload); });
    }

    Status mute_peer(std::string_view peer_id, bool muted = true) {
        return status_of(tickwire_freelay_mute_peer(handle(), peer_id.data(), peer_id.size(), muted));
    }
    // Keeps a value of your own for a peer, or with `{}` forgets it. It is never sent.
    Status set_peer_meta(std::string_view peer_id, const Argument &meta) {
        return with_payload(meta, [&](const tickwire_payload *payload) {
            return tickwire_freelay_set_peer_meta(handle(), peer_id.data(), peer_id.size(), payload);
        });
    }
    PeerInfo peer_info(std::string_view peer_id) const {
        bool muted = false;
        const tickwire_payload *meta = nullptr;
        tickwire_freelay_peer_info(handle(), peer_id.data(), peer_id.size(), &muted, &meta);
        return {muted, Value(meta)};
    }
};

} // namespace tickwire

#endif
