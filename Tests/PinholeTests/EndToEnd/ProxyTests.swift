import Testing

/// The real binary between real clients and servers. The scenarios are in Tests/Proxy, in Python, whose standard library
/// can half-close, stall and speak TLS on either side.
@Suite struct ProxyTests {
    @Test(arguments: ["delivery", "names", "clients", "relaying", "upstreams", "guards", "changing", "recording"])
    func scenario(_ name: String) throws { try play(name, with: "python3") }

    @Test func typedRequestsArriveAsTyped() throws { try play("sending", with: "python3") }

    @Test func aKilledRunLeavesFilesThatOpen() throws { try play("killing", with: "python3") }

    @Test func costlyFilesAreRefused() throws { try play("costly_files", with: "python3") }

    @Test func oldAndUnusualPeersGetThrough() throws { try play("peers", with: "python3") }

    @Test(arguments: ["rule_files", "hooks", "offline"])
    func rulesMeetTheOutside(_ name: String) throws { try play(name, with: "/usr/bin/python3") }

    @Test(arguments: ["runtimes", "observing"])
    func runPreparesItsCommand(_ name: String) throws { try play(name, with: "/usr/bin/python3") }

    /// The system's own Python is the one that has its packages' modules.
    @Test func streamsPassUnderRules() throws { try play("streaming", with: "/usr/bin/python3") }

    @Test func failedCallsAreFoundAndGuardScripts() throws { try play("calls", with: "/usr/bin/python3") }

    @Test(arguments: ["transparent_sockets", "transparent_programs"])
    func connectionsAreSteered(_ name: String) throws { try play(name, with: "/usr/bin/python3") }

    @Test func protobufReadsAsItsOwnLibraryDoes() throws { try play("schemas", with: "/usr/bin/python3") }

    @Test func realClientsAreAudited() throws { try play("auditing", with: "/usr/bin/python3") }

    @Test func refusalsOfRealClientsAreDiagnosed() throws { try play("diagnosing", with: "/usr/bin/python3") }

    private func play(_ name: String, with python: String) throws {
        let namespace = try Namespace()
        let outcome = try namespace.shell("unshare -m \(python) -B '\(Paths.root)/Tests/Proxy/\(name).py'")
        #expect(outcome.status == 0 && outcome.errors.contains("\nOK\n"), "\(outcome.errors)")
        withExtendedLifetime(namespace) {}
    }
}
