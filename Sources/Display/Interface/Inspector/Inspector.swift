import Audit
import Engine
import Filter
import HTTP
import Model
import Screen
import Store
import Trust
import Views

/// Routes input to the features, and has the frame laid out and drawn. It does no I/O on the terminal.
///
/// Each feature keeps its own state. It sees the rows through the `Browser` and speaks through the `Presenter`.
package final class Inspector {
    /// The rows to inspect, and what can be asked of whatever they come from.
    package struct Source {
        package typealias ChainFetch = @Sendable (Origin) -> Result<[[UInt8]], Failure>

        package let store: Store
        package let title: String
        package let judge: ChainJudge
        package var saver: (any RowSaver)?
        package var resender: (any Resender)?
        package var typedSender: TypedSender?
        package var fetchChain: ChainFetch?
        package var proxy: ProxyLink?
        package var command: (any RunningCommand)?
        package var auditor: Auditor?
        package var filterHistory: FilterHistory?
        /// Shared by the inspectors of one source, of which a lesson makes many.
        let resendHistory = ResendHistory()

        package init(store: Store, title: String, judge: ChainJudge) {
            self.store = store
            self.title = title
            self.judge = judge
        }

        /// One that saves and sends through `inspection`.
        package init(_ inspection: Inspection, title: String, judge: ChainJudge) {
            self.init(store: inspection.store, title: title, judge: judge)
            saver = inspection.saver
            resender = inspection.resender
            typedSender = inspection.typedSender
        }
    }

    package let browser: Browser
    package let presenter: Presenter
    let layout: Layout
    private let source: Source
    private let themes: ThemeChoice
    private let masking: Masking
    private let navigation: Navigation
    private let arranging: Arranging
    private let tidying: Tidying
    private let searching: Searching
    private let json: JSONReading
    private let comparing: Comparing
    private let files: FileWriter
    private let copying: Copying
    private let exporting: Exporting
    private let resending: Resending
    let typing: Typing
    private let saving: Saving
    private let noting: Noting
    private let proxy: ProxyControl
    private let rules: RuleControl
    private let breakpoints: Breakpoints
    private let pausing: Pausing
    private let mocking: Mocking
    private let output: OutputPage

    package init(_ source: Source, themes: ThemeLibrary, theme: Theme, keys: Keymap = Keymap()) {
        let masking = Masking(source.store, desk: source.proxy?.desk)
        self.source = source
        self.masking = masking
        self.themes = ThemeChoice(themes, current: theme)
        output = OutputPage(command: source.command, hookErrors: source.proxy?.news.hookErrors, masking: masking)
        presenter = Presenter(keys: keys, masking: masking, wakeup: source.store.wakeup)
        browser = Browser(store: source.store, judge: source.judge, masking: masking, keys: keys)
        navigation = Navigation(browser, presenter)
        arranging = Arranging(browser.list, presenter, savedHistory: source.filterHistory)
        tidying = Tidying(browser, presenter, saver: source.saver)
        searching = Searching(browser, presenter)
        json = JSONReading(browser, presenter)
        comparing = Comparing(browser, presenter)
        files = FileWriter(presenter, saver: source.saver)
        copying = Copying(browser, presenter, files: files)
        exporting = Exporting(browser, presenter, files: files)
        resending = Resending(
            browser, presenter, resender: source.resender, typedSender: source.typedSender,
            history: source.resendHistory)
        typing = Typing(browser, presenter, sender: source.typedSender)
        rules = RuleControl(browser, presenter, link: source.proxy, saver: source.saver)
        breakpoints = Breakpoints(browser, presenter, rules: rules.rules)
        pausing = Pausing(browser, presenter, desk: source.proxy?.desk, resendHistory: source.resendHistory)
        mocking = Mocking(browser, presenter, rules: rules.rules, desk: source.proxy?.desk)
        saving = Saving(browser, presenter, saver: source.saver, desk: source.proxy?.desk, rules: rules.rules)
        noting = Noting(browser, presenter, saver: source.saver)
        proxy = ProxyControl(browser, presenter, link: source.proxy)
        layout = Layout(browser, searching: searching, json: json, keys: keys)
        browser.list.isFollowing = source.store.status.isLive
        if source.auditor != nil { showAudit() }
        refresh()
    }

    // MARK: For the event loop

    package var theme: Theme { themes.current }
    package var hasQuit: Bool { saving.hasQuit }

    package var isMasking: Bool {
        get { masking.isOn }
        set {
            masking.isOn = newValue
            browser.reopenSelection()
        }
    }

    /// Some work that changes the screen is under way.
    package var isBusy: Bool {
        presenter.isBusy || browser.isBusy || typing.isBusy || json.isQuerying || masking.isBusy || rules.isBusy
    }

    /// The milliseconds for which only a key should cause another frame.
    package var framePause: Int32 {
        if presenter.isSlicing || json.isQuerying || browser.status.rows == 0 { return 0 }
        return isBusy ? 15 : 50
    }

    /// Applies `filter` as if it had been typed.
    package func adopt(_ filter: Filter?) { arranging.adopt(filter) }

    /// Opens the request editor on `text`, whose head's lines are made to end in CR LF. Nothing is sent yet.
    package func typeRequest(to origin: Origin, text: String) {
        typing.open(to: origin, bytes: TypedRequest(text: Array(text.utf8)).bytes)
    }

    /// Breaks off the exchanges that still wait for the user.
    package func dropPausedMessages() { pausing.dropAll() }

    /// Waits for the files that are still being written, and removes the temporary ones.
    package func finishExports() {
        files.finish()
        rules.finish()
    }

    /// Takes in what has changed in the store and in the background.
    package func refresh() {
        rules.refresh()
        pausing.refresh()
        typing.refresh()
        browser.refreshList()
        saving.refresh()
        resending.refresh()
        files.refresh()
        tidying.refresh(
            areRowsInUse: files.isBusy || presenter.isBusy || typing.isBusy || source.resender?.isBusy == true)
        presenter.refresh()
        arranging.refresh()
        // Work on a growing body would start again at every frame.
        if !presenter.isSlicing { browser.refreshDetail() }
        browser.openSelection()
        json.refresh()
    }

    // MARK: Input

    package func handle(_ input: Input) {
        let keys = presenter.keys
        if let action = keys.action(for: input, in: TerminalAction.self) { return perform(action) }
        presenter.clearMessage()
        saving.stayAfterSave()
        browser.list.hold()
        defer { browser.openSelection() }
        // No overlay may keep the user from leaving.
        if keys.means(input, MainAction.interrupt) { return perform(.interrupt) }
        if presenter.offer(input) { return }
        if let action = keys.action(for: input, in: MainAction.self) {
            perform(action)
        } else if let motion = keys.action(for: input, in: Motion.self) {
            navigation.apply(motion)
        } else {
            layout.handleMouse(input)
        }
    }

    private func perform(_ action: TerminalAction) {
        switch action {
        case .suspend: presenter.console?.stopJob()
        case .repaint: presenter.console?.repaint()
        }
    }

    private func perform(_ action: MainAction) {
        switch action {
        case .nextRow: browser.list.move(by: 1)
        case .previousRow: browser.list.move(by: -1)
        case .nextFailure: navigation.showFailure(step: 1)
        case .previousFailure: navigation.showFailure(step: -1)
        case .open: navigation.open()
        case .nextPane: navigation.cycleFocus(by: 1, through: layout.visibleTabs)
        case .previousPane: navigation.cycleFocus(by: -1, through: layout.visibleTabs)
        case .requestTab: navigation.show(.request)
        case .responseTab: navigation.show(.response)
        case .tlsTab: navigation.show(.tls)
        case .wireTab: navigation.show(.wire)
        case .timingTab: navigation.show(.timing)
        case .handshakeTab: navigation.show(.handshake)
        case .zoom: browser.isZoomed.toggle()
        case .back where navigation.canGoBack, .quit where navigation.canGoBack: navigation.goBack()
        case .back where searching.isActive: searching.end()
        case .back: arranging.endFilter()
        case .quit: saving.askToQuit()
        case .interrupt: interrupt()
        case .filter: arranging.askForFilter()
        case .search: searching.ask()
        case .nextMatch: searching.search(step: 1)
        case .previousMatch: searching.search(step: -1)
        case .order: arranging.askForOrder()
        case .mark: noting.toggleMark()
        case .note: noting.askForNote()
        case .summary: SummaryPage.show(of: browser.list.listing, width: layout.bounds.width, in: presenter)
        case .remove: tidying.remove()
        case .clear: tidying.clear()
        case .ignoreHost: tidying.ignoreHost()
        case .undo: tidying.undo()
        case .fold: json.fold()
        case .unfold: json.unfold()
        case .query: presenter.expectingPrompt(json.askForQuery)
        case .compare: comparing.compare(width: layout.bounds.width)
        case .explain: ExplanationCard.show(over: browser, in: presenter)
        case .copy: copying.offer()
        case .export: presenter.expectingPrompt(exporting.offer)
        case .mask:
            isMasking.toggle()
            presenter.say(isMasking ? "secrets are masked" : "secrets are shown")
        case .resend: resending.resend()
        case .edit where pausing.selectedPause != nil: pausing.edit()
        case .edit: resending.edit()
        case .typeRequest: typing.openSelectedRow()
        case .workbench: Workbench.show(over: browser, in: presenter)
        case .fetchChain: ChainFetching(browser, presenter, fetch: source.fetchChain).fetchSelectedChain()
        case .passThrough: proxy.passSelectedHostThrough()
        case .save: presenter.expectingPrompt(saving.saveListedRows)
        case .rules: rules.showPage()
        case .mock: mocking.mockSelectedRow()
        case .pauseRequests: presenter.expectingPrompt { breakpoints.ask(for: .client) }
        case .pauseResponses: presenter.expectingPrompt { breakpoints.ask(for: .server) }
        case .nextPaused: pausing.showNext()
        case .letGo: pausing.letGo()
        case .letAllGo: pausing.letAllGo()
        case .drop: pausing.drop()
        case .bodyView: browser.bodyMode = BodyMode.allCases.element(after: browser.bodyMode) ?? .pretty
        case .follow: browser.list.isFollowing.toggle()
        case .nextTheme: presenter.say(outcome: themes.next())
        case .output: output.show(in: presenter)
        case .audit: showAudit()
        case .runAction: ActionPrompt(presenter: presenter).ask { [unowned self] in perform(named: $0) }
        case .help: presenter.present(Help(keys: presenter.keys).page(notices: browser.status.notices))
        }
    }

    private func perform(named action: any Action) {
        if let main = action as? MainAction { return perform(main) }
        if let terminal = action as? TerminalAction { return perform(terminal) }
        if let motion = action as? Motion { return navigation.apply(motion) }
        guard let menu = ActionPrompt.menu(of: action) else { return }
        perform(menu)
        (presenter.overlays.last as? any Menu)?.choose(action.rawValue, in: presenter)
    }

    private func showAudit() {
        guard let auditor = source.auditor, let link = source.proxy else {
            return presenter.say("no audit is being made; see pinhole audit --help", .bad)
        }
        presenter.present(AuditPage(auditor, link: link))
    }

    private func interrupt() {
        guard output.command?.interrupt() == true else { return saving.askToQuit() }
        presenter.say("interrupted the command; \(presenter.keys[.interrupt]) again quits")
    }

    // MARK: Drawing

    package func draw(on grid: inout Grid, in area: Rect? = nil) {
        let bounds = area ?? grid.bounds
        var rest = bounds
        let statusBar = StatusBar(
            browser: browser, title: title, arrangement: arranging.summary,
            commandState: output.command?.state, pausedCount: pausing.count, ruleCount: rules.countOn,
            unseenHookLines: output.unseenHookLines)
        statusBar.draw(in: rest.takeTop(1), on: &grid)
        let bottomLine = rest.takeBottom(1)
        let hints = HintBar.line(width: bottomLine.width, keys: presenter.keys, where: isWorthHinting)
        grid.drawBar(presenter.message ?? hints, in: bottomLine)
        layout.draw(in: rest, of: bounds, banner: pausing.banner ?? noting.banner, on: &grid)
        if browser.detail == nil {
            EmptyList(
                browser: browser, keys: presenter.keys, proxy: source.proxy, output: output.command,
                hasEditor: typing.editor != nil
            )
            .draw(in: rest, on: &grid)
        }
        for overlay in presenter.overlays {
            let area = overlay.extent == .fullScreen ? bounds : bottomLine
            grid.fill(area)
            overlay.draw(in: area, on: &grid, keys: presenter.keys)
        }
    }

    private var title: String {
        source.command == nil ? masking.shown(source.title) : masking.shown(command: source.title)
    }

    private func isWorthHinting(_ action: MainAction) -> Bool {
        let isInPane = browser.focus != nil
        return switch action {
        case .nextMatch: searching.isActive
        case .nextFailure: browser.status.failures > 0 || browser.examiner.marksRows
        case .output: output.hasContents
        case .typeRequest: typing.editor != nil
        case .audit: source.auditor != nil
        case .nextPaused: pausing.hasOtherRow
        case .rules, .pauseRequests: source.proxy != nil && !isInPane
        case .mock: source.proxy != nil && !isInPane && browser.detail?.exchange.request != nil
        case .passThrough: proxy.suggestsPassingThrough
        case .workbench: browser.tab == .tls && browser.detail?.connection.hasHandshake == true
        case .open: !isInPane || browser.focusedPane?.isOnMessage == true
        case .back: navigation.canGoBack
        case .quit: !navigation.canGoBack
        case .nextRow, .zoom: isInPane
        case .compare: comparing.canCompare
        case .explain: browser.detail != nil
        case .follow: browser.status.isLoading
        case .bodyView: isInPane && (browser.tab == .request || browser.tab == .response)
        case .fold, .query: browser.focusedPane?.document.json != nil
        default: true
        }
    }
}
