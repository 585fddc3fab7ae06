// The pages of the practice site that want a cookie, a password or a token. These secrets protect nothing.

import Model

extension PracticeSite {
    static var basicChallenge: String { #"Basic realm="practice""# }
    private static var form: String { "user=student&password=practice" }
    private static var formType: String { "application/x-www-form-urlencoded" }
    private static var session: String { "k7f3a9" }
    private static var accessToken: String { "t0k3n-42" }

    var login: PracticeResponse {
        let advice = "POST the form \(Self.form) to /login,\nwith Content-Type: \(Self.formType)."
        guard method == "POST" else { return PracticeResponse(200, text: advice) }
        // A body of no stated type may be examined (RFC 9110, 8.3).
        guard request.head.mediaType ?? Self.formType == Self.formType else {
            return PracticeResponse(415, text: "That is not a form.\n\(advice)").adding("Accept", Self.formType)
        }
        guard formValue("user") == "student", formValue("password") == "practice" else {
            let size = Quantity.count(request.body.count, "byte")
            return PracticeResponse(403, text: "The body of \(size) has no right user and password.\n\(advice)")
        }
        return PracticeResponse(303, text: "You are logged in. Take the cookie to /account.")
            .adding("Location", "/account").adding("Set-Cookie", "session=\(Self.session); HttpOnly")
    }

    var account: PracticeResponse {
        let hasSession = (request["cookie"] ?? "").withView { cookies in
            let pairs = HeaderParameters(cookie: cookies)
            return pairs.contains { cookies[$0.name].equals("session") && pairs.text(of: $0) == Self.session }
        }
        guard hasSession else {
            return PracticeResponse(403, text: "Log in at /login, and send its cookie back in a Cookie header.")
        }
        return PracticeResponse(200, text: "This is the account of student.").adding("Cache-Control", "no-store")
    }

    var logout: PracticeResponse {
        PracticeResponse(200, text: "You are logged out.").adding("Set-Cookie", "session=; Max-Age=0; HttpOnly")
    }

    var basic: PracticeResponse { basicRefusal ?? PracticeResponse(200, text: "Welcome, student.") }

    var token: PracticeResponse {
        let json = #"{"access_token":"\#(Self.accessToken)","token_type":"Bearer"}"#
        return basicRefusal ?? PracticeResponse(200, json: json).adding("Cache-Control", "no-store")
    }

    /// RFC 6750, 3: only a token that was sent can be called invalid.
    var bearer: PracticeResponse {
        let token = credentials(of: "bearer")
        if token == Self.accessToken { return PracticeResponse(200, text: "The token is good. Welcome, student.") }
        let error = token == nil ? "" : #", error="invalid_token""#
        return PracticeResponse(401, text: "Get a token from /token, and send Authorization: Bearer TOKEN.")
            .adding("WWW-Authenticate", #"Bearer realm="practice""# + error)
    }

    private var basicRefusal: PracticeResponse? {
        let pair = credentials(of: "basic").flatMap { Data(base64Encoded: $0) }
        if pair?.elementsEqual("student:practice".utf8) == true { return nil }
        return PracticeResponse(401, text: "Send Authorization: Basic, then student:practice in Base64.")
            .adding("WWW-Authenticate", Self.basicChallenge)
    }

    /// What follows that scheme in Authorization (RFC 9110, 11.4).
    private func credentials(of scheme: String) -> String? {
        let words = request["authorization"]?.split(separator: " ") ?? []
        return words.count == 2 && words[0].lowercased() == scheme ? String(words[1]) : nil
    }

    private func formValue(_ name: String) -> String? {
        request.body.withView { form in
            let field = FormFields(form).first { form[$0.name].formDecoded.elementsEqual(name.utf8) }
            return field?.value.map { form[$0].formDecoded.withView(\.fieldText) }
        }
    }
}

extension PracticeResponse {
    init(_ status: Int, json: String) { self.init(status, type: "application/json", body: Array((json + "\n").utf8)) }
}
