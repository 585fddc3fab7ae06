// Times filters and orders over made-up rows, from the request until the list has the whole result.
// Usage: swift run -c release filter-benchmark [ROWS]

import Filter
import Model
import Store

let rowCount = CommandLine.arguments.dropFirst().first.flatMap { Int($0) } ?? 200_000
let store = Store(spool: Spool())
let connection = Connection(id: 1, client: nil, server: nil, opened: Timestamp(seconds: 0))
for id in stride(from: 1, through: rowCount, by: 1) {
    var exchange = Exchange(id: id, started: Timestamp(nanoseconds: id * 1_000_000))
    var head = Head(version: .http11)
    head.method = head.fields.store(ByteView(id.isMultiple(of: 5) ? "POST" : "GET"))
    head.authority = "api\(id % 20).example.test".withView { head.fields.store($0) }
    head.target = "/v2/\(["users", "orders", "products"][id % 3])/\(id)?page=\(id % 7)".withView {
        head.fields.store($0)
    }
    exchange.request = Message(head: head, started: exchange.started)
    head = Head(version: .http11)
    head.fields = Fields([("Content-Type", "application/json"), ("ETag", "\(id)")])
    head.status = id.isMultiple(of: 50) ? 404 : 200
    exchange.response = Message(head: head, started: exchange.started)
    exchange.response?.body = Blob(Array(#"{"id":\#(id),"name":"item \#(id)"}"#.utf8))
    exchange.response?.wireSize = id * 7919 % 100_000
    exchange.isOpen = false
    store.record(exchange, on: connection)
}

let listing = Listing(store)
listing.refresh()
let filters = ["orders", "~u users/\\d+7\\?", "~c 404", "~c 2xx", "~d api5 ~m POST", "~hs 'etag: 77'", "~b 'item 77'"]
for (text, order) in filters.map({ ($0, Order()) }) + [("", Order(.size)), ("", Order(.path))] {
    let times = try (0..<5).map { _ in
        try ContinuousClock().measure {
            listing.arrange(filter: try Filter(text), order: order)
            listing.wait(atMost: .seconds(600))
            listing.refresh()
        }
    }
    let median = Quantity.duration(nanoseconds: Int(times.sorted()[2] / .nanoseconds(1)))
    print("\(median)\t\(listing.count) of \(rowCount) rows\t\(text.isEmpty ? "order by \(order.column)" : text)")
}
