import Model
import Packets

/// An open capture, plain or compressed.
final class CaptureFile {
    let reader: any CaptureReader
    let raw: BufferedInput

    init(_ bytes: any ByteSource, name: String) throws(Failure) {
        raw = BufferedInput(bytes)
        reader = try openCapture(raw.decompressed(name: name), name: name)
    }

    convenience init(path: String) throws(Failure) { try self.init(File(reading: path), name: path) }

    var bytesRead: Int { raw.position }
    var progress: SourceProgress { SourceProgress(bytesRead: bytesRead) }

    func traits(title: String, isLive: Bool = false, totalBytes: Int? = nil) -> SourceTraits {
        var traits = SourceTraits(
            title: title.lastPathComponent, isLive: isLive, mayHoldSecrets: reader.mayHoldSecrets,
            totalBytes: totalBytes)
        traits.holdsHAR = reader is HARText
        traits.mayHoldLateNotes = reader.mayHoldLateNotes
        return traits
    }

    /// Reads up to the first packet. Nil if none can be read.
    func firstPacketTime() -> Timestamp? {
        while let record = try? reader.next() {
            if case .packet(let packet) = record { return packet.time }
        }
        return nil
    }

    /// Reads to the end or to the first damage.
    func readSecrets(_ found: (ByteView) -> Void) {
        while reader.mayHoldSecrets, let record = try? reader.next() {
            if case .secrets(let text) = record { found(text) }
        }
    }

    /// Reads to the end or to the first damage.
    func readNotes(_ found: (RowNote) -> Void) {
        while reader.mayHoldSecrets, let record = try? reader.next() {
            if case .packet(let packet) = record, !packet.notes.isEmpty { packet.rowNotes.forEach(found) }
        }
    }
}

extension String {
    var lastPathComponent: String { split(separator: "/").last.map(String.init) ?? self }
}

/// Reads a regular file from its start, whoever else shares the descriptor.
final class FileCursor: ByteSource {
    private let file: File
    private var offset: off_t = 0

    init(_ file: File) { self.file = file }

    func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) throws(Failure) -> Int {
        let received = pread(file.descriptor, buffer, count, offset)
        guard received >= 0 else { throw .system("cannot read \(file.name)") }
        offset += off_t(received)
        return received
    }
}
