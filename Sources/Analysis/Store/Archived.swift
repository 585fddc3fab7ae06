// The fields of the model that the spool keeps. A new property needs one line here, unless Packing.swift has it.

import Model

extension Exchange: Archived {
    static var blank: Self { Exchange(id: 0, started: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        if archive.isReading {
            unpack(from: &archive.unread, skippingBodies: archive.skipsBodies)
        } else {
            pack(into: &archive.buffer)
        }
        guard archive.has(!isPlain) else { return }
        request?.transferUnpacked(&archive)
        response?.transferUnpacked(&archive)
        archive.field(&problems)
        guard archive.has(hasExtras) else { return }
        archive.field(&interim)
        archive.field(&messages)
        archive.field(&payloads)
        archive.field(&changes)
        if callKind != nil { archive.field(&call) }
        if archive.isReading, isChanged { shareBodiesUpstream() }
    }
}

extension Changes: Archived {
    static var blank: Self { Changes() }

    /// A finished exchange has no `pause`.
    mutating func transfer(_ archive: inout Archive) {
        archive.field(&rules)
        for side in Side.allCases {
            archive.field(&sharesBody[side])
            // The exchange has written a shared body already, and shares it again when it is read.
            var message = upstream[side]
            if sharesBody[side] { message = message.map { Message(head: $0.head, started: $0.started) } }
            archive.field(&message)
            if archive.isReading { upstream[side] = message }
        }
        archive.field(&upstreamMessages)
        archive.field(&payloads)
        archive.field(&isMocked)
    }
}

extension UpstreamMessage: Archived {
    static var blank: Self { Self(number: 0, message: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&number)
        archive.field(&message)
    }
}

extension Message: Archived {
    static var blank: Self { Message(head: .blank, started: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        if archive.isReading {
            unpack(from: &archive.unread, skippingBody: archive.skipsBodies)
        } else {
            pack(into: &archive.buffer)
        }
        transferUnpacked(&archive)
    }

    fileprivate mutating func transferUnpacked(_ archive: inout Archive) {
        guard archive.has(!isPlain) else { return }
        var body = body
        archive.field(&body)
        if archive.isReading, !archive.skipsBodies { self.body = body }
        archive.field(&trailers)
        archive.field(&dictionary)
        archive.field(&arrivals)
        archive.field(&holes)
    }
}

extension StreamMessage: Archived {
    static var blank: Self { Self(sender: .blank, kind: .text, time: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&sender)
        archive.field(&kind)
        archive.field(&time)
        archive.field(&size)
        archive.field(&offset)
        archive.field(&isComplete)
        archive.field(&holes)
    }
}

extension Hole: Archived {
    static var blank: Self { Self(offset: 0, count: nil) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&offset)
        archive.field(&count)
    }
}

extension StreamMessage.Kind: Archived {
    static var blank: Self { .text }
}

extension Arrival: Archived {
    static var blank: Self { Self(size: 0, time: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&size)
        archive.field(&time)
    }
}

extension Head: Archived {
    static var blank: Self { Head(version: .http11) }

    mutating func transfer(_ archive: inout Archive) {
        if archive.isReading { unpack(from: &archive.unread) } else { pack(into: &archive.buffer) }
    }
}

extension Fields: Archived {
    static var blank: Self { Fields() }

    mutating func transfer(_ archive: inout Archive) {
        archive.bytes(&bytes)
        archive.bytes(&entries)
    }
}

extension Problem: Archived {
    static var blank: Self { Problem(.blank, "") }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&code)
        archive.field(&detail)
    }
}

extension Connection: Archived {
    static var blank: Self { Connection(id: 0, client: nil, server: nil, opened: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&id)
        archive.field(&revision)
        archive.field(&client)
        archive.field(&server)
        archive.field(&opened)
        archive.field(&established)
        archive.field(&closure)
        archive.field(&tunnelTarget)
        archive.field(&tunnelRow)
        archive.field(&tls)
        archive.field(&upstream)
        archive.field(&isQUIC)
        archive.field(&process)
    }
}

extension ClientProcess: Archived {
    static var blank: Self { Self(pid: 0, name: "") }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&pid)
        archive.field(&name)
        archive.field(&effective)
    }
}

extension ClientProcess.Effective: Archived {
    static var blank: Self { Self(pid: 0, name: "") }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&pid)
        archive.field(&name)
    }
}

