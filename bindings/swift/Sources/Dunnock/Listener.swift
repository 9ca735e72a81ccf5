import CDunnock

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
        let slots = try readSlots(handle, count: facts.slots, dunnock_listener_slot)
        return Event(
            kind: Event.Kind(rawValue: kind) ?? .rejected, text: try readText { dunnock_listener_text(handle, $0, $1, $2) },
            intent: string(facts.intent, facts.intent_length), slots: slots,
            words: try readWords { dunnock_listener_words(handle, $0, $1, $2) }, score: facts.score)
    }
}
