import Platform
import Testing

@Suite struct TimestampTests {
    @Test func aSeriesOfTimesIsWrittenAsEachOneIs() {
        var writer = TimeWriter()
        let start = 1_798_761_599_000_000_000
        for nanoseconds in [-5, 0, start, start + 1000, start + 999_999_999, start + 1_000_000_000, start, .max] {
            var text = ByteBuffer()
            writer.append(Timestamp(nanoseconds: nanoseconds), to: &text)
            let written = text.view.string
            #expect(written == Timestamp(nanoseconds: nanoseconds).rfc3339)
        }
    }
}