extension Upstream: Archived {
    static var blank: Self { Self(host: "") }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&host)
        archive.field(&address)
        archive.share(&chain)
        archive.field(&version)
        archive.field(&cipher)
        archive.field(&isPassedThrough)
        archive.field(&awaitsKeys)
        archive.field(&isObserved)
        archive.field(&isAuthorityGiven)
        archive.field(&weaknesses)
        archive.field(&clientCertificate)
        archive.field(&hostField)
        archive.field(&auditTrial)
    }
}

extension Connection.Closure: Archived {
    static var blank: Self { Self(side: .blank, isReset: false, time: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&side)
        archive.field(&isReset)
        archive.field(&time)
    }
}

extension Endpoint: Archived {
    static var blank: Self { Endpoint(IPAddress(high: 0, low: 0), port: 0) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&address.high)
        archive.field(&address.low)
        archive.field(&port)
    }
}

extension TLSSession: Archived {
    static var blank: Self { TLSSession(started: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&version)
        archive.field(&cipher)
        archive.field(&sni)
        archive.field(&ech)
        archive.field(&alpn)
        archive.field(&offeredALPN)
        archive.field(&habits.fingerprint)
        archive.field(&habits.family)
        archive.field(&conduct.hasClientData)
        archive.field(&conduct.sealedAlert)
        archive.field(&conduct.sealedFinish)
        archive.field(&conduct.sealedCredentials)
        archive.field(&isResumed)
        archive.bytes(&clientRandom)
        archive.share(&chains.client)
        archive.share(&chains.server)
        archive.share(&presentedChain)
        archive.field(&certificateRequest)
        archive.field(&alert)
        archive.field(&keyProblem)
        archive.field(&keySource)
        archive.field(&started)
        archive.field(&finished)
        archive.field(&trace)
    }
}

extension ClientHabits.Family: Archived {
    static var blank: Self { .other }
}

extension TLSConduct.Credentials: Archived {
    static var blank: Self { .unseen }
}

extension EncryptedHello: Archived {
    static var blank: Self { Self(.blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&status)
        archive.field(&innerName)
        archive.field(&nameSource)
        archive.bytes(&innerRandom)
    }
}

extension EncryptedHello.Status: Archived {
    static var blank: Self { .offered }
}

extension EncryptedHello.NameSource: Archived {
    static var blank: Self { .hello }
}

extension HandshakeTrace: Archived {
    static var blank: Self { Self() }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&steps)
        archive.field(&isCut)
        var labels = Array(secrets.keys)
        var values = Array(secrets.values)
        archive.field(&labels)
        archive.field(&values)
        if archive.isReading { secrets = Dictionary(zip(labels, values)) { $1 } }
        archive.bytes(&premaster)
        archive.field(&labelPrefix)
    }
}

extension HandshakeStep: Archived {
    static var blank: Self { Self(.blank, from: .blank, at: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&kind)
        archive.field(&sender)
        archive.field(&time)
        archive.field(&protection)
        archive.field(&size)
        archive.bytes(&own)
        archive.share(&shared)
        archive.field(&offsets)
    }
}

extension HandshakeStep.Kind: Archived {
    static var blank: Self { .message }
}

extension HandshakeStep.Protection: Archived {
    static var blank: Self { .clear }
}

extension TLSAlert: Archived {
    static var blank: Self { TLSAlert(sender: .blank, code: 0, time: .blank) }

    mutating func transfer(_ archive: inout Archive) {
        archive.field(&sender)
        archive.field(&code)
        archive.field(&time)
    }
}

extension Timestamp: Archived {
    static var blank: Self { Timestamp(nanoseconds: 0) }

    @inline(__always) mutating func transfer(_ archive: inout Archive) { archive.raw(&nanoseconds) }
}

extension Blob: Archived {
    static var blank: Self { Blob() }

    /// What is in the spool already stays where it is.
    mutating func transfer(_ archive: inout Archive) {
        if let spool, spool !== archive.spool { move(to: archive.spool) }
        var extents = extents
        var tail = tail
        var isCut = isCut
        archive.field(&extents)
        if archive.skipsBodies { _ = archive.unread.takeCounted() } else { archive.bytes(&tail) }
        archive.field(&isCut)
        if archive.isReading {
            self = Blob(
                spool: extents.isEmpty && !isCut ? nil : archive.spool, extents: extents, tail: tail, isCut: isCut)
        }
    }

    private mutating func move(to spool: Spool) {
        var copy = Blob()
        forEachPiece {
            copy.append($0, spillingTo: spool)
            return !copy.isCut
        }
        self = Blob(spool: spool, extents: copy.extents, tail: copy.tail, isCut: isCut || copy.isCut)
    }
}

extension Side: Archived {
    static var blank: Self { .client }
}

extension Problem.Code: Archived {
    static var blank: Self { .gap }
}
