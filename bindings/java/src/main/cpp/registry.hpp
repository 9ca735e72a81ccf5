// Turns lambdas into native methods. A signature that Java does not declare fails when the library loads.
#pragma once

#include "convert.hpp"

namespace dunnock::binding {

/// What a `NativeObject`'s handle points to. It is deleted only once Java cannot reach the object.
struct Peer {
    virtual ~Peer() = default;
    virtual void close() = 0;
};

template <class T> struct PeerOf : Peer {
    explicit PeerOf(T object) : guarded(std::move(object)) {}
    void close() override { guarded.close(); }
    Guarded<T> guarded;
};

inline Peer *peer(JNIEnv *env, jobject object) {
    static jfieldID handle = find_field(env, object, "handle", "J");
    return reinterpret_cast<Peer *>(env->GetLongField(required(env, object), handle));
}

template <class T> Guarded<T> &guarded(JNIEnv *env, jobject object) {
    return static_cast<PeerOf<T> *>(peer(env, object))->guarded;
}

template <class T> jlong to_handle(Result<T> object) {
    return reinterpret_cast<jlong>(static_cast<Peer *>(new PeerOf<T>(std::move(object).value())));
}

/// Runs the body of a native method, and turns what it throws into a Java exception.
template <class Body> auto catching(JNIEnv *env, Body body) -> decltype(body()) {
    try {
        try {
            return body();
        } catch (const Closed &closed) {
            raise(env, "java/lang/IllegalStateException", closed.what());
        } catch (const std::system_error &failure) {
            jclass type = checked(env, env->FindClass("dunnock/DunnockException"));
            jmethodID make = checked(env, env->GetMethodID(type, "<init>", "(ILjava/lang/String;)V"));
            jobject message = Java<std::string>::to(env, failure.what());
            env->Throw(
                static_cast<jthrowable>(checked(env, env->NewObject(type, make, failure.code().value(), message))));
        } catch (const std::bad_alloc &) {
            raise(env, "java/lang/OutOfMemoryError", "there is not enough native memory");
        } catch (const std::exception &other) {
            raise(env, "java/lang/RuntimeException", other.what());
        }
    } catch (const Pending &) {
    }
    return decltype(body())();
}

class NativeClass {
  public:
    NativeClass(JNIEnv *env, const std::string &name)
        : env_(env), name_("dunnock/" + name), type_(checked(env, env->FindClass(name_.c_str()))) {}
    NativeClass(const NativeClass &) = delete;
    ~NativeClass() { env_->DeleteLocalRef(type_); }

    template <class Function> NativeClass &raw(const char *name, const std::string &signature, Function *function) {
        JNINativeMethod method{const_cast<char *>(name), const_cast<char *>(signature.c_str()),
                               reinterpret_cast<void *>(function)};
        checked(env_, env_->RegisterNatives(type_, &method, 1));
        return *this;
    }

    /// An instance method, from a lambda that takes the object and gives a Result.
    template <class Body> NativeClass &method(const char *name, Body body) {
        return method(name, body, typename Method<Body>::Arguments{});
    }

    /// `create(model, options, more...)`, and the `defaults` that the constructor of `Options` calls.
    template <class T, class... More> NativeClass &engine() {
        auto defaults = +[](JNIEnv *env, jobject options) {
            typename T::Config config;
            catching(env, [&] { exchange(env, options, config, true); });
        };
        auto create = +[](JNIEnv *env, jclass, jobject model, jobject options, typename Java<More>::Raw... more) {
            return catching(env, [&] {
                typename T::Config config;
                exchange(env, options, config, false);
                return to_handle(T::create(share(guarded<Model>(env, model)), config, Java<More>::from(env, more)...));
            });
        };
        NativeClass(env_, name_.substr(name_.find('/') + 1) + "$Options").raw("defaults", "()V", defaults);
        return raw("create", (("(Ldunnock/Model;L" + name_ + "$Options;") + ... + Java<More>::signature()) + ")J",
                   create);
    }

  private:
    template <class Body, class... Arguments>
    NativeClass &method(const char *name, Body given, std::tuple<Arguments...> *) {
        using M = Method<Body>;
        using Returned = Java<typename M::Returned>;
        // Each lambda has a type of its own, and so a copy of this.
        static const Body body = given;
        auto native = +[](JNIEnv *env, jobject self, typename JavaOf<Arguments>::Raw... raw) {
            return catching(env, [&]() -> typename Returned::Raw {
                auto call = [&] {
                    return M::call(body, guarded<typename M::Object>(env, self), JavaOf<Arguments>::from(env, raw)...);
                };
                if constexpr (std::is_void_v<typename M::Returned>)
                    call();
                else
                    return Returned::to(env, call());
            });
        };
        return raw(name, (std::string("(") + ... + JavaOf<Arguments>::signature()) + ")" + Returned::signature(),
                   native);
    }

    JNIEnv *env_;
    std::string name_;
    jclass type_;
};

} // namespace dunnock::binding
