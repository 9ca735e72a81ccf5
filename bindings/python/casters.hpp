// Python's values as the C++ API's, without copies where the layout allows.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "../common/guarded.hpp"

namespace nb = nanobind;

namespace dunnock::binding {

template <class T> using Input = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T> using Output = nb::ndarray<nb::numpy, T>;

/// An array of the same values as `array`, which is copied only if its type or strides differ.
template <class T> Input<T> contiguous(nb::handle array) {
    Input<T> same;
    if (nb::try_cast(array, same, false)) return same;
    const char *type = std::is_same_v<T, float> ? "float32" : std::is_same_v<T, int16_t> ? "int16" : "uint32";
    return nb::cast<Input<T>>(nb::module_::import_("numpy").attr("ascontiguousarray")(array, type), false);
}

/// Ids or symbols. Converting them must change no value.
inline Input<uint32_t> whole_numbers(nb::handle given) {
    nb::module_ numpy = nb::module_::import_("numpy");
    nb::object array = numpy.attr("asarray")(given);
    Input<uint32_t> numbers = contiguous<uint32_t>(array);
    bool is_same = array.attr("dtype").equal(nb::str("uint32")) ||
                   nb::cast<bool>(nb::bool_(numpy.attr("array_equal")(array, array.attr("astype")("uint32"))));
    if (!is_same || nb::len(array) != numbers.size())
        throw nb::value_error("ids and symbols must be one row of whole numbers from 0 to 4294967295");
    return numbers;
}

/// Gives a vector's memory to NumPy.
template <class T> Output<T> to_numpy(std::vector<T> values, std::initializer_list<size_t> shape) {
    auto *kept = new std::vector<T>(std::move(values));
    nb::capsule owner(kept, [](void *vector) noexcept { delete static_cast<std::vector<T> *>(vector); });
    return Output<T>(kept->data(), shape, owner);
}

template <class T> Output<T> to_numpy(std::vector<T> values) {
    size_t count = values.size();
    return to_numpy(std::move(values), {count});
}

inline Model load(const std::filesystem::path &path, bool checksum) {
    Result<Model> model = [&] {
        nb::gil_scoped_release released;
        return Model::load(path.u8string(), checksum ? Checksum::verify : Checksum::skip);
    }();
    if (model.error().category() == std::generic_category()) {
        errno = model.error().value();
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.u8string().c_str());
        throw nb::python_error();
    }
    return model.value();
}

/// Arguments that are converted inside the call, where a failure can say why.
struct ModelOrPath {
    nb::handle given;
    Model open() const {
        if (nb::isinstance<Guarded<Model>>(given)) return share(nb::cast<Guarded<Model> &>(given));
        return load(nb::cast<std::filesystem::path>(nb::module_::import_("os").attr("fspath")(given)), true);
    }
};

struct ArrayLike {
    nb::handle given;
};

struct Pcm {
    nb::handle given;
};

/// Keeps samples alive while the library reads them.
class Samples {
  public:
    Samples(Pcm pcm) {
        nb::object array = nb::borrow(pcm.given);
        bool is_raw = PyBytes_Check(array.ptr()) || PyByteArray_Check(array.ptr());
        if (is_raw) array = nb::module_::import_("numpy").attr("frombuffer")(array, "int16");
        nb::ndarray<nb::ro> any;
        if (!nb::try_cast(array, any) ||
            (any.dtype() != nb::dtype<int16_t>() && any.dtype().code != nb::dtype<float>().code))
            throw nb::type_error("audio must be an array of int16 or of floats, or the bytes of 16-bit PCM");
        if (any.ndim() == 0 || any.shape(0) != any.size()) throw nb::value_error("audio must have one channel");
        if (any.dtype() == nb::dtype<int16_t>())
            integers_ = contiguous<int16_t>(array);
        else
            floats_ = contiguous<float>(array);
    }

    operator Audio() const {
        return floats_.is_valid() ? Audio(floats_.data(), floats_.size()) : Audio(integers_.data(), integers_.size());
    }

  private:
    Input<int16_t> integers_;
    Input<float> floats_;
};

/// Keeps a CTC model's scores alive while the library reads them.
class Scores {
  public:
    Scores(ArrayLike scores) : values_(contiguous<float>(scores.given)) {
        // Networks give a batch of one.
        if (values_.ndim() != 2 && !(values_.ndim() == 3 && values_.shape(0) == 1))
            throw nb::value_error("scores must have the shape (frames, tokens)");
    }

    operator Frames() const {
        return {values_.data(), values_.shape(values_.ndim() - 2), values_.shape(values_.ndim() - 1)};
    }

  private:
    Input<float> values_;
};

struct Iterable {
    nb::handle given;
};

/// A view of a str's UTF-8 or of bytes.
struct Text : std::string_view {};

/// Views of several texts, which it keeps alive.
class Texts : public std::vector<std::string_view> {
  public:
    Texts(Iterable texts);

  private:
    nb::list kept_;
};

} // namespace dunnock::binding

namespace nanobind::detail {

template <> struct type_caster<dunnock::binding::Text> {
    NB_TYPE_CASTER(dunnock::binding::Text, const_name("str | bytes"))

    template <class Flags> bool from_python(handle source, Flags, cleanup_list *) noexcept {
        Py_ssize_t length = 0;
        const char *start = PyBytes_Check(source.ptr())
                                ? (length = PyBytes_Size(source.ptr()), PyBytes_AsString(source.ptr()))
                                : PyUnicode_AsUTF8AndSize(source.ptr(), &length);
        if (!start) return PyErr_Clear(), false;
        value = {{start, static_cast<size_t>(length)}};
        return true;
    }
};

#define DEFERRED(Type, annotation)                                                                                     \
    template <> struct type_caster<dunnock::binding::Type> {                                                           \
        NB_TYPE_CASTER(dunnock::binding::Type, const_name(annotation))                                                 \
        template <class Flags> bool from_python(handle source, Flags, cleanup_list *) noexcept {                       \
            return value.given = source, true;                                                                         \
        }                                                                                                              \
    }

DEFERRED(ModelOrPath, "Model | str | os.PathLike[str]");
DEFERRED(ArrayLike, "numpy.typing.ArrayLike");
DEFERRED(Pcm, "numpy.typing.NDArray[typing.Any] | bytes | bytearray");
DEFERRED(Iterable, "collections.abc.Iterable[str | bytes]");
#undef DEFERRED

} // namespace nanobind::detail

inline dunnock::binding::Texts::Texts(Iterable texts) : kept_(texts.given) {
    Text text;
    if (nb::try_cast(texts.given, text)) throw nb::type_error("expected several texts, not one");
    for (nb::handle item : kept_) {
        if (!nb::try_cast(item, text)) throw nb::type_error("each text must be a str or bytes");
        push_back(text);
    }
}
