// The page of the practice site that one other origin may call: the CORS protocol of the Fetch standard.

import Model

extension PracticeSite {
    private static var friend: String { "https://shop.test" }

    var orders: PracticeResponse {
        switch method {
        case "POST": sharing(PracticeResponse(201, json: #"{"id":2,"state":"created"}"#))
        case "PUT": sharing(PracticeResponse(200, json: #"{"state":"replaced"}"#))
        case "DELETE": sharing(PracticeResponse(204))
        default: sharing(PracticeResponse(200, json: #"[{"id":1,"item":"tea"}]"#))
        }
    }

    /// Another origin gets the same answer without the leave to read it, since it is the browser that refuses.
    func sharing(_ response: PracticeResponse) -> PracticeResponse {
        let varying = response.adding("Vary", "Origin")
        guard request["origin"] == Self.friend else { return varying }
        let shared = varying.adding("Access-Control-Allow-Origin", Self.friend)
        guard method == "OPTIONS", request["access-control-request-method"] != nil else { return shared }
        return shared.adding("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
            .adding("Access-Control-Allow-Headers", "Content-Type, Authorization")
            .adding("Access-Control-Max-Age", "600")
    }
}
