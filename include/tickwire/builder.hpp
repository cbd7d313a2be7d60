// Making payloads.

#ifndef TICKWIRE_BUILDER_HPP
#define TICKWIRE_BUILDER_HPP

#include <initializer_list>
#include <optional>
#include <type_traits>
#include <vector>

#include "value.hpp"

namespace tickwire {

class Builder;
struct Member;

// JSON text, to be sent as the value that it spells. A plain text is always sent as a text.
struct Json {
    explicit Json(std::string_view json) : text(json) {}
    std::string_view text;
};

// Bytes, which only Freelay can carry.
struct Bytes {
    explicit Bytes(std::string_view bytes) : data(bytes) {}
    Bytes(const void *bytes, size_t len) : data(static_cast<const char *>(bytes), len) {}
    std::string_view data;
};

// Anything that can be sent: a boolean, number, text, nullptr, Json, Bytes, Value, Builder, an optional of one, or an
// object written as `{{"kind", "move"}, {"dx", 1}}`. `{}` is no value. It borrows, so use it only as a parameter.
class Argument {
public:
    Argument() = default;
    Argument(std::nullopt_t) {}
    Argument(std::nullptr_t) : Argument(TICKWIRE_KIND_NULL, 0, 0) {}
    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    Argument(T number) {
        if constexpr (std::is_floating_point_v<T>) {
            *this = Argument(TICKWIRE_KIND_FLOAT, 0, static_cast<double>(number));
        } else {
            const tickwire_kind kind = std::is_same_v<T, bool> ? TICKWIRE_KIND_BOOL : TICKWIRE_KIND_INT;
            *this = Argument(kind, static_cast<int64_t>(number), static_cast<double>(number));
            if (std::is_unsigned_v<T> && value_.node_.integer < 0) refusal_ = "an integer is above INT64_MAX";
        }
    }
    Argument(std::string_view text) : Argument(TICKWIRE_KIND_TEXT, text) {}
    Argument(const std::string &text) : Argument(TICKWIRE_KIND_TEXT, text) {}
    Argument(const char *text) : Argument(text ? Argument(TICKWIRE_KIND_TEXT, text) : Argument(nullptr)) {}
    Argument(Bytes bytes) : Argument(TICKWIRE_KIND_BYTES, bytes.data) {}
    Argument(Json json) : json_(json.text) {}
    Argument(const Value &value) : value_(value) {}
    Argument(const Builder &builder);
    Argument(std::initializer_list<Member> members);
    template <class T>
    Argument(const std::optional<T> &maybe) : Argument(maybe ? Argument(*maybe) : Argument()) {}

    // The text, if this is Json.
    std::optional<std::string_view> json() const { return json_; }

private:
    friend class Builder;

    Argument(tickwire_kind kind, int64_t integer, double number) { value_.node_ = {kind, 0, 0, 1, integer, number}; }
    Argument(tickwire_kind kind, std::string_view data) : Argument(kind, 0, 0) {
        value_.node_.len = static_cast<uint32_t>(data.size());
        value_.data_ = data.data();
        if (data.size() > UINT32_MAX / 2) refusal_ = "a text is longer than 2 GiB";
    }

    bool exists() const { return value_.exists() || json_ || members_ || !refusal_.empty(); }

    Value value_;
    std::optional<std::string_view> json_;
    std::optional<Span<Member>> members_;
    std::string_view refusal_;
};

// One pair of an object. It is left out if it has no value.
struct Member {
    std::string_view key;
    Argument value;
};

// Builds one value, depth first. The first mistake sticks, and the call that is given the builder reports it.
// Clearing keeps the memory, so a builder that is reused stops allocating.
class Builder {
public:
    Builder() = default;
    explicit Builder(const Argument &value) { add(value); }

    Builder &clear() {
        nodes_.clear();
        data_.clear();
        open_.clear();
        refusal_.clear();
        return *this;
    }

    // Adds to the open array, or gives an empty builder its value.
    Builder &add(const Argument &value) {
        if (value.exists() && make_place(nullptr, value)) append(value);
        return *this;
    }
    // Adds to the open object. In an empty builder, it opens one first.
    Builder &set(const Argument &key, const Argument &value) {
        if (nodes_.empty()) begin_object();
        if (value.exists() && make_place(&key, value)) append(value);
        return *this;
    }

