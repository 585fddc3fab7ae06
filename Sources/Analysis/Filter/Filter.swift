import Model

/// A condition on rows, in mitmproxy's grammar. It reads no more of a row than its answer needs.
package struct Filter: Sendable {
    /// A test that the facts of a row cannot settle.
    package struct Question {
        let test: Test

        package func holds(for exchange: Exchange, on connection: Connection, using matcher: Matcher) -> Bool {
            test.holds(for: exchange, on: connection, using: matcher)
        }
    }

    /// How much of a row has to be at hand, from the cheapest.
    package enum Depth: Comparable, Sendable {
        case row, heads, bodies
    }

    indirect enum Node: Sendable {
        case test(Test)
        case not(Node)
        case all([Node])
        case any([Node])

        var tests: [Test] {
            switch self {
            case .test(let test): [test]
            case .not(let node): node.tests
            case .all(let nodes), .any(let nodes): nodes.flatMap(\.tests)
            }
        }

        var depth: Depth { tests.map(\.depth).max() ?? .row }
    }

    /// A test, and where it stands in the text.
    struct Term: Sendable {
        var test: Test
        var offset: Int
    }

    package let text: String
    let root: Node
    let terms: [Term]

    /// A blank text matches everything.
    package init(_ text: String) throws(Mistake) {
        self.text = text
        var parser = try Parser(text)
        root = try parser.whole()
        terms = parser.terms
    }

    package var depth: Depth { root.depth }
    package var isBlank: Bool { text.utf8.allSatisfy(\.isWhitespace) }

    /// It asks for resends, which only the inspector has.
    package var needsInspector: Bool {
        root.tests.contains { if case .flag(let flag) = $0 { flag == .replay } else { false } }
    }

    /// It reads `Exchange.diagnosis`.
    package var needsDiagnosis: Bool { root.tests.contains { if case .cause = $0 { true } else { false } } }

    /// What the facts of a row cannot settle is in its messages, not in its connection, note or diagnosis.
    package var readsOnlyMessages: Bool {
        root.tests.allSatisfy { test in
            switch test {
            case .address, .process, .note, .cause: false
            default: true
            }
        }
    }

    package func matches(_ facts: Facts, using matcher: Matcher, asking ask: (Question) -> Bool) -> Bool {
        func holds(_ node: Node) -> Bool {
            switch node {
            case .not(let node): return !holds(node)
            case .all(let nodes): return nodes.allSatisfy(holds)
            case .any(let nodes): return nodes.contains(where: holds)
            case .test(let test): return test.holds(for: facts, using: matcher) ?? ask(Question(test: test))
            }
        }
        return holds(root)
    }
}
