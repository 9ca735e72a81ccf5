// An object that a language with threads can share and close without harm.
#pragma once

#include <mutex>
#include <shared_mutex>
#include <stdexcept>

#include "dunnock.hpp"

namespace dunnock::binding {

struct Closed : std::logic_error {
    Closed() : std::logic_error("the object is closed") {}
};

template <class T> class Guarded {
  public:
    explicit Guarded(T object) : object_(std::move(object)) {}

    /// Calls `work`, which takes the object and gives a Result. Calls that take it as const may overlap.
    template <class Work> auto use(Work work) {
        using Lock = std::conditional_t<std::is_invocable_v<Work, const T &>, std::shared_lock<std::shared_mutex>,
                                        std::unique_lock<std::shared_mutex>>;
        Lock lock(mutex_);
        if (!object_) throw Closed();
        return work(*object_).value();
    }

    /// Waits for calls in progress, then frees the object.
    void close() {
        std::unique_lock lock(mutex_);
        object_.reset();
    }

  private:
    std::shared_mutex mutex_;
    std::optional<T> object_;
};

inline Model share(Guarded<Model> &model) {
    return model.use([](const Model &open) { return Result<Model>(open); });
}

/// The type of a lambda whose first parameter is the object, split so that a binding can wrap it.
template <class Lambda> struct Method : Method<decltype(&Lambda::operator())> {};
template <class Lambda, class Value, class Reference, class... Parameters>
struct Method<Result<Value> (Lambda::*)(Reference, Parameters...) const> {
    using Object = std::decay_t<Reference>;
    using Returned = Value;
    using Arguments = std::tuple<Parameters...> *;

    template <class... Given> static Value call(const Lambda &body, Guarded<Object> &self, Given &&...given) {
        return self.use([&](Reference object) { return body(object, std::forward<Given>(given)...); });
    }
};

} // namespace dunnock::binding
