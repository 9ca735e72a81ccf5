import CDunnock

/// Decodes a hidden Markov model, on one thread at a time.
public final class Hmm: Engine<dunnock_hmm_config> {
    /// The values of a sequence, step after step. `scores` has a log-likelihood for each state.
    public enum Observations {
        case symbols([UInt32]), vectors([Float]), scores([Float])
    }

    /// Its score is minus infinity if no path is possible.
    public typealias Path = (states: [UInt32], score: Double)

    public init(_ model: Model, configure: (inout dunnock_hmm_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_hmm_config_default, configure, dunnock_hmm_create)
    }

    public func symbol(for word: String) throws -> UInt32 {
        try stored(0) { dunnock_hmm_symbol(handle, word, word.utf8.count, $0) }
    }

    public func name(of state: UInt32) throws -> String {
        try readText { dunnock_hmm_state_name(handle, state, $0, $1, $2) }
    }

    /// The best path of a whole sequence.
    public func decode(_ observations: Observations) throws -> Path {
        try observe(observations) { input in
            try path(input.pointee.steps) { dunnock_hmm_decode(handle, input, $0, $1, $2) }
        }
    }

    /// The name of each word's state on the best path. It is empty if no path is possible.
    public func tag(_ words: [String]) throws -> [String] {
        let best = try decode(.symbols(words.map(symbol)))
        return best.score.isFinite ? try best.states.map(name) : []
    }

    /// Goes on with a stream, and gives the states that are now decided.
    public func feed(_ observations: Observations) throws -> [UInt32] {
        try observe(observations) { input in
            try readArray(guess: input.pointee.steps + Int(config.window)) { dunnock_hmm_feed(handle, input, $0, $1, $2) }
        }
    }

    /// The best guess at the undecided steps.
    public func partial() throws -> Path {
        try path(Int(config.window)) { dunnock_hmm_partial(handle, $0, $1, $2) }
    }

    public func reset() throws { try check(dunnock_hmm_reset(handle)) }

    /// Ends the stream, and gives its remaining steps.
    public func finish() throws -> Path {
        try path(Int(config.window)) { dunnock_hmm_finish(handle, $0, $1, $2) }
    }

    /// The log-likelihood over all paths.
    public func likelihood(of observations: Observations) throws -> Double {
        try observe(observations) { input in exact(try stored(.init()) { dunnock_hmm_posteriors(handle, input, nil, 0, $0) }) }
    }

    /// For each step in turn, the probability of each state.
    public func posteriors(_ observations: Observations) throws -> [Float] {
        try observe(observations) { input in
            if let raised = roomier(\.posterior_steps, input.pointee.steps) {
                return try Hmm(model) { $0 = raised }.posteriors(observations)
            }
            let count = input.pointee.steps * (try stored(0) { dunnock_hmm_shape(handle, $0, nil) })
            var table = [Float](repeating: 0, count: count)
            _ = try stored(.init()) { dunnock_hmm_posteriors(handle, input, &table, count, $0) }
            return table
        }
    }

    private func exact(_ result: dunnock_hmm_result) -> Double {
        result.score == -.infinity ? -.infinity : Double(result.exact_score) / 65536
    }

    private func path(
        _ steps: Int, _ write: (UnsafeMutablePointer<UInt32>, Int, UnsafeMutablePointer<dunnock_hmm_result>) -> Int32
    ) throws -> Path {
        var states = [UInt32](repeating: 0, count: steps)
        let result = try stored(.init()) { write(&states, steps, $0) }
        return (Array(states[..<result.steps]), exact(result))
    }

    private func observe<Value>(_ given: Observations, _ work: (UnsafePointer<dunnock_hmm_input>) throws -> Value) throws -> Value {
        func run(_ kind: Int32, _ values: [some Any], width: Int) throws -> Value {
            if width == 0 { throw DunnockError(status: DUNNOCK_ERROR_WRONG_KIND) }
            if values.count % width != 0 { throw DunnockError(status: DUNNOCK_ERROR_BAD_ARGUMENT) }
            return try values.withUnsafeBytes {
                let input = dunnock_hmm_input(kind: UInt32(kind), values: $0.baseAddress, steps: values.count / width)
                return try withUnsafePointer(to: input, work)
            }
        }
        var (states, dimensions) = (0, 0)
        try check(dunnock_hmm_shape(handle, &states, &dimensions))
        switch given {
        case .symbols(let values): return try run(DUNNOCK_HMM_SYMBOLS, values, width: 1)
        case .vectors(let values): return try run(DUNNOCK_HMM_VECTORS, values, width: dimensions)
        case .scores(let values): return try run(DUNNOCK_HMM_SCORES, values, width: states)
        }
    }
}
