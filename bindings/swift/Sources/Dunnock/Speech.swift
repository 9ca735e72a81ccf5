import CDunnock

/// A mono sample: 16-bit, or a float whose full scale is 1.
public protocol Sample {}
extension Int16: Sample {}
extension Float: Sample {}

/// A recognised word, with times from the last reset.
public struct Word: Sendable {
    public let text: String, milliseconds: Range<UInt64>, confidence: Float
}

public struct Utterance: Sendable {
    public let text: String, score: Float, words: [Word]
    /// The rest of the N-best list.
    public let alternatives: [(text: String, score: Float)]
    /// It ended on a whole sentence. An alignment that did not has failed.
    public let complete: Bool
}

public struct Event: Sendable {
    public enum Kind: UInt32, Sendable { case keyword = 1, command, rejected }

    public let kind: Kind, text: String, intent: String, slots: [(name: String, value: String)], words: [Word], score: Float

    /// The value of the first slot of this name.
    public subscript(slot: String) -> String? { slots.first { $0.name == slot }?.value }
}

private typealias Feed<S> = (OpaquePointer?, UnsafePointer<S>?, Int, UnsafeMutablePointer<Int>?, UnsafeMutablePointer<UInt32>?) -> Int32

/// Feeds all the samples through the call for their type, and gives `read(event)` for each event.
private func feedAll<S: Sample, Found>(
    _ handle: OpaquePointer, _ audio: [S], _ integers: Feed<Int16>, _ floats: Feed<Float>, read: (UInt32) throws -> Found
) throws -> [Found] {
    func run<T>(_ samples: [T], _ feed: Feed<T>) throws -> [Found] {
        var (found, rest, taken, event) = ([Found](), samples[...], 0, UInt32(0))
        while true {
            try check(rest.withUnsafeBufferPointer { feed(handle, $0.baseAddress, $0.count, &taken, &event) })
            if event == 0 { return found }
            rest = rest.dropFirst(taken)
            found.append(try read(event))
        }
    }
    return S.self == Int16.self ? try run(audio as! [Int16], integers) : try run(audio as! [Float], floats)
}

func readWords(_ write: Write<dunnock_asr_word>) throws -> [Word] {
    try readArray(write).map { Word(text: string($0.text, $0.length), milliseconds: $0.start_ms..<$0.end_ms, confidence: $0.confidence) }
}

/// Dictation of one stream, on one thread at a time. Utterances with no words are left out.
public final class Recognizer: Engine<dunnock_asr_config> {
    public init(_ model: Model, configure: (inout dunnock_asr_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_asr_config_default, configure, dunnock_asr_create)
    }

    /// Takes more audio, and gives the utterances that ended in it.
    public func feed(_ audio: [some Sample]) throws -> [Utterance] {
        try feedAll(handle, audio, dunnock_asr_feed, dunnock_asr_feed_f32) { _ in try utterance() }.filter { !$0.words.isEmpty }
    }

    /// The best guess at the utterance so far.
    public func partial() throws -> String {
        try readText { dunnock_asr_partial(handle, $0, $1, $2) }
    }

    /// Ends the stream, and gives its last utterance. Reset before feeding again.
    public func finish() throws -> [Utterance] {
        try check(dunnock_asr_finish(handle))
        return [try utterance()].filter { !$0.words.isEmpty }
    }

    public func reset() throws { try check(dunnock_asr_reset(handle)) }

    /// The utterances of a whole recording.
    public func transcribe(_ audio: [some Sample]) throws -> [Utterance] {
        try reset()
        return try feed(audio) + finish()
    }

    /// The times of up to `transcript_words` known words.
    public func align(_ audio: [some Sample], to transcript: String) throws -> Utterance {
        try check(dunnock_asr_align(handle, transcript, transcript.utf8.count))
        _ = try feed(audio) + finish()
        return try utterance()
    }

    private func utterance() throws -> Utterance {
        let facts = { [handle] (rank: UInt32) in try stored(.init()) { dunnock_asr_describe(handle, rank, $0) } }
        let sentences = try (0..<facts(0).sentences).map { rank in
            (text: try readText { dunnock_asr_text(handle, rank, $0, $1, $2) }, score: try facts(rank).score)
        }
        return Utterance(
            text: sentences[0].text, score: sentences[0].score,
            words: try readWords { dunnock_asr_words(handle, 0, $0, $1, $2) },
            alternatives: Array(sentences.dropFirst()), complete: try facts(0).complete != 0)
    }
}

/// Something that may be said where the grammar has a list. With no phones, the model's dictionary gives them.
public struct ListEntry: Sendable {
    let parts: [String]

    public init(list: String, text: String, phones: String = "") { parts = [list, text, phones] }
}

/// Listens for commands, for keywords, or for a wake word and then a command, on one thread at a time.
public final class Listener: Engine<dunnock_listener_config> {
    public init(_ model: Model, lists: [ListEntry] = [], configure: (inout dunnock_listener_config) -> Void = { _ in }) throws {
        let pinned = lists.map { $0.parts.map { Pinned($0.utf8CString.dropLast()) } }
        defer { withExtendedLifetime(pinned) {} }
        let entries = pinned.map { $0.map(\.items) }.map {
            dunnock_list_entry(
                list: $0[0].baseAddress, list_length: $0[0].count, text: $0[1].baseAddress, text_length: $0[1].count,
                phones: $0[2].baseAddress, phones_length: $0[2].count)
        }
        try super.init(model, .init(), dunnock_listener_config_default, configure) {
            dunnock_listener_create($0, $1, entries, entries.count, $2)
        }
    }

    /// Takes more audio, and gives the events in it.
    public func feed(_ audio: [some Sample]) throws -> [Event] {
        try feedAll(handle, audio, dunnock_listener_feed, dunnock_listener_feed_f32, read: event)
    }

    /// Ends the stream, and gives its last events. Reset before feeding again.
    public func finish() throws -> [Event] {
        let kind = try stored(0) { dunnock_listener_finish(handle, $0) }
        return kind == 0 ? [] : try [event(kind)] + finish()
    }

    public func reset() throws { try check(dunnock_listener_reset(handle)) }

    /// The events of a whole recording.
    public func listen(to audio: [some Sample]) throws -> [Event] {
        try reset()
        return try feed(audio) + finish()
    }

    private func event(_ kind: UInt32) throws -> Event {
        let facts = try stored(.init()) { dunnock_listener_describe(handle, $0) }
        let slots = try (0..<facts.slots).map { index in
            var slot = dunnock_slot()
            let value = try readText { dunnock_listener_slot(handle, index, &slot, $0, $1, $2) }
            return (name: string(slot.name, slot.name_length), value: value)
        }
        return Event(
            kind: Event.Kind(rawValue: kind) ?? .rejected, text: try readText { dunnock_listener_text(handle, $0, $1, $2) },
            intent: string(facts.intent, facts.intent_length), slots: slots,
            words: try readWords { dunnock_listener_words(handle, $0, $1, $2) }, score: facts.score)
    }
}
