import Capture
import Export
import Filter
import Model
import Trust

extension Dump {
    package enum Format: String, CaseIterable {
        case text, jsonl, har, curl, wire, mermaid, pcapng

        var fileFormat: FileFormat {
            switch self {
            case .har: .har
            case .pcapng: .pcapng
            case .text, .jsonl, .curl, .wire, .mermaid: .rows
            }
        }
    }

    package struct Settings {
        package var format = Format.text
        package var bodies = BodyDetail.none
        package var filter: Filter?
        package var assertions: [Assertion] = []
        package var ignored: [Filter] = []
        package var isMasking = false
        let judge: ChainJudge
        /// Gives each chain a verdict, in the formats that have room for one.
        package var showsVerdicts = false
        /// In a diagram.
        package var showsHandshakes = false
        /// Nil for a standard stream.
        package var outputPath: String?
        /// For the bodies of a live source's unfinished rows.
        package var spoolLimit = Int.max
        private let wireRows: (BodyDetail) -> any RowFormat
        private let diagram: (_ showsHandshakes: Bool) -> any RowFormat

        /// The wire format and the diagram are the text of views, and so are made by the caller.
        package init(
            judge: ChainJudge, wireRows: @escaping (BodyDetail) -> any RowFormat,
            diagram: @escaping (_ showsHandshakes: Bool) -> any RowFormat
        ) {
            self.judge = judge
            self.wireRows = wireRows
            self.diagram = diagram
        }

        /// A body may name a secret that the URL of a later row holds, so masking reads them all.
        var needsBodies: Bool {
            [.har, .curl, .wire, .mermaid].contains(format) || bodies != .none || filter?.depth == .bodies
                || isMasking || assertions.contains { $0.filter.depth == .bodies }
                || ignored.contains { $0.depth == .bodies }
        }

        /// Nil for pcapng, which holds packets and no rows.
        func makeRows() -> (any RowFormat)? {
            let judge: ChainJudge? = showsVerdicts ? self.judge : nil
            return switch format {
            case .text: TextRows(bodies: bodies, verdict: judge?.words)
            case .jsonl: JSONLines(bodies: bodies, verdict: judge?.json)
            case .har: HARWriter()
            case .curl: CurlCommands()
            case .wire: wireRows(bodies)
            case .mermaid: diagram(showsHandshakes)
            case .pcapng: nil
            }
        }

        /// Checks the output of the rows together with `others`. Nothing has been written by then.
        func outputs(beside others: Outputs.Settings, of loader: Loader, hasCommand: Bool) throws(Failure) -> Outputs {
            if format == .pcapng {
                if let obstacle = loader.obstacleToSaving { throw Failure(obstacle) }
                guard !hasCommand || outputPath != nil else {
                    throw Failure("--format pcapng: the command keeps standard output; add --output FILE")
                }
            }
            var all = others
            if hasCommand { all.files.reserve(.standardOutput) }
            if let outputPath {
                all.rows = OutputFile(path: outputPath, format: format.fileFormat)
            } else {
                all.rows = OutputFile(hasCommand ? .standardError : .standardOutput, format: format.fileFormat)
            }
            if !loader.traits.isLive, outputPath == nil, all.recording == nil { all.pace = .caller }
            return try Outputs(all)
        }
    }
}

extension ChainJudge {
    fileprivate func words(on connection: Connection) -> String? {
        guard let verdict = verdict(for: connection) else { return nil }
        let outcome = verdict.isAccepted ? "accept" : "reject: \(verdict.reason.rawValue)"
        return "\(client.profile.rawValue) would \(outcome)"
    }

    fileprivate func json(on connection: Connection) -> String? { verdict(for: connection)?.json }
}
