import Model

/// The static and the dynamic table of HPACK (RFC 7541, 2.3). Its fields are borrowed until it changes.
struct HPACKTable: ~Copyable {
    struct Field {
        /// The name and then the value.
        var text = ByteView.empty
        var nameCount = 0
    }

    private struct Place: BitwiseCopyable {
        /// Counted from the first byte that was ever inserted.
        var start: Int
        var nameCount: Int32
        var count: Int32
    }

    private var text = ByteBuffer()
    /// A `Place` for each field, oldest first.
    private var places = ByteBuffer()
    private var count = 0
    private var evicted = 0
    /// Asking the type for it would check at every field that it has been made.
    private let fixed = Self.fixed
    var capacity: Int { didSet { evict() } }

    init(capacity: Int) { self.capacity = capacity }

    @inline(__always) func field(at index: Int) -> Field? {
        let age = index &- 62
        guard age >= 0 else { return index > 0 ? fixed[index &- 1] : nil }
        guard age < count else { return nil }
        let place = place(count &- 1 &- age)
        return Field(
            text: ByteView(text.view.base + (place.start &- evicted), count: Int(place.count)),
            nameCount: Int(place.nameCount))
    }

    /// `field` is the name and then the value.
    mutating func insert(_ field: ByteView, nameCount: Int) {
        guard field.count + 32 <= capacity || count > 0 else { return }
        places.append(raw: Place(start: evicted + text.count, nameCount: Int32(nameCount), count: Int32(field.count)))
        text.append(field)
        count += 1
        evict()
    }

    private func place(_ number: Int) -> Place {
        UnsafeRawPointer(places.view.base).loadUnaligned(
            fromByteOffset: number * MemoryLayout<Place>.size, as: Place.self)
    }

    /// Each field counts 32 bytes more than its text (4.1).
    private mutating func evict() {
        while text.count + 32 * count > capacity {
            let size = Int(place(0).count)
            text.consume(size)
            evicted += size
            count -= 1
            places.consume(MemoryLayout<Place>.size)
        }
    }

    /// Appendix A, with a space between a name and its value.
    private static let spellings: [StaticString] = [
        ":authority", ":method GET", ":method POST", ":path /", ":path /index.html", ":scheme http", ":scheme https",
        ":status 200", ":status 204", ":status 206", ":status 304", ":status 400", ":status 404", ":status 500",
        "accept-charset", "accept-encoding gzip, deflate", "accept-language", "accept-ranges", "accept",
        "access-control-allow-origin", "age", "allow", "authorization", "cache-control", "content-disposition",
        "content-encoding", "content-language", "content-length", "content-location", "content-range", "content-type",
        "cookie", "date", "etag", "expect", "expires", "from", "host", "if-match", "if-modified-since", "if-none-match",
        "if-range", "if-unmodified-since", "last-modified", "link", "location", "max-forwards", "proxy-authenticate",
        "proxy-authorization", "range", "referer", "refresh", "retry-after", "server", "set-cookie",
        "strict-transport-security", "transfer-encoding", "user-agent", "vary", "via", "www-authenticate",
    ]

    nonisolated(unsafe) private static let fixed: UnsafePointer<Field> = {
        let fields = UnsafeMutablePointer<Field>.allocate(capacity: spellings.count)
        for (index, spelling) in spellings.map(ByteView.init).enumerated() {
            let nameCount = spelling.find(.space) ?? spelling.count
            let joined = spelling.upTo(nameCount).array + spelling.from(nameCount + 1).array
            let text = UnsafeMutablePointer<UInt8>.allocate(capacity: joined.count)
            text.initialize(from: joined, count: joined.count)
            (fields + index).initialize(to: Field(text: ByteView(text, count: joined.count), nameCount: nameCount))
        }
        return UnsafePointer(fields)
    }()
}
