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
        var place = offset
        while place < bytes.count {
            if place >= 2, bytes.count >= 32 {
                let start = min(place &- 2, bytes.count &- 32)
                let lineFeeds = bytes.places(of: .lineFeed, at: start)
                let carriageReturns = bytes.places(of: .carriageReturn, at: start)
                let afterLine = (lineFeeds &<< 1) | ((carriageReturns &<< 1) & (lineFeeds &<< 2))
                let found = (lineFeeds & afterLine) &>> (place &- start)
                if found != 0 { return place &+ found.trailingZeroBitCount }
                place = start &+ 32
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
