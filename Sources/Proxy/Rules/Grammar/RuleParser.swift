import Filter
import HTTP
import Model

/// Reads one rule. Whatever could not work when the rule applies is a `Mistake` now.
struct RuleParser {
    private(set) var scanner: RuleScanner
    private(set) var plan = Plan()
    private(set) var cost = RuleAllowance()
    private let folder: String
    private var verbs: Set<Verb> = []
    /// Where the action being read starts.
    private var actionStart = 0
    private var looksAtResponse = false
    private var isAboutRequest = false
    /// Something happens before the request is sent, so the filter cannot wait for the response.
    private var actsOnRequest = false
    private var actsOnExchange = false
    /// The one that the actions so far give the response.
    private var status: Int?

    init(_ text: String, folder: String) {
        scanner = RuleScanner(text)
        self.folder = folder
    }

    mutating func whole() throws(Mistake) -> Condition {
        let filter = try Filter(scanner.filter())
        guard !filter.isBlank else {
            throw Mistake("a filter is missing; ~all matches everything", at: scanner.position - 2)
        }
        try cost.spend(parts: filter.conditionCount, patternSize: filter.patternSize, at: 0)
        var condition = try Condition(filter)
        looksAtResponse = condition.responseOffset != nil
        isAboutRequest = condition.isAboutRequest
        repeat {
            if scanner.hasWord() { try readAction() }
        } while scanner.take(";")
        try scanner.checkEnd()
        guard !verbs.isSubset(of: [.times, .chance]) else {
            throw Mistake("an action is missing, such as respond 503 or delay 2s", at: scanner.position)
        }
        if actsOnRequest || isAboutRequest { condition.narrowToRequest() }
        plan.isForMessagesOnly = !actsOnExchange
        return condition
    }

    private mutating func readAction() throws(Mistake) {
        actionStart = scanner.position
        try cost.spend(parts: 1, at: actionStart)
        let verb = try readVerb()
        switch verb {
        case .respond: try answer(with: readResponse())
        case .serve: try answer(with: .serve(path: readPath("serve needs a file or a folder")))
        case .route: try add(.route(readDestination()), for: .client)
        case .set, .add, .remove, .replace: try readEdit(verb)
        case .delay: plan.impairment.delay = try readDelay()
        case .throttle: plan.impairment.rate = try readRate()
        case .cut: plan.impairment.cut = try read("cut needs a size such as 1kB", Units.bytes.read)
        case .reset: plan.breakage = .reset
        case .hang: plan.breakage = .hang
        case .pause: try readPause()
        case .hook: try readHook()
        case .times: plan.times = try readTimes()
        case .chance: plan.chance = try readChance()
        }
        if [.delay, .throttle, .cut, .reset, .hang].contains(verb) { actsOnExchange = true }
        guard !scanner.hasWord() else {
            let advice = "put ; before another action, and quotes around a text with spaces"
            throw Mistake("this is more than \(verb) takes; \(advice)", at: scanner.position)
        }
    }

    private mutating func readVerb() throws(Mistake) -> Verb {
        let word = scanner.bareWord()
        guard let verb = Verb(rawValue: word.text.lowercased()) else {
            let names = Verb.allCases.map(\.rawValue)
            var advice = "the actions are " + names.joined(separator: ", ")
            if let nearest = nearestWord(to: word.text.lowercased(), among: names) {
                advice = "did you mean \(nearest)?"
            } else if !verbs.isEmpty, !word.bytes.allSatisfy(\.isLetter) {
                advice = "put quotes around a text that has a semicolon"
            }
            throw word.mistake("\(word.text.forMistake) is not an action; \(advice)")
        }
        guard verb.mayRepeat || !verbs.contains(verb) else { throw word.mistake("a rule can have only one \(verb)") }
        if let rival = Verb.allCases.first(where: { verbs.contains($0) && $0.contradicts(verb) }) {
            throw word.mistake("\(verb) and \(rival) contradict each other")
        }
        verbs.insert(verb)
        return verb
    }

    private mutating func add(_ action: Action, for sender: Side) throws(Mistake) {
        if sender == .client { try actOnRequest() }
        if sender == .server, case .edit(let edit) = action { try checkBodyIsPossible(for: edit) }
        plan.actions[sender].append(action)
        actsOnExchange = true
    }

