import Capture
import Model
import Packets
import Testing

/// A capture of more than 8 MiB is read by another thread, in blocks of 1 MiB.
@Suite struct ReadAheadTests {
    private final class Keeper: RecordConsumer {
        var packets: [[UInt8]] = []
        var wanted = Int.max

        var isStopped: Bool { packets.count >= wanted }

        func receive(_ record: CaptureRecord) {
            if case .packet(let packet) = record { packets.append(packet.bytes.array) }
        }

        func idle(watching descriptor: Int32?, atMost milliseconds: Int) {}
    }

    private final class FailingDisk: ByteSource {
        private let bytes: MemorySource

        init(after bytes: [UInt8]) { self.bytes = MemorySource(bytes) }

        func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) throws(Failure) -> Int {
            let received = bytes.read(into: buffer, count: count)
            guard received > 0 else { throw Failure("the disk failed") }
            return received
        }
    }

    /// Small ones, and others that span a block's headroom, a block and several.
    private let packets: [[UInt8]]
    private let file: [UInt8]

    init() {
        var random = SeededRandom(1)
        let limits = Array(repeating: 9000, count: 400) + Array(repeating: 300_000, count: 30)
        let sizes = limits.map { Int.random(in: 0...$0, using: &random) } + [6 << 20]
        packets = sizes.shuffled(using: &random).enumerated().map { number, size in
            bigEndian(number) + Array(repeating: UInt8(number % 251), count: size)
        }
        file = pcapFile(packets.map { (Dialogue.start, $0) })
    }

    @Test func everyPacketComesWholeAndInOrder() throws {
        let keeper = Keeper()
        let capture = try StoredCapture(file, name: "large")
        try capture.run(into: keeper)
        let isSame = keeper.packets == packets
        #expect(isSame && file.count > 8 << 20 && capture.progress.bytesRead == file.count)
    }

    @Test func aConsumerCanStopIt() throws {
        let keeper = Keeper()
        keeper.wanted = 200
        try StoredCapture(file, name: "large").run(into: keeper)
        #expect(keeper.packets.count == 200)
    }

    @Test func aFailureComesAfterThePacketsBeforeIt() throws {
        let keeper = Keeper()
        let capture = try StoredCapture(name: "large", size: file.count) { FailingDisk(after: file.dropLast()) }
        let failure = #expect(throws: Failure.self) { try capture.run(into: keeper) }
        #expect(failure?.description == "the disk failed" && keeper.packets.count == packets.count - 1)
    }
}
