import COpenSSL
import Platform

/// What one `TLSEndpoint` has yet to read and has written, as a BIO. OpenSSL's memory BIO wipes what it allocates, and
/// takes a call for each question and a copy for each answer.
final class Ciphertext {
    var incoming = ByteBuffer()
    var outgoing = ByteBuffer()

    nonisolated(unsafe) private static let method: OpaquePointer? = {
        let method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "ciphertext")
        BIO_meth_set_read(method) { bio, buffer, room in
            BIO_clear_flags(bio, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY)
            let count = Ciphertext.behind(bio).take(into: buffer, atMost: Int(room))
            guard count == 0 else { return Int32(count) }
            BIO_set_flags(bio, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY)
            return -1
        }
        BIO_meth_set_write(method) { bio, bytes, count in
            let start = UnsafeRawPointer(bytes)?.assumingMemoryBound(to: UInt8.self)
            Ciphertext.behind(bio).outgoing.append(ByteView(start, count: Int(count)))
            return count
        }
        BIO_meth_set_ctrl(method) { _, command, _, _ in command == BIO_CTRL_FLUSH ? 1 : 0 }
        return method
    }()

    /// For both directions. It must be freed before this object is.
    func makeBIO() -> OpaquePointer? {
        guard let bio = BIO_new(Self.method) else { return nil }
        BIO_set_data(bio, Unmanaged.passUnretained(self).toOpaque())
        BIO_set_init(bio, 1)
        return bio
    }

    private static func behind(_ bio: OpaquePointer?) -> Ciphertext {
        Unmanaged<Ciphertext>.fromOpaque(BIO_get_data(bio)).takeUnretainedValue()
    }

    private func take(into buffer: UnsafeMutableRawPointer?, atMost room: Int) -> Int {
        let bytes = incoming.view.upTo(room)
        buffer?.copyMemory(from: bytes.base, byteCount: bytes.count)
        incoming.consume(bytes.count)
        return bytes.count
    }
}
