import Filter
import Interface
import Platform
import Screen
import Store
import Terminal
import Trust

/// Shows `store`, which another thread may be filling, until the user quits or the terminal goes away.
/// It sleeps while nothing changes, and redraws for a busy store at most twenty times a second.
func inspect(
    _ store: Store, title: String, trust: ChainJudge, theme: String?, isLive: Bool, isMasking: Bool, filter: Filter?,
    saver: any RowSaver, resender: any Resender,
    proxy: ProxyLink?, command: Supervisor?
)
    throws(Failure)
{
    let themes = ThemeLibrary.user
    let theme = try themes.load(theme ?? "dark")
    let inspector = Inspector(store: store, title: title, judge: trust, themes: themes, theme: theme)
    inspector.list.isFollowing = isLive
    inspector.adopt(filter)
    inspector.saver = saver
    inspector.resending = Resending(resender)
    inspector.isMasking = isMasking
    defer { inspector.finishExports() }
    inspector.proxy = proxy
    inspector.output = command.map(CommandOutput.init)
    // Before the terminal is taken, so that a fatal signal restores it first and then reaches the supervisor.
    try command?.start(notifying: store.wakeup)
    let terminal = try Terminal()
    defer { terminal.suspend() }
    inspector.console = terminal
    while command?.signal == nil, let inputs = terminal.frame(of: inspector, drawnBy: { inspector.draw(on: &$0) }) {
        for input in inputs where !inspector.hasQuit { inspector.handle(input) }
    }
}

extension Terminal: Console {
    /// Draws once and waits for input or news. Nil once the user has quit or the terminal has gone away.
    func frame(of inspector: Inspector, drawnBy render: (inout Grid) -> Void) -> [Input]? {
        guard !inspector.hasQuit else { return nil }
        inspector.refresh()
        var grid = blankGrid()
        render(&grid)
        draw(grid, theme: inspector.theme)
        defer { inspector.store.wakeup.clear() }
        return wait(orFor: [inspector.store.wakeup.descriptor], noSoonerThan: inspector.framePause)
    }
}
