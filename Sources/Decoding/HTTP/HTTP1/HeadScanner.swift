import Model

/// Finds where an HTTP/1 head ends in bytes that keep growing, looking at each only once.
package struct HeadScanner {
    private(set) var scanned: Int

    package init(scanned: Int = 0) { self.scanned = scanned }

    /// The length of the lines up to and with the first empty one. The scanner is then ready for the next head.
    package mutating func length(in bytes: ByteView) -> Int? {
        guard let end = Self.endOfEmptyLine(in: bytes, from: scanned) else {
            scanned = bytes.count
            return nil
        }
        scanned = 0
        return end + 1
    }

    /// The first line feed that follows another, or the start, with at most a carriage return between them.
    private static func endOfEmptyLine(in bytes: ByteView, from offset: Int) -> Int? {
        let lineFeeds = SIMD16<UInt8>(repeating: .lineFeed)
        let carriageReturns = SIMD16<UInt8>(repeating: .carriageReturn)
        var place = offset
        while place < bytes.count {
            if let lanes = bytes.sixteen(at: place), let last = bytes.sixteen(at: place &- 1),
                let earlier = bytes.sixteen(at: place &- 2)
            {
                let follows = (last .== lineFeeds) .| ((last .== carriageReturns) .& (earlier .== lineFeeds))
                if let lane = ((lanes .== lineFeeds) .& follows).firstLane { return place &+ lane }
                place &+= 16
                continue
            }
            if bytes[place] == .lineFeed {
                let lineStart = bytes[place &- 1] == .carriageReturn ? place &- 1 : place
                if lineStart == 0 || bytes[lineStart &- 1] == .lineFeed { return place }
            }
            place &+= 1
        }
        return nil
    }
}
