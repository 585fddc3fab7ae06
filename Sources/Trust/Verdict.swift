/// One check in a client's decision.
package struct Step: Equatable, Sendable {
    package enum Result: String, Sendable {
        case pass, fail, skip
    }

    package var name: String
    package var result: Result
    package var detail: String
}
