// Makes Python classes from the C++ API's objects and results.
#pragma once

#include "../common/fields.hpp"
#include "casters.hpp"

namespace dunnock::binding {

/// For the type that a method takes: how Python passes it, and what that becomes while the GIL is held.
template <class P, class H> struct Converted {
    using Passed = P;
    using Held = H;
};
template <class T> struct Argument : Converted<T, T &> {};
template <> struct Argument<const Samples &> : Converted<Pcm, Samples> {};
template <> struct Argument<const Scores &> : Converted<ArrayLike, Scores> {};
template <> struct Argument<const Texts &> : Converted<Iterable, Texts> {};

template <bool releases, class Body, class... Arguments> auto wrap(Body body, std::tuple<Arguments...> *) {
    using M = Method<Body>;
    return [body](Guarded<typename M::Object> &self, typename Argument<Arguments>::Passed... passed) {
        auto call = [&](auto &...held) {
            // Nothing takes the GIL while it holds an object's lock, so waiting for either is safe.
            std::optional<nb::gil_scoped_release> released;
            if (releases) released.emplace();
            return M::call(body, self, held...);
        };
        std::tuple<typename Argument<Arguments>::Held...> held(passed...);
        return std::apply(call, held);
    };
}

/// A method that runs without the GIL.
template <class Body> auto slow(Body body) { return wrap<true>(body, typename Method<Body>::Arguments{}); }
/// One so short that giving up the GIL would cost more than it does.
template <class Body> auto quick(Body body) { return wrap<false>(body, typename Method<Body>::Arguments{}); }

/// Gives `work(item)` for each of `items`.
template <class Item, class Work> auto each(const std::vector<Item> &items, Work work) {
    std::vector<std::decay_t<decltype(work(items[0]).value())>> results;
    results.reserve(items.size());
    for (const Item &item : items) results.push_back(work(item).value());
    return Result<decltype(results)>(std::move(results));
}

template <class T> nb::class_<Guarded<T>> closable(nb::module_ &module, const char *name, const char *about) {
    auto close = [](Guarded<T> &self) {
        nb::gil_scoped_release released;
        self.close();
    };
    return nb::class_<Guarded<T>>(module, name, about)
        .def("close", close, "Frees it now. Later calls raise ValueError.")
        .def(
            "__enter__", [](nb::handle self) { return nb::borrow(self); },
            nb::sig("def __enter__(self) -> typing_extensions.Self"))
        .def(
            "__exit__", [close](Guarded<T> &self, nb::args) { close(self); },
            nb::sig("def __exit__(self, *args: object) -> None"));
}

template <class T, class... More, class... Settings, class... Names>
void add_constructor(nb::class_<Guarded<T>> &type, std::tuple<Settings...> settings, Names... names) {
    auto construct = [](Guarded<T> *self, ModelOrPath model, More... more, typename Settings::Type... values) {
        typename T::Config config;
        std::apply([&](auto... fields) { ((config.*fields.member = values), ...); }, Fields<typename T::Config>::all);
        new (self) Guarded<T>(T::create(model.open(), config, more...).value());
    };
    typename T::Config defaults;
    auto define = [&](Settings... fields) {
        type.def("__init__", construct, nb::arg("model"), nb::kw_only(), names...,
                 (nb::arg(fields.name) = typename Settings::Type(defaults.*fields.member))...);
    };
    std::apply(define, settings);
}

/// A class whose constructor takes a model and, as keywords, the fields of the config.
template <class T, class... More, class... Names>
nb::class_<Guarded<T>> engine(nb::module_ &module, const char *name, const char *about, Names... names) {
    nb::class_<Guarded<T>> type = closable<T>(module, name, about);
    add_constructor<T, More...>(type, Fields<typename T::Config>::all, names...);
    return type;
}

/// Equality, copying and pickling, from `save(value)`, which gives a tuple, and `restore(value, tuple)`.
template <class T, class Save, class Restore>
void add_value_semantics(nb::class_<T> &type, Save save, Restore restore) {
    auto equal = [save](const T &self, nb::handle other) {
        return nb::isinstance<T>(other) && save(self).equal(save(nb::cast<const T &>(other)));
    };
    type.def("__eq__", equal, nb::arg("other").none())
        .def("__hash__", [](nb::handle self) { return nb::hash(nb::repr(self)); })
        .def("__getstate__", save, nb::sig("def __getstate__(self) -> object"))
        .def(
            "__setstate__", [restore](T &self, nb::tuple values) { restore(*new (&self) T{}, values); },
            nb::sig("def __setstate__(self, state: object) -> None"));
}

/// A class with a read-only attribute for each field, which prints, compares and pickles by value.
template <class T> void result(nb::module_ &module, const char *about) {
    nb::class_<T> type(module, Fields<T>::name, about);
    for_each_field<T>([&](auto field) {
        using Shown = typename decltype(field)::Type;
        if constexpr (std::is_same_v<Shown, std::vector<uint32_t>>) {
            auto view = [field](const T &self) {
                return Output<const uint32_t>((self.*field.member).data(), {(self.*field.member).size()});
            };
            type.def_prop_ro(field.name, view);
        } else {
            type.def_prop_ro(
                field.name, [field](const T &self) { return Shown(self.*field.member); }, nb::rv_policy::move);
        }
    });
    add_value_semantics<T>(
        type,
        [](const T &self) {
            return std::apply([&](auto... fields) { return nb::make_tuple(self.*fields.member...); }, Fields<T>::all);
        },
        [](T &self, nb::tuple values) {
            size_t index = 0;
            for_each_field<T>([&](auto field) {
                self.*field.member = nb::cast<std::decay_t<decltype(self.*field.member)>>(values[index++]);
            });
        });
    type.def("__repr__", [](nb::handle self) {
        nb::list parts;
        for_each_field<T>(
            [&](auto field) { parts.append(nb::str("{}={!r}").format(field.name, self.attr(field.name))); });
        return nb::str("{}({})").format(Fields<T>::name, nb::str(", ").attr("join")(parts));
    });
}

} // namespace dunnock::binding
