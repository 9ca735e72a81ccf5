// Java's values as the C++ API's, and back. `Java<T>` has the JNI type, its signature, and `from` or `to`.
#pragma once

#include <jni.h>

#include <cctype>
#include <cstring>

#include "../../../../common/fields.hpp"
#include "../../../../common/guarded.hpp"

namespace dunnock::binding {

/// A Java exception is on its way, so native code only has to unwind.
struct Pending {};

template <class T> T checked(JNIEnv *env, T value) {
    if (env->ExceptionCheck()) throw Pending();
    return value;
}

[[noreturn]] inline void raise(JNIEnv *env, const char *type, const char *message) {
    env->ThrowNew(checked(env, env->FindClass(type)), message);
    throw Pending();
}

template <class T> T required(JNIEnv *env, T object) {
    if (!object) raise(env, "java/lang/NullPointerException", "an argument is null");
    return object;
}

/// A class that stays loaded.
inline jclass find_class(JNIEnv *env, const std::string &name) {
    return static_cast<jclass>(env->NewGlobalRef(checked(env, env->FindClass(name.c_str()))));
}

inline jfieldID find_field(JNIEnv *env, jobject object, const char *name, const std::string &signature) {
    jclass type = env->GetObjectClass(required(env, object));
    jfieldID field = checked(env, env->GetFieldID(type, name, signature.c_str()));
    env->DeleteLocalRef(type);
    return field;
}

/// Frees the local references that `make` leaves, but for the one that it gives.
template <class Make> jobject framed(JNIEnv *env, Make make) {
    checked(env, env->PushLocalFrame(16));
    return env->PopLocalFrame(checked(env, make()));
}

template <class T, class = void> struct Java;
template <class T> using JavaOf = Java<std::decay_t<T>>;

template <> struct Java<void> {
    using Raw = void;
    static std::string signature() { return "V"; }
};

#define NUMBER(Type, RawType, letter, Name)                                                                            \
    template <> struct Java<Type> {                                                                                    \
        using Raw = RawType;                                                                                           \
        static std::string signature() { return letter; }                                                              \
        static Type from(JNIEnv *, Raw raw) { return static_cast<Type>(raw); }                                         \
        static Raw to(JNIEnv *, Type value) { return static_cast<Raw>(value); }                                        \
        static constexpr auto get_field = &JNIEnv::Get##Name##Field;                                                   \
        static constexpr auto set_field = &JNIEnv::Set##Name##Field;                                                   \
        static constexpr auto new_array = &JNIEnv::New##Name##Array;                                                   \
        static constexpr auto get_region = &JNIEnv::Get##Name##ArrayRegion;                                            \
        static constexpr auto set_region = &JNIEnv::Set##Name##ArrayRegion;                                            \
        using Array = RawType##Array;                                                                                  \
    }

NUMBER(bool, jboolean, "Z", Boolean);
NUMBER(char, jbyte, "B", Byte);
NUMBER(int16_t, jshort, "S", Short);
NUMBER(int32_t, jint, "I", Int);
NUMBER(uint32_t, jint, "I", Int);
NUMBER(uint64_t, jlong, "J", Long);
NUMBER(float, jfloat, "F", Float);
NUMBER(double, jdouble, "D", Double);
#undef NUMBER

template <class T> struct Java<std::vector<T>, std::enable_if_t<std::is_arithmetic_v<T>>> {
    using Item = Java<T>;
    using Raw = typename Item::Array;
    static std::string signature() { return "[" + Item::signature(); }

    static std::vector<T> from(JNIEnv *env, Raw array) {
        jsize length = env->GetArrayLength(required(env, array));
        std::vector<T> values(static_cast<size_t>(length));
        (env->*Item::get_region)(array, 0, length, reinterpret_cast<typename Item::Raw *>(values.data()));
        return values;
    }

    static Raw to(JNIEnv *env, Span<const T> values) {
        if (values.size() > INT32_MAX) throw std::bad_alloc();
        jsize length = static_cast<jsize>(values.size());
        Raw array = checked(env, (env->*Item::new_array)(length));
        (env->*Item::set_region)(array, 0, length, reinterpret_cast<const typename Item::Raw *>(values.data()));
        return array;
    }
};

/// JNI's own string calls use a modified UTF-8, which is wrong for NUL and beyond the BMP. So Java converts.
template <> struct Java<std::string> {
    using Raw = jobject;
    using Bytes = Java<std::vector<char>>;
    static std::string signature() { return "Ljava/lang/String;"; }

    static jclass text(JNIEnv *env) {
        static jclass type = find_class(env, "dunnock/Text");
        return type;
    }

    static std::string from(JNIEnv *env, jobject string) {
        static jmethodID encode = env->GetStaticMethodID(text(env), "encode", "(Ljava/lang/String;)[B");
        jobject array = checked(env, env->CallStaticObjectMethod(text(env), encode, required(env, string)));
        std::vector<char> bytes = Bytes::from(env, static_cast<jbyteArray>(array));
        env->DeleteLocalRef(array);
        return {bytes.begin(), bytes.end()};
    }

    static jobject to(JNIEnv *env, const std::string &value) {
        static jmethodID decode = env->GetStaticMethodID(text(env), "decode", "([B)Ljava/lang/String;");
        return framed(env, [&] { return env->CallStaticObjectMethod(text(env), decode, Bytes::to(env, value)); });
    }
};

template <class T> struct Java<std::vector<T>, std::enable_if_t<!std::is_arithmetic_v<T>>> {
    using Raw = jobject;
    static std::string signature() { return "Ljava/util/List;"; }

    static std::vector<T> from(JNIEnv *env, jobject list) {
        static jmethodID to_array =
            env->GetMethodID(find_class(env, "java/util/List"), "toArray", "()[Ljava/lang/Object;");
        static jclass type = find_class(env, Java<T>::signature().substr(1, Java<T>::signature().size() - 2));
        auto array = static_cast<jobjectArray>(checked(env, env->CallObjectMethod(required(env, list), to_array)));
        std::vector<T> values;
        for (jsize index = 0; index < env->GetArrayLength(array); index++) {
            jobject item = env->GetObjectArrayElement(array, index);
            // Generics are erased, so a list may hold anything.
            if (!env->IsInstanceOf(item, type))
                raise(env, "java/lang/ClassCastException", "a list holds the wrong type");
            values.push_back(Java<T>::from(env, item));
            env->DeleteLocalRef(item);
        }
        return values;
    }

    static jobject to(JNIEnv *env, const std::vector<T> &values) {
        static jclass type = find_class(env, "java/util/ArrayList");
        static jmethodID make = env->GetMethodID(type, "<init>", "(I)V");
        static jmethodID add = env->GetMethodID(type, "add", "(Ljava/lang/Object;)Z");
        jobject list = checked(env, env->NewObject(type, make, static_cast<jint>(values.size())));
        for (const T &value : values) {
            jobject item = Java<T>::to(env, value);
            checked(env, env->CallBooleanMethod(list, add, item));
            env->DeleteLocalRef(item);
        }
        return list;
    }
};

template <class T> struct Java<std::optional<T>> : Java<T> {
    static jobject to(JNIEnv *env, const std::optional<T> &value) { return value ? Java<T>::to(env, *value) : nullptr; }
};

/// A result is a record of the same name, whose components are its fields in order.
template <class T> struct Java<T, std::void_t<decltype(Fields<T>::name)>> {
    using Raw = jobject;
    static std::string name() { return std::string("dunnock/") + Fields<T>::name; }
    static std::string signature() { return "L" + name() + ";"; }

    static jobject to(JNIEnv *env, const T &value) {
        auto construct = [&](auto... fields) {
            static jclass type = find_class(env, name());
            static jmethodID make = checked(
                env,
                env->GetMethodID(type, "<init>",
                                 ("(" + (Java<typename decltype(fields)::Type>::signature() + ...) + ")V").c_str()));
            return env->NewObject(type, make, Java<typename decltype(fields)::Type>::to(env, value.*fields.member)...);
        };
        return framed(env, [&] { return std::apply(construct, Fields<T>::all); });
    }
};

template <> struct Java<EventKind> {
    static std::string signature() { return "Ldunnock/Event$Kind;"; }

    static jobject to(JNIEnv *env, EventKind kind) {
        static jclass type = find_class(env, "dunnock/Event$Kind");
        const char *name = kind == EventKind::keyword ? "KEYWORD" : kind == EventKind::command ? "COMMAND" : "REJECTED";
        return env->GetStaticObjectField(type, env->GetStaticFieldID(type, name, signature().c_str()));
    }
};

template <class T> T read_object_field(JNIEnv *env, jobject object, const char *name) {
    jobject field = env->GetObjectField(object, find_field(env, object, name, Java<T>::signature()));
    T value = Java<T>::from(env, static_cast<typename Java<T>::Raw>(field));
    env->DeleteLocalRef(field);
    return value;
}

template <> struct Java<ListEntry> {
    static std::string signature() { return "Ldunnock/ListEntry;"; }

    static ListEntry from(JNIEnv *env, jobject entry) {
        auto text = [&](const char *name) { return read_object_field<std::string>(env, entry, name); };
        return {text("list"), text("text"), text("phones")};
    }
};

/// A copy of the values of a Java `Observations`.
struct Sequence {
    uint32_t kind;
    std::vector<uint32_t> symbols;
    std::vector<float> values;

