import Model

/// What the list shows of an exchange, small enough to keep a million in memory.
package struct Row: Sendable {
    package var id: Int
    package var started: Timestamp
}
