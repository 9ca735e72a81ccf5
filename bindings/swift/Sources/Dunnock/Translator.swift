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
    private func room(for text: String) -> Int { 4 * text.utf8.count + 64 }

    private func lend(_ place: inout dunnock_translation, bytes: Int, phrases: Int) -> [AnyObject] {
        let text = Pinned(repeatElement(CChar(0), count: bytes))
        let parts = Pinned(repeatElement(dunnock_phrase(), count: phrases))
        (place.text, place.text_capacity) = (text.items.baseAddress, bytes)
        (place.phrases, place.phrase_capacity) = (parts.items.baseAddress, phrases)
        return [text, parts]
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
