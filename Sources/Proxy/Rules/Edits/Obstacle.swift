import Filter
import Model

/// Why a rule cannot do its work on one message. It becomes a problem on the row.
struct Obstacle: Error, Equatable {
    var code: Problem.Code
    var reason: String

    init(_ code: Problem.Code, _ reason: String) {
        self.code = code
        self.reason = reason
    }

    static func stream(from sender: Side) -> Obstacle {
        Obstacle(.limit, "the \(sender.message)'s body is a stream, which passes as it flows")
    }

    static func tooLarge(from sender: Side) -> Obstacle {
        Obstacle(
            .limit,
            "the \(sender.message)'s body is larger than the \(Treatment.bodyLimit >> 20) MiB that rules hold")
    }

    static func noRoom(from sender: Side) -> Obstacle {
        Obstacle(.limit, "too many bodies were being held to hold the \(sender.message)'s too")
    }

    func problem(_ consequence: String) -> Problem { Problem(code, "\(consequence): \(reason)") }
}

extension Replacement {
    func applied(to subject: [UInt8], using matcher: Matcher, limit: Int = Treatment.bodyLimit) throws(Obstacle)
        -> [UInt8]
    {
        do {
            return try subject.withView { (bytes) throws(Failure) in
                try applied(to: bytes, using: matcher, limit: limit)
            }
        } catch {
            throw Obstacle(.limit, error.description)
        }
    }
}
