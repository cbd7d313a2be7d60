// Reading payloads.

#ifndef TICKWIRE_VALUE_HPP
#define TICKWIRE_VALUE_HPP

#include <memory>
#include <string>

#include "basics.hpp"

namespace tickwire {

namespace detail {
struct Items;
struct Entries;

inline auto json_codec() {
    tickwire_json *codec = nullptr;
    tickwire_json_create(&codec);
    return std::unique_ptr<tickwire_json, decltype(&tickwire_json_destroy)>(codec, tickwire_json_destroy);
}
} // namespace detail

// A value in a payload or in an entity's field, read in place. What is missing or of another kind reads as the
// fallback or as empty, so `payload["a"]["b"].integer()` is always safe.
class Value {
public:
    // No value at all.
    Value() = default;
    // A node, and the data that its payload's texts point into.
    Value(const tickwire_node *node, const char *data) : node_(*node), nodes_(node), data_(data) {}
    // The outermost value, if there is one.
    explicit Value(const tickwire_payload *payload) {
        if (payload && payload->node_count) *this = Value(payload->nodes, payload->data.ptr);
    }
    explicit Value(const tickwire_field &field) : Value(field.nested) {
        if (field.nested) return;
        node_ = {field.kind, static_cast<uint32_t>(field.text.len), 0, 1, field.integer, field.number};
        data_ = field.text.ptr;
    }

    tickwire_kind kind() const { return node_.kind; }
    // Whether there is a value, even a null.
    bool exists() const { return kind() != TICKWIRE_KIND_ABSENT; }
    bool is_null() const { return kind() == TICKWIRE_KIND_NULL; }
    bool is_number() const { return kind() == TICKWIRE_KIND_INT || kind() == TICKWIRE_KIND_FLOAT; }

    bool boolean(bool fallback = false) const { return kind() == TICKWIRE_KIND_BOOL ? node_.integer != 0 : fallback; }
    double number(double fallback = 0) const { return is_number() ? node_.number : fallback; }
    // An integer exactly, or a float that fits, without its fraction.
    int64_t integer(int64_t fallback = 0) const {
        if (kind() == TICKWIRE_KIND_INT) return node_.integer;
        const bool fits = kind() == TICKWIRE_KIND_FLOAT && node_.number >= -0x1p63 && node_.number < 0x1p63;
        return fits ? static_cast<int64_t>(node_.number) : fallback;
    }
    // Text or bytes.
    std::string_view text(std::string_view fallback = {}) const {
        return has_data() ? std::string_view(data_ + node_.offset, node_.len) : fallback;
    }
    // The Godot type of a Freelay null, text, array or object, or 0 for the plain one: see tickwire_variant.
    int64_t variant() const { return is_number() || kind() == TICKWIRE_KIND_BOOL ? 0 : node_.integer; }

    // The values of an array.
    Range<detail::Items> items() const;
    // The pairs of an object: `for (auto [key, value] : object.entries())`.
    Range<detail::Entries> entries() const;
    // How many values an array has, or pairs an object.
    size_t size() const { return is_container() ? node_.len : 0; }
    // The value of a key in an object.
    Value operator[](std::string_view key) const;
    // One value of an array. It walks there, so prefer items() for all of them.
    Value at(size_t index) const;

    // The value as JSON. It is empty if there is none, or if it holds what JSON cannot: bytes, NaN or infinity.
    std::string json() const {
        if (!exists()) return {};
        const tickwire_payload own = payload();
        const auto codec = detail::json_codec();
        tickwire_text encoded{};
        tickwire_json_encode(codec.get(), &own, &encoded);
        return std::string(view(encoded));
    }

    // The value's nodes, depth first. A scalar's lives in this object.
    Span<tickwire_node> nodes() const { return {is_container() ? nodes_ : &node_, node_.span}; }
    // The value for the C API. A scalar's node lives in this object.
    tickwire_payload payload() const {
        size_t end = 0;
        for (const tickwire_node &node : nodes()) {
            const size_t own = size_t{node.offset} + node.len;
            if (Value(&node, data_).has_data() && own > end) end = own;
        }
        return {nodes().data(), nodes().size(), {data_, end}, {}};
    }

private:
    friend class Argument;
    friend class Builder;

    bool is_container() const { return kind() == TICKWIRE_KIND_ARRAY || kind() == TICKWIRE_KIND_OBJECT; }
    bool has_data() const { return kind() == TICKWIRE_KIND_TEXT || kind() == TICKWIRE_KIND_BYTES; }

    tickwire_node node_{};
    const tickwire_node *nodes_ = nullptr;
    const char *data_ = nullptr;
};

// One pair of an object. Asobi's keys are texts, and Freelay's may be of any kind.
struct Entry {
    Value key;
    Value value;
};

namespace detail {

struct Items {
    const tickwire_node *node;
    const char *data;

    Value read() const { return {node, data}; }
    void advance() { node += node->span; }
};

struct Entries {
    Items items;

    Entry read() const { return {items.read(), Value(items.node + items.node->span, items.data)}; }
    void advance() {
        items.advance();
        items.advance();
    }
};

} // namespace detail

inline Range<detail::Items> Value::items() const {
    if (kind() != TICKWIRE_KIND_ARRAY) return {};
    return {detail::Items{nodes_ + 1, data_}, node_.len};
}

inline Range<detail::Entries> Value::entries() const {
    if (kind() != TICKWIRE_KIND_OBJECT) return {};
    return {detail::Entries{{nodes_ + 1, data_}}, node_.len};
}

inline Value Value::operator[](std::string_view key) const {
    for (const Entry entry : entries()) {
        if (entry.key.kind() == TICKWIRE_KIND_TEXT && entry.key.text() == key) return entry.value;
    }
    return {};
}

inline Value Value::at(size_t index) const {
    for (const Value item : items()) {
        if (index-- == 0) return item;
    }
    return {};
}

} // namespace tickwire

#endif