    // Opens a container, as add() does or under a key as set() does. Those still open at the end need no end().
    Builder &begin_object() { return begin(nullptr, TICKWIRE_KIND_OBJECT); }
    Builder &begin_array() { return begin(nullptr, TICKWIRE_KIND_ARRAY); }
    Builder &begin_object(const Argument &key) { return begin(&key, TICKWIRE_KIND_OBJECT); }
    Builder &begin_array(const Argument &key) { return begin(&key, TICKWIRE_KIND_ARRAY); }
    Builder &end() {
        if (open_.empty()) return refuse("end() has no array or object to close");
        open_.pop_back();
        return *this;
    }

    // Gives the container just opened, or the text just added, a Godot type for Freelay: see tickwire_variant.
    Builder &as(int64_t variant) {
        if (nodes_.empty() || Value(&nodes_.back(), nullptr).is_number() || nodes_.back().kind == TICKWIRE_KIND_BOOL) {
            return refuse("as() must follow a null, a text or the start of a container");
        }
        nodes_.back().integer = variant;
        return *this;
    }

    Status status() const { return refusal_.empty() ? Status() : Status(TICKWIRE_ERROR_INVALID_ARGUMENT, refusal_); }
    // What has been built, until the builder next changes. After a mistake there is no value.
    Value value() const { return nodes_.empty() || !status() ? Value() : Value(nodes_.data(), data_.data()); }

private:
    Builder &refuse(std::string_view cause) {
        if (refusal_.empty()) refusal_ = cause;
        return *this;
    }

    bool owns(const Argument &argument) const {
        for (const Member &member : argument.members_.value_or(Span<Member>())) {
            if (owns(member.value)) return true;
        }
        return argument.value_.data_ == data_.data();
    }

    // Counts a value into the open container, after its key if it has one.
    bool make_place(const Argument *key, const Argument &value) {
        if (owns(value) || (key && owns(*key))) refuse("a builder cannot be added to itself");
        const tickwire_kind parent = open_.empty() ? TICKWIRE_KIND_ABSENT : nodes_[open_.back()].kind;
        if (open_.empty() && !nodes_.empty()) refuse("the builder already has its value: clear() it first");
        if (key && (parent != TICKWIRE_KIND_OBJECT || !key->exists())) refuse("set() needs a key and an open object");
        if (!key && parent == TICKWIRE_KIND_OBJECT) refuse("a value in an object needs a key: use set()");
        if (!status()) return false;
        if (!open_.empty()) nodes_[open_.back()].len++;
        if (key) append(*key);
        return true;
    }

    Builder &begin(const Argument *key, tickwire_kind kind) {
        if (key && nodes_.empty()) begin_object();
        if (make_place(key, {})) open(kind);
        return *this;
    }

    void open(tickwire_kind kind) {
        nodes_.push_back({kind, 0, 0, 1, 0, 0});
        widen(1);
        open_.push_back(nodes_.size() - 1);
    }

    void widen(size_t count) {
        for (const size_t index : open_) nodes_[index].span += static_cast<uint32_t>(count);
    }

    void append(const Argument &argument) {
        if (!refuse(argument.refusal_).status()) return;
        if (argument.json_) return append_json(*argument.json_);
        if (argument.members_) {
            open(TICKWIRE_KIND_OBJECT);
            for (const Member &member : *argument.members_) set(member.key, member.value);
            return open_.pop_back();
        }
        for (tickwire_node node : argument.value_.nodes()) {
            const std::string_view text = Value(&node, argument.value_.data_).text();
            node.offset = static_cast<uint32_t>(data_.size());
            data_.append(text);
            nodes_.push_back(node);
        }
        widen(argument.value_.nodes().size());
    }

    void append_json(std::string_view json) {
        const auto codec = detail::json_codec();
        tickwire_payload parsed{};
        if (tickwire_json_decode(codec.get(), json.data(), json.size(), &parsed) != TICKWIRE_OK) {
            refuse(view(tickwire_json_last_error(codec.get())));
        }
        append(Value(&parsed));
    }

    std::vector<tickwire_node> nodes_;
    std::string data_;
    std::vector<size_t> open_;
    std::string refusal_;
};

inline Argument::Argument(const Builder &builder) : value_(builder.value()), refusal_(builder.status().message()) {}

inline Argument::Argument(std::initializer_list<Member> members) { members_.emplace(members.begin(), members.size()); }

} // namespace tickwire

#endif
