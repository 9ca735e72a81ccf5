// Moving values into and out of C calls.
import CDunnock

func check(_ status: Int32) throws {
    if status != DUNNOCK_OK { throw DunnockError(status: status) }
}

/// Runs a call that stores one value.
func stored<Value>(_ blank: Value, _ call: (UnsafeMutablePointer<Value>) -> Int32) throws -> Value {
    var value = blank
    try check(withUnsafeMutablePointer(to: &value, call))
    return value
}

typealias Write<Item> = (UnsafeMutablePointer<Item>?, Int, UnsafeMutablePointer<Int>) -> Int32

/// Calls `write(buffer, capacity, count)`, and again if `guess` items were too few.
func readArray<Item>(guess: Int = 128, _ write: Write<Item>) throws -> [Item] {
    var (needed, status) = (0, DUNNOCK_OK)
    let items = [Item](unsafeUninitializedCapacity: guess) { buffer, count in
        status = write(buffer.baseAddress, guess, &needed)
        count = status == DUNNOCK_OK ? needed : 0
    }
    if status == DUNNOCK_ERROR_SHORT_BUFFER { return try readArray(guess: needed + 1, write) }
    try check(status)
    return items
}

func readText(guess: Int = 1024, _ write: Write<CChar>) throws -> String {
    try readArray(guess: guess, write).withUnsafeBytes { String(decoding: $0, as: UTF8.self) }
}

func string(_ start: UnsafePointer<CChar>?, _ length: some BinaryInteger) -> String {
    String(decoding: UnsafeRawBufferPointer(start: start, count: Int(length)), as: UTF8.self)
}

/// Memory that stays put for as long as this object lives.
final class Pinned<Item> {
    let items: UnsafeMutableBufferPointer<Item>

    init(_ values: some Collection<Item>) {
        items = .allocate(capacity: values.count)
        _ = items.initialize(from: values)
    }

    deinit { items.deallocate() }
}
