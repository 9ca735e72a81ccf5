import CDunnock

/// Dictation of one stream, on one thread at a time. Utterances with no words are left out.
public final class Recognizer: Engine<dunnock_asr_config> {
    public init(_ model: Model, configure: (inout dunnock_asr_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_asr_config_default, configure, dunnock_asr_create)
    }

    /// The best guess at the utterance so far.
    public func partial() throws -> String {
        try readText { dunnock_asr_partial(handle, $0, $1, $2) }
    }

    /// Ends the stream, and gives its last utterance. Reset before feeding again.
    public func finish() throws -> [Utterance] {
        try check(dunnock_asr_finish(handle))
        return [try result()].filter { !$0.words.isEmpty }
    }

    public func reset() throws { try check(dunnock_asr_reset(handle)) }

    /// Takes more audio, and gives the utterances that ended in it.
    public func feed(_ audio: [some Sample]) throws -> [Utterance] {
        try feedAll(handle, audio, dunnock_asr_feed, dunnock_asr_feed_f32) { _ in try result() }
            .filter { !$0.words.isEmpty }
    }

    /// The utterances of a whole recording.
    public func transcribe(_ audio: [some Sample]) throws -> [Utterance] {
        try reset()
        return try feed(audio) + finish()
    }

    /// The times of known words.
    public func align(_ audio: [some Sample], to transcript: String) throws -> Utterance {
        if let raised = roomier(\.transcript_words, min(transcript.utf8.count / 2 + 1, 16000)) {
            return try Recognizer(model) { $0 = raised }.align(audio, to: transcript)
        }
        try check(dunnock_asr_align(handle, transcript, transcript.utf8.count))
        _ = try feed(audio) + finish()
        return try result()
    }

    private func result() throws -> Utterance {
        try readUtterance(handle, dunnock_asr_describe, dunnock_asr_text, dunnock_asr_words)
    }
}

/// Decodes a CTC model's log-probabilities or logits: frame after frame, each of `width` tokens.
public final class CtcDecoder: Engine<dunnock_ctc_config> {
    public init(_ model: Model, configure: (inout dunnock_ctc_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_ctc_config_default, configure, dunnock_ctc_create)
    }

    /// The best guess at the utterance so far.
    public func partial() throws -> String {
        try readText { dunnock_ctc_partial(handle, $0, $1, $2) }
    }

    /// Ends the stream, and gives its last utterance. Reset before feeding again.
    public func finish() throws -> [Utterance] {
        try check(dunnock_ctc_finish(handle))
        return [try result()].filter { !$0.words.isEmpty }
    }

    public func reset() throws { try check(dunnock_ctc_reset(handle)) }

    /// Takes more frames, and gives the utterances that ended in them.
    public func feed(_ scores: [Float], width: Int) throws -> [Utterance] {
        try feedRows(handle, scores, width: width, { dunnock_ctc_feed($0, $1, $2, width, $3, $4) }) { _ in try result() }
            .filter { !$0.words.isEmpty }
    }

    /// The utterances of a whole recording.
    public func decode(_ scores: [Float], width: Int) throws -> [Utterance] {
        try reset()
        return try feed(scores, width: width) + finish()
    }

    /// Favours these phrases, in place of any earlier ones.
    public func setHotWords(_ phrases: [String]) throws {
        let lines = phrases.joined(separator: "\n")
        try check(dunnock_ctc_set_hot_words(handle, lines, lines.utf8.count))
    }

    /// The times of known words.
    public func align(_ scores: [Float], width: Int, to transcript: String) throws -> Utterance {
        if let raised = roomier(\.transcript_bytes, 2 * transcript.utf8.count + 16) {
            return try CtcDecoder(model) { $0 = raised }.align(scores, width: width, to: transcript)
        }
        try check(dunnock_ctc_align(handle, transcript, transcript.utf8.count))
        _ = try feed(scores, width: width) + finish()
        return try result()
    }

    private func result() throws -> Utterance {
        var best = try readUtterance(handle, dunnock_ctc_describe, dunnock_ctc_text, dunnock_ctc_words)
        let command = try stored(.init()) { dunnock_ctc_command(handle, $0) }
        best.intent = string(command.intent, command.intent_length)
        best.slots = try readSlots(handle, count: command.slots, dunnock_ctc_slot)
        return best
    }
}

public struct Interpretation: Sendable {
    public let transcript: String, translation: String, score: Float, words: [Word]
}

/// Recognises and translates one stream, on one thread at a time.
public final class Interpreter: Engine<dunnock_interpreter_config> {
    private var glossary: Pinned<CChar>?

    public init(_ model: Model, configure: (inout dunnock_interpreter_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_interpreter_config_default, configure, dunnock_interpreter_create)
    }

    /// The best guess at the utterance so far.
    public func partial() throws -> String {
        try readText { dunnock_interpreter_partial(handle, $0, $1, $2) }
    }

    /// Ends the stream, and gives its last utterance. Reset before feeding again.
    public func finish() throws -> [Interpretation] {
        try check(dunnock_interpreter_finish(handle))
        return [try result()].filter { !$0.words.isEmpty }
    }

    public func reset() throws { try check(dunnock_interpreter_reset(handle)) }

    /// Takes more audio, and gives the utterances that ended in it.
    public func feed(_ audio: [some Sample]) throws -> [Interpretation] {
        try feedAll(handle, audio, dunnock_interpreter_feed, dunnock_interpreter_feed_f32) { _ in try result() }
            .filter { !$0.words.isEmpty }
    }

    /// The utterances of a whole recording.
    public func interpret(_ audio: [some Sample]) throws -> [Interpretation] {
        try reset()
        return try feed(audio) + finish()
    }

    /// As a translator's.
    public func setGlossary(_ entries: String) throws {
        glossary = Pinned(entries.utf8CString)
        try check(dunnock_interpreter_set_glossary(handle, glossary?.items.baseAddress, entries.utf8.count))
    }

    private func result() throws -> Interpretation {
        Interpretation(
            transcript: try readText { dunnock_interpreter_transcript(handle, $0, $1, $2) },
            translation: try readText { dunnock_interpreter_translation(handle, $0, $1, $2) },
            score: try stored(.init()) { dunnock_interpreter_describe(handle, $0) }.score,
            words: try readWords { dunnock_interpreter_words(handle, $0, $1, $2) })
    }
}
