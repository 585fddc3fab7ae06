import Crypto
import Model

/// Keeps the content of responses that offer themselves as dictionaries, and gives it to the later ones that were
/// compressed with it (RFC 9842). It stands before a sink, which may discard a body as soon as it has seen it.
package final class DictionaryKeeper: ExchangeSink {
    private let sink: any ExchangeSink
    private let spool: Spool?
    private let digest = Digest(.sha256)
    /// By their SHA-256.
    private var dictionaries: [[UInt8]: Blob] = [:]
    private var keptSize = 0
    /// How many more bytes may be decoded. It grows with the bytes sent, so that small bombs cannot stall a load.
    private var allowance = 4 * Limits.dictionary

    package init(before sink: any ExchangeSink, spool: Spool?) {
        self.sink = sink
        self.spool = spool
    }

    package func record(_ exchange: Exchange, on connection: Connection) {
        guard exchange.response?.head.fields.concernsDictionaries == true || exchange.isChanged else {
            return sink.record(exchange, on: connection)
        }
        let isFinal = !exchange.isOpen
        var exchange = exchange
        exchange.response = exchange.response.map { resolved($0, isFinal: isFinal) }
        if let upstream = exchange.changes?.upstream.server {
            exchange.changes?.upstream.server = resolved(upstream, isFinal: isFinal)
        }
        sink.record(exchange, on: connection)
    }

    package func close(_ connection: Connection) { sink.close(connection) }

    private func resolved(_ response: Message, isFinal: Bool) -> Message {
        guard response.head.fields.concernsDictionaries else { return response }
        var response = response
        if let hash = Content(of: response).dictionaryHash { response.dictionary = dictionaries[hash] }
        // A new version of a file is often compressed with the last, and is the dictionary for the next.
        if isFinal, response.isComplete, response.head.fields.extent(of: "use-as-dictionary") != nil { keep(response) }
        return response
    }

    private func keep(_ response: Message) {
        guard dictionaries.count < Limits.dictionaries else { return }
        allowance += 100 * response.body.count
        let content = Content(of: response)
        let limit = min(Limits.dictionary, allowance)
        var size = 0
        let problem = content.read { piece in
            digest.update(piece)
            size += piece.count
            return size <= limit
        }
        allowance -= size
        let hash = digest.finish()
        guard problem == nil, size <= limit, dictionaries[hash] == nil else { return }
        guard keptSize + size <= Limits.dictionariesInAll, let copy = copy(content) else { return }
        dictionaries[hash] = copy
        keptSize += size
    }

    /// All of it goes to the spool, so that a row which refers to it stores only its place.
    private func copy(_ content: Content) -> Blob? {
        guard let spool else { return Blob(content.bytes().bytes) }
        var blob = Blob()
        content.read {
            blob.append($0, spillingTo: spool)
            return !blob.isCut
        }
        guard !blob.isCut, let last = blob.tail.withView(spool.append) else {
            blob.discard()
            return nil
        }
        return Blob(spool: spool, extents: blob.extents + [last], tail: [], isCut: false)
    }
}

extension Fields {
    /// They may offer a dictionary, or name a coding that needs one. This is asked of every response.
    fileprivate var concernsDictionaries: Bool {
        if extent(of: "use-as-dictionary") != nil { return true }
        guard extent(of: "content-encoding") != nil else { return false }
        var concerns = false
        forEachField { name, value in
            guard name.matches("content-encoding") else { return }
            value.forEachItem(separator: UInt8(ascii: ",")) {
                if $0.matches("dcz") || $0.matches("dcb") { concerns = true }
            }
        }
        return concerns
    }
}

extension Limits {
    /// The size of one dictionary, which is in memory while a body is read with it. Chromium has the same limit.
    static var dictionary: Int { 100 << 20 }
    static var dictionariesInAll: Int { 1 << 30 }
    static var dictionaries: Int { 10_000 }
}
