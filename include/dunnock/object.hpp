// Models, and what all the engines' objects share.
#pragma once

#include <cstring>
#include <iterator>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <vector>

#include "result.hpp"

namespace dunnock {

/// A view of an array. It converts from std::span, std::vector, std::array and C arrays.
template <class T> class Span {
    template <class Range> using Items = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))> (*)[];

  public:
    constexpr Span() = default;
    constexpr Span(T *data, size_t size) : data_(data), size_(size) {}
    template <class Range, class = std::enable_if_t<std::is_convertible_v<Items<Range>, T (*)[]>>>
    constexpr Span(Range &&range) : data_(std::data(range)), size_(std::size(range)) {}

    constexpr T *data() const { return data_; }
    constexpr size_t size() const { return size_; }
    constexpr T *begin() const { return data_; }
    constexpr T *end() const { return data_ + size_; }

  private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

enum class Checksum : uint32_t { verify = 0, skip = DUNNOCK_OPEN_NO_CHECKSUM };

/// An opened .dnk file. Copies share it, and so may threads.
class Model {
  public:
    /// Maps a file, in a hosted build. If it cannot be opened, the error is the system's own.
    static Result<Model> load(const std::string &path, Checksum checksum = Checksum::verify) {
        if (path.find('\0') != std::string::npos) return error_code(DUNNOCK_ERROR_BAD_ARGUMENT);
        dunnock_model *loaded;
        errno = 0;
        int32_t status = dunnock_model_load(path.c_str(), static_cast<uint32_t>(checksum), &loaded);
        if (status == DUNNOCK_ERROR_FILE && errno != 0) return std::error_code(errno, std::generic_category());
        DUNNOCK_TRY(status);
        return Model(*loaded, std::shared_ptr<dunnock_model>(loaded, dunnock_model_unload));
    }

    /// Uses bytes in place. `owner` is kept for as long as they are needed; bytes in flash need none.
    static Result<Model> borrow(const void *bytes, size_t length, std::shared_ptr<const void> owner = {},
                                Checksum checksum = Checksum::verify) {
        dunnock_model opened;
        DUNNOCK_TRY(dunnock_model_open(bytes, length, static_cast<uint32_t>(checksum), &opened));
        return Model(opened, std::move(owner));
    }

    /// Copies bytes of any alignment and lifetime.
    static Result<Model> copy(const void *bytes, size_t length, Checksum checksum = Checksum::verify) {
        size_t room = length + alignment;
        std::shared_ptr<char> owner(new (std::nothrow) char[room], std::default_delete<char[]>());
        void *start = owner.get();
        if (!start) return error_code(DUNNOCK_ERROR_NO_MEMORY);
        std::align(alignment, length, start, room);
        if (length > 0) std::memcpy(start, bytes, length);
        return borrow(start, length, std::move(owner), checksum);
    }

    Model() = default;
    // Moving copies too, so that no model is left with bytes that it does not keep alive.
    Model(const Model &) = default;
    Model &operator=(const Model &) = default;

    const dunnock_model *get() const { return model_.bytes ? &model_ : nullptr; }

  private:
    static constexpr size_t alignment = 64;

    Model(dunnock_model model, std::shared_ptr<const void> owner) : model_(model), owner_(std::move(owner)) {}

    dunnock_model model_{};
    std::shared_ptr<const void> owner_;
};

namespace detail {

/// Calls `write(buffer, capacity, &length)`, and again if `guess` bytes were too few.
template <class Write> int32_t read_text(std::string &text, size_t guess, Write write) {
    size_t length = 0;
    text.resize(guess);
    int32_t status = write(text.data(), text.size() + 1, &length);
    text.resize(length);
    return status == DUNNOCK_ERROR_SHORT_BUFFER ? write(text.data(), text.size() + 1, &length) : status;
}

/// The same for an array.
template <class T, class Write> int32_t read_array(std::vector<T> &items, size_t guess, Write write) {
    size_t count = 0;
    items.resize(guess);
    int32_t status = write(items.data(), items.size(), &count);
    items.resize(count);
    return status == DUNNOCK_ERROR_SHORT_BUFFER ? write(items.data(), items.size(), &count) : status;
}

/// A glossary that the library borrows. Unlike a string's, its bytes stay put when its owner moves.
class Glossary {
  public:
    template <class Handle, class Set> Result<void> set(Handle *handle, Set set, std::string_view entries) {
        std::vector<char> kept(entries.begin(), entries.end());
        int32_t status = set(handle, kept.data(), kept.size());
        entries_.swap(kept);
        if (status == DUNNOCK_ERROR_PAST_LIMIT)
            return {error_code(status), "there are more lines than glossary_entries"};
        return explain(status, DUNNOCK_ERROR_BAD_ARGUMENT, "each line must have a source, a tab and a target");
    }

  private:
    std::vector<char> entries_;
};

/// A handle, with the workspace and the model that it needs. Once it is moved from, its calls give NULL_POINTER.
template <class Self, class Handle, class Settings, auto defaults, auto size, auto init> class Object {
  public:
    /// The C config, filled with the defaults.
    struct Config : Settings {
        Config() { defaults(this, sizeof(Settings)); }
    };

    /// Builds the object in memory of its own.
    template <class... More>
    static Result<Self> create(const Model &model, const Config &config = {}, const More &...more) {
        Result<size_t> bytes = workspace_size(model, config, more...);
        DUNNOCK_TRY(bytes);
        std::unique_ptr<unsigned char[]> workspace(new (std::nothrow) unsigned char[*bytes]);
        if (!workspace) return error_code(DUNNOCK_ERROR_NO_MEMORY);
        Result<Self> self = create_in({workspace.get(), *bytes}, model, config, more...);
        if (self) self->workspace_ = std::move(workspace);
        return self;
    }

    /// Builds it in the caller's memory, which must outlive it. This does not allocate.
    template <class... More>
    static Result<Self> create_in(Span<unsigned char> workspace, const Model &model, const Config &config = {},
                                  const More &...more) {
        Handle *handle;
        DUNNOCK_TRY(init(workspace.data(), workspace.size(), model.get(), &config, more..., &handle));
        Self self;
        self.handle_.reset(handle);
        self.model_ = model;
        self.config_ = config;
        return self;
    }

    template <class... More>
    static Result<size_t> workspace_size(const Model &model, const Config &config = {}, const More &...more) {
        size_t bytes;
        DUNNOCK_TRY(size(model.get(), &config, more..., &bytes));
        return bytes;
    }

    /// The handle, for calls of the C API.
    Handle *get() const { return handle_.get(); }
    const Config &config() const { return config_; }
    const Model &model() const { return model_; }

  private:
    struct Forget {
        void operator()(Handle *) const {}
    };

    Model model_;
    Config config_;
    std::unique_ptr<unsigned char[]> workspace_;
    std::unique_ptr<Handle, Forget> handle_;
};

} // namespace detail
} // namespace dunnock
