import CDunnock

/// A part of a translation, and the part of the source that it translates.
public struct Phrase: Sendable {
    public let target: Range<String.Index>, source: Range<String.Index>
    /// The model had no translation.
    public let copied: Bool
}

public struct Translation: Sendable {
    public let text: String, score: Float, phrases: [Phrase], features: [Float]
}

/// Translates text of any length. It serves one thread at a time.
public final class Translator: Engine<dunnock_translator_config> {
    private var glossary: Pinned<CChar>?

    public init(_ model: Model, configure: (inout dunnock_translator_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_translator_config_default, configure, dunnock_translator_create)
    }

    public func translate(_ text: String) throws -> String {
        try readText(guess: room(for: text)) { dunnock_translate(handle, text, text.utf8.count, $0, $1, $2) }
    }

    /// Up to the config's `nbest` translations, best first.
    public func nbest(_ text: String) throws -> [Translation] {
        var places = [dunnock_translation](repeating: .init(), count: Int(config.nbest))
        var (bytes, phrases, count) = (room(for: text), text.utf8.count / 3 + 8, 0)
        while true {
            let lent = places.indices.map { lend(&places[$0], bytes: bytes, phrases: phrases) }
            defer { withExtendedLifetime(lent) {} }
            let status = dunnock_translate_nbest(handle, text, text.utf8.count, &places, lent.count, &count)
            if status != DUNNOCK_ERROR_SHORT_BUFFER {
                try check(status)
                return places[..<count].map { Translation($0, source: text) }
            }
            (bytes, phrases) = places.reduce((0, 0)) { (max($0.0, $1.text_length + 1), max($0.1, $1.phrase_count)) }
        }
    }

    /// Fixes the translation of up to `glossary_entries` phrases: lines of source, tab, target.
    public func setGlossary(_ entries: String) throws {
        glossary = Pinned(entries.utf8CString)
        try check(dunnock_translator_set_glossary(handle, glossary?.items.baseAddress, entries.utf8.count))
    }

    /// Enough that a second search is rare.
    fileprivate func room(for text: String) -> Int { 4 * text.utf8.count + 64 }

    private func lend(_ place: inout dunnock_translation, bytes: Int, phrases: Int) -> [AnyObject] {
        let text = Pinned(repeatElement(CChar(0), count: bytes))
        let parts = Pinned(repeatElement(dunnock_phrase(), count: phrases))
        (place.text, place.text_capacity) = (text.items.baseAddress, bytes)
        (place.phrases, place.phrase_capacity) = (parts.items.baseAddress, phrases)
        return [text, parts]
    }
}

/// Translates with a model that has a rescorer, which chooses among the translator's N-best.
public final class Rescorer: Engine<dunnock_rescorer_config> {
    /// It gives the list for `score`, and takes a glossary.
    public let translator: Translator

    public init(_ model: Model, configure: (inout dunnock_translator_config) -> Void = { _ in }) throws {
        translator = try Translator(model) {
            $0.nbest = 100
            configure(&$0)
        }
        try super.init(model, .init(), dunnock_rescorer_config_default, { _ in }, dunnock_rescorer_create)
    }

    public func translate(_ text: String) throws -> String {
        try readText(guess: translator.room(for: text)) {
            dunnock_rescorer_translate(handle, translator.handle, text, text.utf8.count, $0, $1, $2)
        }
    }

    /// The new score of an entry of `translator.nbest(source)`, given any scores of your own.
    public func score(_ entry: Translation, source: String, scores: [Float] = []) throws -> Float {
        try check(dunnock_rescorer_set_source(handle, source, source.utf8.count))
        return try stored(0) {
            dunnock_rescorer_score(handle, entry.text, entry.text.utf8.count, entry.score, scores, scores.count, $0)
        }
    }
}

/// Spells words in another script, or as phones.
public final class Transliterator: Engine<dunnock_transliterator_config> {
    public init(_ model: Model, configure: (inout dunnock_transliterator_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_transliterator_config_default, configure, dunnock_transliterator_create)
    }

    public func transliterate(_ word: String) throws -> String {
        try readText { dunnock_transliterate(handle, word, word.utf8.count, $0, $1, $2) }
    }
}

extension Translation {
    fileprivate init(_ place: dunnock_translation, source: String) {
        let target = string(place.text, place.text_length)
        let range = { (text: String, start: Int, end: Int) in
            text.utf8.index(text.startIndex, offsetBy: start)..<text.utf8.index(text.startIndex, offsetBy: end)
        }
        (text, score) = (target, place.score)
        phrases = UnsafeBufferPointer(start: place.phrases, count: place.phrase_count).map {
            Phrase(
                target: range(target, $0.target_start, $0.target_end),
                source: range(source, $0.source_start, $0.source_end), copied: $0.copied != 0)
        }
        features = withUnsafeBytes(of: place.features) { Array($0.bindMemory(to: Float.self)[..<Int(place.feature_count)]) }
    }
}