    operator Observations() const {
        return kind == DUNNOCK_HMM_SYMBOLS ? Observations::symbols(symbols)
                                           : Observations{kind, values.data(), values.size()};
    }
};

template <> struct Java<Sequence> {
    using Raw = jobject;
    static std::string signature() { return "Ldunnock/Observations;"; }

    static Sequence from(JNIEnv *env, jobject given) {
        return {static_cast<uint32_t>(env->GetIntField(given, find_field(env, given, "kind", "I"))),
                read_object_field<std::vector<uint32_t>>(env, given, "symbols"),
                read_object_field<std::vector<float>>(env, given, "values")};
    }
};

/// The contents of a Java array, used in place. No JNI call may be made while it exists.
template <class T> class Pinned : public Span<T> {
  public:
    Pinned(JNIEnv *env, jarray array, size_t length)
        : Span<T>(static_cast<T *>(env->GetPrimitiveArrayCritical(array, nullptr)), length), env_(env), array_(array) {
        if (!this->data()) throw std::bad_alloc();
    }
    Pinned(const Pinned &) = delete;
    ~Pinned() {
        env_->ReleasePrimitiveArrayCritical(array_, const_cast<std::remove_const_t<T> *>(this->data()),
                                            std::is_const_v<T> ? JNI_ABORT : 0);
    }

  private:
    JNIEnv *env_;
    jarray array_;
};

inline std::string camel_case(const char *name) {
    std::string camel;
    for (; *name; name++) camel += *name == '_' ? static_cast<char>(std::toupper(*++name)) : *name;
    return camel;
}

/// Copies each field of a config to the field of the same name in a Java `Options`, or from it.
template <class Config> void exchange(JNIEnv *env, jobject options, Config &config, bool to_java) {
    for_each_field<Config>([&](auto field) {
        using Value = Java<typename decltype(field)::Type>;
        jfieldID id = find_field(env, options, camel_case(field.name).c_str(), Value::signature());
        if (to_java)
            (env->*Value::set_field)(options, id, Value::to(env, config.*field.member));
        else
            config.*field.member = Value::from(env, (env->*Value::get_field)(options, id));
    });
}

} // namespace dunnock::binding
