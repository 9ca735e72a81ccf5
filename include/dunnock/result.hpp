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
    Result(std::error_code error) : error_(error) {}

    explicit operator bool() const noexcept { return !error_; }
    std::error_code error() const noexcept { return error_; }

    void value() const {
        if (!error_) return;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
        throw std::system_error(error_);
#else
        std::fprintf(stderr, "dunnock: %s\n", error_.message().c_str());
        std::abort();
#endif
    }

  private:
    std::error_code error_;
};

/// A value or an error.
template <class T> class [[nodiscard]] Result {
  public:
    Result(T value) : value_(std::move(value)) {}
    Result(std::error_code error) : outcome_(error) {}

    explicit operator bool() const noexcept { return value_.has_value(); }
    std::error_code error() const noexcept { return outcome_.error(); }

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

inline std::error_code failure(int32_t status) { return error_code(status); }
template <class T> std::error_code failure(const Result<T> &result) { return result.error(); }

} // namespace detail
} // namespace dunnock

/// Returns the error of a status or a Result from the calling function.
#define DUNNOCK_TRY(...)                                                                                               \
    do {                                                                                                               \
        if (std::error_code dunnock_error = ::dunnock::detail::failure(__VA_ARGS__)) return dunnock_error;             \
    } while (false)
