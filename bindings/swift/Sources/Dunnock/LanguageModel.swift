import CDunnock

/// An n-gram model. Scores are natural logarithms.
public final class LanguageModel: Engine<dunnock_lm_config>, @unchecked Sendable {
    /// What the model remembers of the words so far. `State()` has no context.
    public typealias State = dunnock_lm_state

    public init(_ model: Model, configure: (inout dunnock_lm_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_lm_config_default, configure, dunnock_lm_create)
    }

    public func id(of word: String) throws -> UInt32 {
        try stored(0) { dunnock_lm_id(handle, word, word.utf8.count, $0) }
    }

    public func word(_ id: UInt32) throws -> String {
        try readText { dunnock_lm_word(handle, id, $0, $1, $2) }
    }

    /// The score of a whole sentence, with its end.
    public func score(_ sentence: String) throws -> Float {
        try stored(.init()) { dunnock_lm_score_text(handle, nil, sentence, sentence.utf8.count, $0) }.score
    }

    /// The state at the start of a sentence.
    public func begin() throws -> State {
        try stored(State()) { dunnock_lm_begin(handle, $0) }
    }

    /// Scores words in turn, and moves `state` past them. A new sentence begins after each DUNNOCK_LM_END.
    public func score(ids: [UInt32], state: inout State) throws -> [dunnock_lm_word_score] {
        try readArray(guess: ids.count) { scores, count, written in
            written.pointee = count
            return dunnock_lm_score_ids(handle, &state, ids, count, scores)
        }
    }

    /// The likeliest words after the sentence so far that start with `prefix`.
    public func predict(after context: String, prefix: String = "", count: Int = 3) throws -> [(word: String, score: Float)] {
        var state = try begin()
        _ = try stored(.init()) { dunnock_lm_score_text(handle, &state, context, context.utf8.count, $0) }
        let most = min(max(count, 0), Int(try stored(0) { dunnock_lm_info(handle, nil, $0) }))
        let found = try readArray(guess: most) { dunnock_lm_predict(handle, &state, prefix, prefix.utf8.count, $0, $1, $2) }
        return try found.map { (try word($0.word), $0.score) }
    }
}
