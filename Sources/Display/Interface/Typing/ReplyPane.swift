import Engine
import HTTP
import Model
import Screen
import Views

/// The request editor's other half: what has come of the latest send, and of its connection.
final class ReplyPane {
    /// The sender's number for the send.
    let number: Int
    let pane = Pane(LinesDocument([]))
    private(set) var reply = Reply()
    private let sheet: RawSheet

    init(number: Int, answering request: TypedRequest) {
        self.number = number
        sheet = RawSheet(from: .server, answering: request.heads)
    }

    func update(_ fresh: Reply) {
        reply = fresh
        sheet.catchUp(with: reply.bytes, of: reply.count, isLast: !reply.isAwaited)
        // The rule stands for the first heading.
        pane.document = LinesDocument(Array(sheet.lines.dropFirst()))
    }

    func draw(in area: Rect, on grid: inout Grid) {
        var rest = area
        grid.drawRule(Line("Response: ", .heading).adding(state + " ", .dim), in: rest.takeTop(1))
        _ = rest.takeLeft(1)
        for row in problem?.wrapped(to: rest.width) ?? [] { grid.draw(row, in: rest.takeTop(1)) }
        pane.draw(in: rest, on: &grid, showsCursor: false)
    }

    private var state: String {
        if let ending = reply.ending { return ending + "; the next send opens a new one" }
        return switch reply.stage {
        case .connecting: "connecting"
        case .waiting: reply.count == 0 ? "waiting" : "\(Quantity.size(reply.count)) so far"
        case .unsent: "nothing was sent"
        case .answered, .unanswered: "the connection stays open, after \(Quantity.count(reply.turn, "send"))"
        }
    }

    private var problem: Line? {
        switch reply.stage {
        case .unanswered(let reason), .unsent(let reason): Line(reason, .bad).hanging(2)
        case .connecting, .waiting, .answered: nil
        }
    }
}
