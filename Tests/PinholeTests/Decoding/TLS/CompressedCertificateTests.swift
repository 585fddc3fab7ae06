import Model
import Testing

@Suite struct CompressedCertificateTests {
    private func length(of bytes: [UInt8]) -> [UInt8] { Array(bigEndian(UInt32(bytes.count)).dropFirst()) }

    private func record(ofMessage type: UInt8, _ body: [UInt8]) -> [UInt8] {
        let message = [type] + length(of: body) + body
        return [22, 3, 3] + bigEndian(UInt16(message.count)) + message
    }

    /// The row of a connection whose server sends `certificate`, compressed with zstd.
    private func row(after certificate: [UInt8]) throws -> (exchange: Exchange, connection: Connection) {
        let entry = length(of: certificate) + certificate
        let list = length(of: entry) + entry
        let compressed = try piped(list, through: "zstd")
        let opening: [UInt8] = [3, 3] + Array(repeating: 0, count: 33)
        var dialogue = Dialogue()
        dialogue.send(.client, record(ofMessage: 1, opening + [0, 2, 0, 0x9C, 1, 0]))
        dialogue.send(.server, record(ofMessage: 2, opening + [0, 0x9C, 0]))
        let lengths = length(of: list) + length(of: compressed)
        dialogue.send(.server, record(ofMessage: 25, [0, 3] + lengths + compressed))
        dialogue.close()
        return try #require(decode(dialogue.segments).rows.first)
    }

    @Test func aChainIsReadAndWeighsOnItsRow() throws {
        var random = SeededRandom(1)
        let certificate = (0..<20_000).map { $0 < 1000 ? UInt8.random(in: .min ... .max, using: &random) : 0 }
        let (exchange, connection) = try row(after: certificate)
        #expect(connection.tls?.chains.server == [certificate] && exchange.weight >= certificate.count)
    }

    @Test func aBombIsALimitAndIsNotKept() throws {
        let (exchange, connection) = try row(after: Array(repeating: 0, count: 20_000))
        #expect(connection.tls?.chains.server == [] && exchange.problems.contains { $0.code == .limit })
    }
}
