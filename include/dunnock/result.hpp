// Errors as values.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "../dunnock.h"

namespace dunnock {

/// The category of error codes whose values are DUNNOCK_ERROR_*.
inline const std::error_category &category() noexcept {
    static const struct : std::error_category {
        const char *name() const noexcept override { return "dunnock"; }
        std::string message(int status) const override { return dunnock_status_text(status); }
    } instance;
    return instance;
}

inline std::error_code error_code(int32_t status) noexcept { return {static_cast<int>(status), category()}; }

template <class T> class Result;

/// Success or an error.
template <> class [[nodiscard]] Result<void> {
  public:
    Result() = default;
    /// `cause` is static text that says more than the error's own message.
    Result(std::error_code error, const char *cause = nullptr) : error_(error), cause_(cause) {}

    explicit operator bool() const noexcept { return !error_; }
    std::string message() const { return (cause_ ? cause_ + std::string(": ") : "") + error_.message(); }
    std::error_code error() const noexcept { return error_; }

    void value() const {
        if (!error_) return;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
        throw cause_ ? std::system_error(error_, cause_) : std::system_error(error_);
#else
        std::fprintf(stderr, "dunnock: %s\n", message().c_str());
        std::abort();
#endif
    }

  private:
    std::error_code error_;
    const char *cause_ = nullptr;
};

/// A value or an error. As with std::optional, `->` on a temporary one gives a pointer that dies with it.
template <class T> class [[nodiscard]] Result {
  public:
    Result(T value) : value_(std::move(value)) {}
    Result(std::error_code error) : outcome_(error) {}
    Result(Result<void> failure) : outcome_(failure) {}

    explicit operator bool() const noexcept { return value_.has_value(); }
    std::error_code error() const noexcept { return outcome_.error(); }
    std::string message() const { return outcome_.message(); }
    Result<void> outcome() const noexcept { return outcome_; }

    T &value() & { return outcome_.value(), *value_; }
    const T &value() const & { return outcome_.value(), *value_; }
    T value() && { return outcome_.value(), std::move(*value_); }
    T &operator*() & { return value(); }
    const T &operator*() const & { return value(); }
    T operator*() && { return std::move(*this).value(); }
    T *operator->() { return &value(); }
    const T *operator->() const { return &value(); }

  private:
    Result<void> outcome_;
    std::optional<T> value_;
};

namespace detail {

inline Result<void> outcome(int32_t status) { return error_code(status); }
inline Result<void> outcome(Result<void> result) { return result; }
template <class T> Result<void> outcome(const Result<T> &result) { return result.outcome(); }

/// A status, with its cause if it is the `expected` one.
inline Result<void> explain(int32_t status, int32_t expected, const char *cause) {
    return {error_code(status), status == expected ? cause : nullptr};
}

} // namespace detail
} // namespace dunnock

/// Returns the error of a status or a Result from the calling function.
#define DUNNOCK_TRY(...)                                                                                               \
    do {                                                                                                               \
        if (auto dunnock_outcome = ::dunnock::detail::outcome(__VA_ARGS__); !dunnock_outcome) return dunnock_outcome;  \
    } while (false)
