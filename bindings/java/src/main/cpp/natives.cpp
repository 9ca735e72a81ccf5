// The native methods of the package `dunnock`.
#include "../../../../common/offsets.hpp"
#include "registry.hpp"

using namespace dunnock;
using namespace dunnock::binding;
using String = const std::string &;
using State = LanguageModel::State;

namespace {

/// Opens the bytes of a direct buffer, and keeps the buffer from being collected while they are in use.
jlong open_model(JNIEnv *env, jclass, jobject buffer, jboolean checksum) {
    return catching(env, [&] {
        JavaVM *vm;
        env->GetJavaVM(&vm);
        // The last owner is always released inside a native method, so the thread is attached.
        std::shared_ptr<void> owner(env->NewGlobalRef(buffer), [vm](jobject kept) {
            void *env;
            if (vm->GetEnv(&env, JNI_VERSION_1_6) == JNI_OK) static_cast<JNIEnv *>(env)->DeleteGlobalRef(kept);
        });
        return to_handle(Model::borrow(env->GetDirectBufferAddress(buffer),
                                       static_cast<size_t>(env->GetDirectBufferCapacity(buffer)), owner,
                                       checksum ? Checksum::verify : Checksum::skip));
    });
}

void add_objects(JNIEnv *env) {
    NativeClass(env, "NativeObject")
        .raw(
            "close", "()V", +[](JNIEnv *env, jobject self) { catching(env, [&] { peer(env, self)->close(); }); })
        .raw("delete", "(J)V", +[](JNIEnv *, jclass, jlong handle) { delete reinterpret_cast<Peer *>(handle); });
    NativeClass(env, "Model").raw("create", "(Ljava/nio/ByteBuffer;Z)J", open_model);
}

/// Runs `work` on a copy of the nodes of a Java `State`, and stores them back.
template <class Work> auto with_state(JNIEnv *env, jobject self, jintArray nodes, Work work) {
    return catching(env, [&] {
        State state;
        auto *raw = reinterpret_cast<jint *>(state.nodes);
        env->GetIntArrayRegion(nodes, 0, std::size(state.nodes), raw);
        auto result = guarded<LanguageModel>(env, self).use([&](const LanguageModel &lm) { return work(lm, state); });
        env->SetIntArrayRegion(nodes, 0, std::size(state.nodes), raw);
        return result;
    });
}

jfloat advance(JNIEnv *env, jobject self, jintArray nodes, jint id) {
    return with_state(env, self, nodes, [&](const LanguageModel &lm, State &state) -> Result<float> {
        return lm.advance(state, static_cast<uint32_t>(id))->score;
    });
}

jfloatArray score_ids(JNIEnv *env, jobject self, jintArray nodes, jintArray ids) {
    return with_state(env, self, nodes, [&](const LanguageModel &lm, State &state) -> Result<jfloatArray> {
        jsize count = env->GetArrayLength(required(env, ids));
        jfloatArray scores = checked(env, env->NewFloatArray(count));
        Pinned<const uint32_t> input(env, ids, static_cast<size_t>(count));
        Pinned<float> output(env, scores, static_cast<size_t>(count));
        DUNNOCK_TRY(lm.score_ids(state, input, output));
        return scores;
    });
}

void add_lm(JNIEnv *env) {
    using Lm = const LanguageModel &;
    auto begin = [](Lm lm) -> Result<std::vector<uint32_t>> {
        State state = *lm.begin();
        return std::vector(std::begin(state.nodes), std::end(state.nodes));
    };
    NativeClass(env, "LanguageModel")
        .engine<LanguageModel>()
        .method("getOrder", [](Lm lm) { return lm.order(); })
        .method("getVocabularySize", [](Lm lm) { return lm.vocabulary_size(); })
        .method("id", [](Lm lm, String word) { return lm.id(word); })
        .method("word", [](Lm lm, uint32_t id) { return lm.word(id); })
        .method("score", [](Lm lm, String text) -> Result<float> { return lm.score(text)->score; })
        .method("predict",
                [](Lm lm, String context, String prefix, uint32_t count) { return lm.predict(context, prefix, count); })
        .method("beginNodes", begin)
        .raw("advance", "([II)F", advance)
        .raw("scoreIds", "([I[I)[F", score_ids);
}

template <class T> NativeClass &add_translating(NativeClass &type) {
    return type.method("translate", [](T &self, String text) { return self.translate(text); })
        .method("nbest", [](T &self, String text) { return reindex(self.nbest(text), text, Unit::utf16); })
        .method("setGlossary", [](T &self, String entries) { return self.set_glossary(entries); });
}

void add_translator(JNIEnv *env) {
    add_translating<Translator>(NativeClass(env, "Translator").engine<Translator>())
        .method("getFeatures", [](const Translator &self) { return self.features(); });
    add_translating<Rescorer>(NativeClass(env, "Rescorer").engine<Rescorer>())
        .method("score", [](Rescorer &self, String source, String text, float decoded,
                            const std::vector<float> &scores) { return self.score(source, text, decoded, scores); });
    NativeClass(env, "Transliterator")
        .engine<Transliterator>()
        .method("transliterate", [](Transliterator &self, String word) { return self.transliterate(word); });
}

void add_parser(JNIEnv *env) {
    NativeClass(env, "Parser")
        .engine<Parser>()
        .method("parse", [](Parser &self, String text) { return self.parse(text); })
        .method("parseAll", [](Parser &self, String text) { return self.parse_all(text); })
        .method("pieces", [](Parser &self, String text) { return self.pieces(text); })
        .method("probability", [](Parser &self, String text) { return self.probability(text); })
        .method("count", [](Parser &self, String text) -> Result<uint64_t> {
            return std::min<uint64_t>(*self.count(text), INT64_MAX);
        });
}

void add_hmm(JNIEnv *env) {
    NativeClass(env, "Hmm")
        .engine<Hmm>()
        .method("getStates", [](const Hmm &self) -> Result<uint32_t> { return static_cast<uint32_t>(*self.states()); })
        .method("getDimensions",
                [](const Hmm &self) -> Result<uint32_t> { return static_cast<uint32_t>(*self.dimensions()); })
        .method("symbol", [](const Hmm &self, String word) { return self.symbol(word); })
        .method("stateName", [](const Hmm &self, uint32_t state) { return self.state_name(state); })
        .method("tag", [](Hmm &self, const std::vector<std::string> &words) { return self.tag(words); })
        .method("decode", [](Hmm &self, const Sequence &all) { return self.decode(all); })
        .method("feed", [](Hmm &self, const Sequence &all) { return self.feed(all); })
        .method("likelihood", [](Hmm &self, const Sequence &all) { return self.likelihood(all); })
        .method("posteriors", [](Hmm &self, const Sequence &all) { return self.posteriors(all); })
        .method("partial", [](Hmm &self) { return self.partial(); })
        .method("finish", [](Hmm &self) { return self.finish(); })
        .method("reset", [](Hmm &self) { return self.reset(); });
}

template <class T> NativeClass &add_stream(NativeClass &type) {
    return type.method("feed", [](T &self, const std::vector<int16_t> &audio) { return self.feed(audio); })
        .method("feed", [](T &self, const std::vector<float> &audio) { return self.feed(audio); })
        .method("finish", [](T &self) { return self.finish(); })
        .method("reset", [](T &self) { return self.reset(); });
}

template <class Sample> void add_recordings(JNIEnv *env) {
    using Samples = const std::vector<Sample> &;
    NativeClass(env, "Recognizer")
        .method("transcribe", [](Recognizer &self, Samples audio) { return self.transcribe(audio); })
        .method("align", [](Recognizer &self, Samples audio, String words) { return self.align(audio, words); });
    NativeClass(env, "Listener").method("listen", [](Listener &self, Samples audio) { return self.listen(audio); });
    NativeClass(env, "Interpreter").method("interpret", [](Interpreter &self, Samples audio) {
        return self.interpret(audio);
    });
}

void add_speech(JNIEnv *env) {
    add_stream<Recognizer>(NativeClass(env, "Recognizer").engine<Recognizer>()).method("partial", [](Recognizer &self) {
        return self.partial();
    });
    add_stream<Listener>(NativeClass(env, "Listener").engine<Listener, Listener::Lists>());
    add_stream<Interpreter>(NativeClass(env, "Interpreter").engine<Interpreter>())
        .method("partial", [](Interpreter &self) { return self.partial(); })
        .method("setGlossary", [](Interpreter &self, String entries) { return self.set_glossary(entries); });
    add_recordings<int16_t>(env);
    add_recordings<float>(env);
}

Frames frames(const std::vector<float> &scores, uint32_t width) {
    if (width == 0 || scores.size() % width != 0)
        Result<void>(error_code(DUNNOCK_ERROR_BAD_ARGUMENT), "the scores are not whole frames").value();
    return {scores.data(), scores.size() / width, width};
}

void add_ctc(JNIEnv *env) {
    using Scores = const std::vector<float> &;
    NativeClass(env, "CtcDecoder")
        .engine<CtcDecoder>()
        .method("decode", [](CtcDecoder &self, Scores all, uint32_t width) { return self.decode(frames(all, width)); })
        .method("feed", [](CtcDecoder &self, Scores more, uint32_t width) { return self.feed(frames(more, width)); })
        .method("align", [](CtcDecoder &self, Scores all, uint32_t width,
                            String words) { return self.align(frames(all, width), words); })
        .method("partial", [](CtcDecoder &self) { return self.partial(); })
        .method("finish", [](CtcDecoder &self) { return self.finish(); })
        .method("reset", [](CtcDecoder &self) { return self.reset(); })
        .method("setHotWords", [](CtcDecoder &self, String lines) { return self.set_hot_words(lines); });
}

} // namespace

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *) {
    JNIEnv *env;
    if (vm->GetEnv(reinterpret_cast<void **>(&env), JNI_VERSION_1_6) != JNI_OK) return JNI_ERR;
    catching(env, [&] {
        for (auto add : {add_objects, add_lm, add_translator, add_parser, add_hmm, add_speech, add_ctc}) add(env);
    });
    return JNI_VERSION_1_6;
}
