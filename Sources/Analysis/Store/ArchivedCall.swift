import Model

extension CallOutcome: Archived {
    static var blank: Self { CallOutcome(.ok) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&status)
        archive.field(&number)
        archive.field(&message)
        archive.field(&details)
    }
}

extension CallStatus: Archived {
    static var blank: Self { .ok }
}