    private mutating func checkBodyIsPossible(for edit: Edit) throws(Mistake) {
        if edit.part == .status {
            status = if case .set(let digits) = edit.operation { digits.withView(\.finalStatus) } else { nil }
        }
        guard edit.needsBody, let status, !Head.allowsBody(status: status) else { return }
        throw Mistake("a \(status) response has no body", at: actionStart)
    }

    private mutating func actOnRequest() throws(Mistake) {
        guard !looksAtResponse else {
            throw Mistake("the filter looks at the response, and by then the request has gone", at: actionStart)
        }
        actsOnRequest = true
    }

    // MARK: Operands

    private mutating func expectWord(_ wanted: String) throws(Mistake) {
        guard scanner.hasWord() else { throw Mistake(wanted, at: scanner.position) }
    }

    private mutating func readValue(_ wanted: String) throws(Mistake) -> Operand {
        try expectWord(wanted)
        return try scanner.value()
    }

    private mutating func read<Value>(_ wanted: String, _ convert: (String) -> Value?) throws(Mistake) -> Value {
        let operand = try readValue(wanted)
        guard let value = convert(operand.text) else { throw operand.mistake(wanted) }
        return value
    }

    private mutating func readPath(_ wanted: String) throws(Mistake) -> String {
        let operand = try readValue(wanted)
        guard !operand.bytes.isEmpty, !operand.bytes.contains(0) else { throw operand.mistake(wanted) }
        var path = expandingHome(operand.text)
        if path.utf8.first != UInt8(ascii: "/") {
            if path.hasPrefix("./") { path.removeFirst(2) }
            path = folder.hasSuffix("/") ? folder + path : "\(folder)/\(path)"
        }
        scanner.landmarks.paths.append((path, operand.range))
        return path
    }

    /// Nil unless the next word is `@FILE`.
    private mutating func readFile() throws(Mistake) -> String? {
        guard scanner.hasWord(), scanner.take("@") else { return nil }
        return try readPath("@ needs the name of a file")
    }

    private mutating func readDelay() throws(Mistake) -> Int {
        try read("delay needs a time such as 2s or 300ms, of at most 24h") { text in
            guard let nanoseconds = Units.nanoseconds.read(text), nanoseconds <= 86_400_000_000_000 else { return nil }
            return (nanoseconds + 999_999) / 1_000_000
        }
    }

    private mutating func readRate() throws(Mistake) -> Int {
        try read("throttle needs bytes a second, such as 50kB/s, from 1B/s to 100GB/s") { text in
            let size = text.lowercased().hasSuffix("/s") ? String(text.dropLast(2)) : text
            guard let rate = Units.bytes.read(size), (1...100_000_000_000).contains(rate) else { return nil }
            return rate
        }
    }

    private mutating func readTimes() throws(Mistake) -> Int {
        try read("times needs a whole number from 1") { text in
            guard let count = text.withView(\.decimal), count > 0 else { return nil }
            return count
        }
    }

    private mutating func readChance() throws(Mistake) -> Double {
        try read("chance needs a share from 0% to 100%") { text in
            guard text.hasSuffix("%"), let share = Double(text.dropLast()), (0...100).contains(share) else {
                return nil
            }
            return share / 100
        }
    }

    // MARK: Answers, routes and waits

    private mutating func answer(with answer: Answer) throws(Mistake) {
        plan.answer = answer
        actsOnExchange = true
        if !looksAtResponse { try add(.answer, for: .client) }
    }

    private mutating func readResponse() throws(Mistake) -> Answer {
        let status = try read("respond needs a status from 200 to 599") { $0.withView(\.finalStatus) }
        self.status = status
        guard scanner.hasWord() else { return .text(status: status, []) }
        let noBody = Mistake("a \(status) response has no body", at: scanner.position)
        if let path = try readFile() {
            guard Head.allowsBody(status: status) else { throw noBody }
            return .file(status: status, path: path)
        }
        let text = try scanner.value().bytes
        guard text.isEmpty || Head.allowsBody(status: status) else { throw noBody }
        return .text(status: status, text)
    }

