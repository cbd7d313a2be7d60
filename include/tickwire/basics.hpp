// Text, ranges and results.

#ifndef TICKWIRE_BASICS_HPP
#define TICKWIRE_BASICS_HPP

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>

#include "../tickwire.h"

namespace tickwire {

// A text of a C struct, as a view.
inline std::string_view view(tickwire_text text) { return {text.ptr, text.len}; }

// A view, for a text of a C struct. It borrows the characters.
inline tickwire_text borrow(std::string_view text) { return {text.data(), text.size()}; }

// The library's version, such as "0.1.0".
inline std::string_view version() { return view(tickwire_version()); }

// Items that somebody else owns.
template <class T>
class Span {
public:
    Span() = default;
    Span(const T *first, size_t count) : first_(first), count_(count) {}

    const T *begin() const { return first_; }
    const T *end() const { return first_ + count_; }
    const T *data() const { return first_; }
    size_t size() const { return count_; }
    bool empty() const { return count_ == 0; }
    const T &operator[](size_t index) const { return first_[index]; }

private:
    const T *first_ = nullptr;
    size_t count_ = 0;
};

// What a cursor gives in a number of steps. A cursor has `read()` and `advance()`.
template <class Cursor>
class Range {
public:
    struct Iterator {
        using iterator_category = std::input_iterator_tag;
        using value_type = decltype(std::declval<Cursor>().read());
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = value_type;

        Cursor cursor;
        size_t left;

        value_type operator*() const { return cursor.read(); }
        Iterator &operator++() {
            cursor.advance();
            left--;
            return *this;
        }
        Iterator operator++(int) {
            Iterator before = *this;
            ++*this;
            return before;
        }
        bool operator==(const Iterator &other) const { return left == other.left; }
        bool operator!=(const Iterator &other) const { return left != other.left; }
    };

    Range() = default;
    Range(Cursor first, size_t count) : first_(first), count_(count) {}

    Iterator begin() const { return {first_, count_}; }
    Iterator end() const { return {first_, 0}; }
    size_t size() const { return count_; }
    bool empty() const { return count_ == 0; }

private:
    Cursor first_{};
    size_t count_ = 0;
};

// How a call went. It is true if the call succeeded.
class Status {
public:
    Status() = default;
    Status(int32_t code, std::string_view message) : code_(code), message_(message) {}

    explicit operator bool() const { return code_ == TICKWIRE_OK; }
    // TICKWIRE_OK or a tickwire_error.
    int32_t code() const { return code_; }
    // The cause, lent until the same object's next call.
    std::string_view message() const { return message_; }

private:
    int32_t code_ = TICKWIRE_OK;
    std::string_view message_;
};

// How a call went, and what it gave. The value is zero or empty after an error.
template <class T>
class Result : public Status {
public:
    Result(Status status, T value = T()) : Status(status), value_(std::move(value)) {}

    T operator*() const { return value_; }
    const T *operator->() const { return &value_; }

private:
    T value_;
};

namespace detail {

// The outcome of a call that has no handle to keep its message.
struct Report {
    int32_t code = TICKWIRE_OK;
    char message[512] = "";

    Status status() const { return code == TICKWIRE_OK ? Status() : Status(code, message); }
};

// A struct that starts with its own size.
template <class T>
T sized(T value = T()) {
    value.size = sizeof value;
    return value;
}

} // namespace detail
} // namespace tickwire

#endif
