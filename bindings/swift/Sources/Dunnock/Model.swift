@_exported import CDunnock
import Foundation

/// A failure in the library.
public struct DunnockError: LocalizedError, CustomStringConvertible, Equatable {
    /// Its DUNNOCK_ERROR_* number.
    public let status: Int32
    public var description: String { String(cString: dunnock_status_text(status)) }
    public var errorDescription: String? { description }
}

/// A mapped .dnk file. Threads may share it.
public final class Model: @unchecked Sendable {
    let opened: UnsafeMutablePointer<dunnock_model>

    public init(path: String, checksum: Bool = true) throws {
        var loaded: UnsafeMutablePointer<dunnock_model>?
        let status = dunnock_model_load(path, checksum ? 0 : UInt32(DUNNOCK_OPEN_NO_CHECKSUM), &loaded)
        if status == DUNNOCK_ERROR_FILE, let code = POSIXErrorCode(rawValue: errno) { throw POSIXError(code) }
        try check(status)
        opened = loaded!
    }

    public convenience init(contentsOf file: URL, checksum: Bool = true) throws {
        try self.init(path: file.path, checksum: checksum)
    }

    deinit { dunnock_model_unload(opened) }
}

/// An engine's handle. It keeps the model alive, and is freed with its last reference.
public class Engine<Config> {
    typealias Create = (UnsafePointer<dunnock_model>?, UnsafePointer<Config>?, UnsafeMutablePointer<OpaquePointer?>?) -> Int32

    public let config: Config
    let handle: OpaquePointer
    let model: Model

    init(
        _ model: Model, _ blank: Config, _ defaults: (UnsafeMutablePointer<Config>?, Int) -> Int32,
        _ configure: (inout Config) -> Void, _ create: Create
    ) throws {
        var (config, made) = (blank, OpaquePointer?.none)
        try check(withUnsafeMutablePointer(to: &config) { defaults($0, MemoryLayout<Config>.size) })
        configure(&config)
        try check(withUnsafePointer(to: config) { create(model.opened, $0, &made) })
        (self.config, self.model, handle) = (config, model, made!)
    }

    /// This config with a setting raised to `needed`, or nil if it is enough already.
    func roomier(_ setting: WritableKeyPath<Config, UInt32>, _ needed: Int) -> Config? {
        var raised = config
        raised[keyPath: setting] = UInt32(clamping: needed)
        return raised[keyPath: setting] > config[keyPath: setting] ? raised : nil
    }

    deinit { dunnock_destroy(UnsafeMutableRawPointer(handle)) }
}
