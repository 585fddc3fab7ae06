import Model

/// One finished capture, in a regular file or in memory.
package final class StoredCapture: CaptureSource {
    package let traits: SourceTraits
    private let capture: CaptureFile
    private let name: String
    private let fromStart: () -> any ByteSource

    package convenience init(_ file: File) throws(Failure) {
        try self.init(name: file.name, size: file.size) { FileCursor(file) }
    }

    package convenience init(_ bytes: [UInt8], name: String) throws(Failure) {
        try self.init(name: name, size: bytes.count) { MemorySource(bytes) }
    }

    package init(name: String, size: Int, fromStart: @escaping () -> any ByteSource) throws(Failure) {
        self.name = name
        self.fromStart = fromStart
        capture = try CaptureFile(fromStart(), name: name)
        traits = capture.traits(title: name, totalBytes: size)
    }

    package var progress: SourceProgress { capture.progress }

    package func run(into consumer: any RecordConsumer) throws(Failure) {
        guard traits.totalBytes ?? 0 > 8 << 20 else { return try read(into: consumer) }
        try capture.raw.readingAhead { () throws(Failure) in try read(into: consumer) }
    }

    private func read(into consumer: any RecordConsumer) throws(Failure) {
        let reader = capture.reader
        while !consumer.isStopped, let record = try reader.next() { consumer.receive(record) }
    }

    package func lookAheadForSecrets(_ found: (ByteView) -> Void) {
        try? CaptureFile(fromStart(), name: name).readSecrets(found)
    }

    package func lookAheadForNotes(_ found: (RowNote) -> Void) {
        try? CaptureFile(fromStart(), name: name).readNotes(found)
    }
}
