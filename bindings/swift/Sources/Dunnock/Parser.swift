import CDunnock

/// A constituent or a word.
public struct Node: Sendable {
    public let label: String, parent: Int?, words: Range<Int>, isWord: Bool, isUnknown: Bool
}

public struct Parse: Sendable {
    /// The tree in brackets and as nodes, parents first. The meaning is empty if the grammar gives none.
    public let tree: String, score: Float, meaning: String, nodes: [Node]
    /// A trained grammar had no parse, so the tree only tags the words.
    public let flat: Bool
}

/// Parses a sentence at a time, on one thread at a time.
public final class Parser: Engine<dunnock_parser_config> {
    public init(_ model: Model, configure: (inout dunnock_parser_config) -> Void = { _ in }) throws {
        try super.init(model, .init(), dunnock_parser_config_default, configure, dunnock_parser_create)
    }

    /// Up to the config's `trees`, best first.
    public func parse(_ sentence: String) throws -> [Parse] {
        var (trees, result) = ([Parse](), try read(sentence))
        while result.found != 0 {
            let tree = try readText { dunnock_parser_tree(handle, $0, $1, $2) }
            let meaning = try readText { dunnock_parser_meaning(handle, $0, $1, $2) }
            trees.append(Parse(tree: tree, score: result.score, meaning: meaning, nodes: try nodes(), flat: result.flat != 0))
            try check(dunnock_parser_next(handle, &result))
        }
        return trees
    }

    /// The fewest constituents that cover a sentence, which explain why it has no parse.
    public func pieces(of sentence: String) throws -> [Node] {
        try read(sentence)
        try check(dunnock_parser_pieces(handle))
        return try nodes()
    }

    /// The log probability over all trees.
    public func probability(of sentence: String) throws -> Float {
        try read(sentence)
        return try stored(0) { dunnock_parser_probability(handle, $0) }
    }

    public func countTrees(of sentence: String) throws -> UInt64 {
        try read(sentence)
        return try stored(0) { dunnock_parser_count(handle, $0) }
    }

    @discardableResult private func read(_ sentence: String) throws -> dunnock_parse_result {
        try stored(.init()) { dunnock_parser_parse(handle, sentence, sentence.utf8.count, $0) }
    }

    private func nodes() throws -> [Node] {
        try readArray { dunnock_parser_nodes(handle, $0, $1, $2) }.map {
            Node(
                label: string($0.label, $0.label_length), parent: $0.parent < 0 ? nil : Int($0.parent),
                words: Int($0.start)..<Int($0.end), isWord: $0.is_word != 0, isUnknown: $0.is_unknown != 0)
        }
    }
}
