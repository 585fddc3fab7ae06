import Formats
import Model

extension Matcher {
    /// In the JSON of any one protobuf message that `side` sent, where its type is known.
    package func finds(_ pattern: Pattern, inProtobufOf exchange: Exchange, from side: Side) -> Bool {
        guard !ProtoCatalog.shared.isEmpty else { return false }
        guard let type = exchange.protoType(of: side), let body = TypedBody(exchange[side], type: type) else {
            return false
        }
        for case .success(let json) in body.messages(keepsUnknown: false) {
            if json.withView({ find(pattern, in: $0) != nil }) { return true }
            if failure != nil || isCancelled() { break }
        }
        return false
    }
}
