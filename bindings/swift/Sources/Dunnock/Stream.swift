// What the speech engines share: their input, their results, and feeding a stream.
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
    /// From a CtcDecoder with a grammar.
    public internal(set) var intent = "", slots: [(name: String, value: String)] = []
}

public struct Event: Sendable {
    public enum Kind: UInt32, Sendable { case keyword = 1, command, rejected }

    public let kind: Kind, text: String, intent: String, slots: [(name: String, value: String)], words: [Word], score: Float

    /// The value of the first slot of this name.
    public subscript(slot: String) -> String? { slots.first { $0.name == slot }?.value }
}

typealias Feed<S> = (
    OpaquePointer?, UnsafePointer<S>?, Int, UnsafeMutablePointer<Int>?, UnsafeMutablePointer<UInt32>?
) -> Int32
typealias Ranked<Item> = (OpaquePointer?, UInt32, UnsafeMutablePointer<Item>?, Int, UnsafeMutablePointer<Int>?) -> Int32

/// Feeds rows of `width` values until all are taken, and gives `read(event)` for each event.
func feedRows<Value, Found>(
    _ handle: OpaquePointer, _ values: [Value], width: Int = 1, _ feed: Feed<Value>, read: (UInt32) throws -> Found
) throws -> [Found] {
    if width < 1 || values.count % width != 0 { throw DunnockError(status: DUNNOCK_ERROR_BAD_ARGUMENT) }
    var (found, rest, taken, event) = ([Found](), values[...], 0, UInt32(0))
    while true {
        try check(rest.withUnsafeBufferPointer { feed(handle, $0.baseAddress, $0.count / width, &taken, &event) })
        if event == 0 { return found }
        rest = rest.dropFirst(taken * width)
        found.append(try read(event))
    }
}

/// The same for audio, which goes through the call for its type.
func feedAll<S: Sample, Found>(
    _ handle: OpaquePointer, _ audio: [S], _ integers: Feed<Int16>, _ floats: Feed<Float>, read: (UInt32) throws -> Found
) throws -> [Found] {
    if S.self == Int16.self { return try feedRows(handle, audio as! [Int16], integers, read: read) }
    return try feedRows(handle, audio as! [Float], floats, read: read)
}

func readWords(_ write: Write<dunnock_asr_word>) throws -> [Word] {
    try readArray(write).map {
        Word(text: string($0.text, $0.length), milliseconds: $0.start_ms..<$0.end_ms, confidence: $0.confidence)
    }
}

func readUtterance(
    _ handle: OpaquePointer, _ describe: (OpaquePointer?, UInt32, UnsafeMutablePointer<dunnock_asr_result>?) -> Int32,
    _ text: Ranked<CChar>, _ words: Ranked<dunnock_asr_word>
) throws -> Utterance {
    let best = try stored(.init()) { describe(handle, 0, $0) }
    let sentences = try (0..<best.sentences).map { rank in
        let facts = try stored(.init()) { describe(handle, rank, $0) }
        return (text: try readText { text(handle, rank, $0, $1, $2) }, score: facts.score)
    }
    return Utterance(
        text: sentences[0].text, score: best.score, words: try readWords { words(handle, 0, $0, $1, $2) },
        alternatives: Array(sentences.dropFirst()), complete: best.complete != 0)
}

func readSlots(
    _ handle: OpaquePointer, count: UInt32,
    _ write: (
        OpaquePointer?, UInt32, UnsafeMutablePointer<dunnock_slot>?, UnsafeMutablePointer<CChar>?, Int,
        UnsafeMutablePointer<Int>?
    ) -> Int32
) throws -> [(name: String, value: String)] {
    try (0..<count).map { index in
        var slot = dunnock_slot()
        let value = try readText { write(handle, index, &slot, $0, $1, $2) }
        return (name: string(slot.name, slot.name_length), value: value)
    }
}
