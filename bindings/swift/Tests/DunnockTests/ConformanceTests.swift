import Dunnock
import XCTest

private let folder = URL(fileURLWithPath: #filePath + "/../../../../../tests/conformance/models").standardized
private let fixed = UInt32(DUNNOCK_SCORING_FIXED)

private func load(_ name: String) throws -> Model { try Model(contentsOf: folder.appendingPathComponent(name)) }
private func scored(_ text: String, _ score: Float) -> String { text + String(format: " %08x", score.bitPattern) }

private func lines(_ name: String) throws -> [String] {
    try String(contentsOf: folder.appendingPathComponent(name), encoding: .utf8).split(separator: "\n").map(String.init)
}

private func contents<Item>(_ name: String) throws -> [Item] {
    try Data(contentsOf: folder.appendingPathComponent(name)).withUnsafeBytes { Array($0.bindMemory(to: Item.self)) }
}

private func describe(_ utterance: Utterance) -> String {
    let words = utterance.words.map { " \($0.text):\($0.milliseconds.lowerBound)-\($0.milliseconds.upperBound)" }
    return scored(utterance.text, utterance.score) + (words + utterance.slots.map { " \($0.name)=\($0.value)" }).joined()
}

private func describe(_ event: Event) -> String {
    "\(scored(event.text, event.score)) \(event.kind) \(event.intent)" + event.slots.map { " \($0.name)=\($0.value)" }.joined()
}

private func results(_ kind: String, _ model: Model, _ input: String) throws -> [String] {
    switch kind {
    case "score": return [scored(input, try LanguageModel(model) { $0.scoring = fixed }.score(input))]
    case "predict": return try LanguageModel(model) { $0.scoring = fixed }.predict(after: input).map(scored)
    case "translate":
        return try Translator(model) { ($0.scoring, $0.nbest) = (fixed, 3) }.nbest(input).map { scored($0.text, $0.score) }
    case "parse", "best":
        let trees: UInt32 = kind == "best" ? 1 : 2
        let parser = try Parser(model) { ($0.scoring, $0.trees, $0.max_words) = (fixed, trees, 12) }
        return try parser.parse(input).map { "\(scored($0.tree, $0.score)) \($0.meaning)" }
    case "tag": return try Hmm(model) { $0.scoring = fixed }.tag(input.components(separatedBy: " "))
    case "decode":
        let hmm = try Hmm(model) { $0.scoring = fixed }
        let vectors = Hmm.Observations.vectors(input.split(separator: " ").map { Float($0)! })
        let best = try hmm.decode(vectors)
        return best.states.map(String.init) + [best.score, try hmm.likelihood(of: vectors)].map { String(Int($0 * 65536)) }
    case "transcribe": return try Recognizer(model) { $0.scoring = fixed }.transcribe(contents(input) as [Int16]).map(describe)
    case "listen":
        let lists = [ListEntry(list: "name", text: "Zoë", phones: "A B C")]
        let listener = try Listener(model, lists: lists) { ($0.scoring, $0.sensitivity) = (fixed, 1) }
        return try listener.listen(to: contents(input) as [Int16]).map(describe)
    case "rescore":
        let rescorer = try Rescorer(model) { $0.scoring = fixed }
        let best = try rescorer.translator.nbest("Thank you.")[0]
        return [try rescorer.translate(input), scored(best.text, try rescorer.score(best, source: "Thank you."))]
    case "spell": return [try Transliterator(model) { $0.scoring = fixed }.transliterate(input)]
    case "ctc": return try CtcDecoder(model) { $0.scoring = fixed }.decode(contents(input), width: 29).map(describe)
    case "interpret":
        let found = try Interpreter(model) { $0.scoring = fixed }.interpret(contents(input) as [Int16])
        return found.map { "\(scored($0.transcript, $0.score)) \($0.translation)" }
    default: return []
    }
}

final class ConformanceTests: XCTestCase {
    func testCasesGiveTheExpectedBits() throws {
        for (line, expected) in zip(try lines("cases.tsv"), try lines("expected.tsv")) {
            let fields = line.components(separatedBy: "\t")
            XCTAssertEqual(([fields[0]] + (try results(fields[0], load(fields[1]), fields[2]))).joined(separator: "\t"), expected)
        }
    }

    func testFailuresAreErrors() {
        XCTAssertThrowsError(try load("missing.dnk")) { XCTAssertEqual(($0 as? POSIXError)?.code, .ENOENT) }
        XCTAssertThrowsError(try Hmm(load("translator.dnk"))) {
            XCTAssertEqual(($0 as? DunnockError)?.status, DUNNOCK_ERROR_WRONG_KIND)
        }
    }

    func testPhrasesIndexStringsAndLongResultsAreWhole() throws {
        let translator = try Translator(load("translator.dnk")) { $0.glossary_entries = 1 }
        try translator.setGlossary("x\t" + String(repeating: "é", count: 500))
        let (source, best) = ("🐦 x", try translator.nbest("🐦 x")[0])
        XCTAssertEqual(best.phrases.map { source[$0.source] }, ["🐦", "x"])
        XCTAssertEqual(best.phrases.map { best.text[$0.target].count }, [1, 500])
        XCTAssertEqual(try translator.translate(source), best.text)
    }
}
