/// Input or a resource that cannot be used. The message is one line: what, why, and what to do.
package struct Failure: Error, CustomStringConvertible, Equatable {
    package let description: String

    package init(_ description: String) { self.description = description }

    /// `subject: strerror(errno)`.
    package static func system(_ subject: String, code: Int32 = errno) -> Failure {
        Failure("\(subject): \(String(cString: strerror(code)))")
    }
}