    private mutating func readDestination() throws(Mistake) -> Destination {
        let wanted = "route needs a URL such as http://localhost:3000"
        let operand = try readValue(wanted)
        guard var destination = operand.bytes.withView(Destination.init) else { throw operand.mistake(wanted) }
        if let mark = operand.bytes.firstIndex(where: { $0.isOne(of: "?#") }) {
            throw operand.locating(Mistake("route keeps the request's query; set request.url changes it", at: mark))
        }
        while destination.target.last == UInt8(ascii: "/") { destination.target.removeLast() }
        return destination
    }

    private mutating func readPause() throws(Mistake) {
        let sides: [String: Side] = ["request": .client, "response": .server]
        let sender = try read("pause needs the word request or response") { sides[$0.lowercased()] }
        try add(.pause, for: sender)
        if scanner.landmarks.pause == nil { scanner.landmarks.pause = actionStart }
    }

    private mutating func readHook() throws(Mistake) {
        let wanted = "hook needs a command"
        try expectWord(wanted)
        let operand = try scanner.command()
        guard !operand.bytes.allSatisfy(\.isWhitespace), !operand.bytes.contains(0) else {
            throw operand.mistake(wanted)
        }
        let command = HookCommand(line: operand.text, folder: folder)
        scanner.landmarks.hooks.append((command, operand.range))
        if !looksAtResponse { plan.actions.client.append(.hook(command)) }
        if !isAboutRequest { plan.actions.server.append(.hook(command)) }
        actsOnExchange = true
    }

    // MARK: Edits

    private mutating func readEdit(_ verb: Verb) throws(Mistake) {
        try expectWord("\(verb) needs a place, such as request.header.NAME or response.body")
        let word = try scanner.place()
        let place: Place
        do {
            place = try word.bytes.withView { (bytes) throws(Mistake) in try Place(bytes) }
        } catch {
            throw word.locating(error)
        }
        guard let sender = place.sender, place.part != .message else {
            guard verb == .replace else { throw word.mistake("only replace can change WebSocket messages") }
            try actOnRequest()
            let replacement = try readReplacement(in: place.part)
            for side in Side.allCases where place.sender != side.peer { plan.messageEdits[side].append(replacement) }
            return
        }
        let operation: Edit.Operation
        switch verb {
        case .set:
            operation = try readSetting(of: place.part)
        case .add:
            guard case .header = place.part else { throw word.mistake("only a header can be added; set this instead") }
            operation = try readSetting(of: place.part)
        case .replace:
            operation = .replace(try readReplacement(in: place.part))
        default:
            guard place.isRemovable else { throw word.mistake("this cannot be removed; set it instead") }
            operation = .remove
        }
        let edit = Edit(part: place.part, operation: operation, name: word.text.forMistake, keepsOthers: verb == .add)
        try add(.edit(edit), for: sender)
    }

    private mutating func readSetting(of part: Place.Part) throws(Mistake) -> Edit.Operation {
        if part == .body, let path = try readFile() { return .load(path: path) }
        let value = try readValue("set needs a value after the place; '' is an empty one")
        if let fault = value.bytes.withView(part.fault) { throw value.mistake(fault) }
        switch part {
        case .header, .json: return .set(value.bytes.withView(\.trimmed.array))
        case .url: return .set(Array(value.bytes.prefix { !$0.isOne(of: "#") }))
        default: return .set(value.bytes)
        }
    }

    private mutating func readReplacement(in part: Place.Part) throws(Mistake) -> Replacement {
        let wanted = "replace needs a pattern after the place"
        try expectWord(wanted)
        let spelled = try scanner.pattern()
        guard !spelled.bytes.isEmpty else { throw spelled.mistake(wanted) }
        let pattern: Pattern
        do { pattern = try Pattern(spelled.text, ignoresCase: false) } catch { throw spelled.locating(error) }
        try cost.spend(patternSize: pattern.size, at: spelled.range.lowerBound)
        let text = try readValue("replace needs a text after the pattern; '' is an empty one")
        if case .header = part, !text.bytes.withView(\.isFieldValue) { throw text.mistake(Place.Part.controlInValue) }
        do {
            return try text.bytes.withView { (bytes) throws(Mistake) in try Replacement(pattern, with: bytes) }
        } catch {
            throw text.locating(error)
        }
    }
}
