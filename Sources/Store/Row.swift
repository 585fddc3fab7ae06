import Model

/// What the list shows of an exchange, small enough to keep a million in memory. `Store.text(of:)` has its words.
package struct Row: BitwiseCopyable, Sendable {
    private var startedNanoseconds = 0
    /// In nanoseconds.
    package private(set) var duration = 0
    /// The bytes of the response's body, as sent, and of WebSocket messages.
    package private(set) var size = 0
    /// The method and then the URL; without a request, the server's name.
    var subject = Arena.Text()
    /// The short media type; without a request, the first problem's detail.
    var remark = Arena.Text()
    private var compactID: UInt32 = 0
    private var compactConnectionID: UInt32 = 0
    private var compactStatus: UInt16 = 0
    private var problemBits: UInt16 = 0
    private(set) var methodLength: UInt8 = 0
    private var versionCode = UInt8.max
    package private(set) var hasRequest = false
    package private(set) var hasResponse = false
    package private(set) var isOpen = false
    package private(set) var isTLS = false

    /// Stands for an id that has not arrived.
    init() {}

    init(_ exchange: borrowing Exchange, on connection: borrowing Connection) {
        startedNanoseconds = exchange.started.nanoseconds
        duration = exchange.ended - exchange.started
        size = (exchange.response?.wireSize ?? 0) + exchange.payloads.count
        compactID = UInt32(clamping: exchange.id)
        compactConnectionID = UInt32(clamping: connection.id)
        compactStatus = UInt16(clamping: exchange.response?.head.status ?? 0)
        problemBits = exchange.problems.reduce(0) { $0 | $1.code.bit }
        // It was the user's choice, so it is no failure.
        if connection.upstream?.isPassedThrough == true { problemBits &= ~Problem.Code.noKey.bit }
        methodLength = UInt8(clamping: exchange.request?.head.method.count ?? 0)
        versionCode = exchange.version?.rawValue ?? .max
        hasRequest = exchange.request != nil
        hasResponse = exchange.response != nil
        isOpen = exchange.isOpen
        isTLS = connection.tls != nil
    }

    package var id: Int { Int(compactID) }
    package var connectionID: Int { Int(compactConnectionID) }
    package var started: Timestamp { Timestamp(nanoseconds: startedNanoseconds) }
    /// Zero without a response, or if its status could not be known.
    package var status: Int { Int(compactStatus) }
    package var version: HTTPVersion? { HTTPVersion(rawValue: versionCode) }
    package var problems: [Problem.Code] { Problem.Code.allCases.filter { problemBits & $0.bit != 0 } }
    package var isFailure: Bool { problemBits != 0 || status >= 400 }
}

extension Problem.Code {
    fileprivate var bit: UInt16 { 1 << (Self.allCases.firstIndex(of: self) ?? 0) }
}
