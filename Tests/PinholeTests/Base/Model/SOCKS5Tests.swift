import Model
import Testing

@Suite struct SOCKS5Tests {
    @Test(arguments: [("a.test", "a.test:80"), ("::1", "[::1]:80"), ("[::1]", "[::1]:80")])
    func aNameMayBeAnAddress(name: String, address: String) {
        var request: [UInt8] = [5, 1, 0, 3, UInt8(name.utf8.count)]
        request.append(contentsOf: name.utf8)
        request.append(contentsOf: [0, 80])
        let message = request.withView { SOCKS5Message($0) }
        #expect(message?.address == address)
    }
}
