import Relay
import Testing

@Suite struct PassthroughTests {
    @Test func aHostIsCoveredInAnyCaseAndWithItsRootDot() {
        let passthrough = Passthrough(globs: ["*.Bank.test"])
        passthrough.add(host: "pinned.test.")
        #expect(["api.bank.test.", "API.bank.test", "Pinned.test"].allSatisfy(passthrough.covers))
        #expect(!passthrough.covers("bank.test."))
    }
}
