/// A heading in `--help`.
struct OptionGroup {
    let title: String
    let options: [Option]

    /// A list this short is read faster without headings.
    private static let shortList = 12

    /// The most used first. An option that none of them names comes before them all.
    private static let all = [
        OptionGroup(
            title: "Output",
            options: [
                .format, .report, .bodies, .handshake, .output, .redact, .headless, .write, .writeKeylog, .spoolLimit,
            ]),
        OptionGroup(
            title: "Connections",
            options: [
                .listen, .allow, .auth, .reverse, .keepHost, .upstreamProxy, .passthrough, .caDir, .insecure,
                .clientCert,
            ]),
        OptionGroup(title: "Changing the traffic", options: Option.ruleOptions),
        OptionGroup(title: "Certificates and pins", options: [.cacert, .verdicts] + Option.pinOptions),
        OptionGroup(title: "General", options: [.theme, .version] + Option.universal),
    ]

    static func groups(of options: [Option]) -> [OptionGroup] {
        guard options.count > shortList else { return [OptionGroup(title: "Options", options: options)] }
        let rest = options.filter { option in !all.contains { $0.options.contains(option) } }
        let named = all.map { OptionGroup(title: $0.title, options: $0.options.filter(options.contains)) }
        return ([OptionGroup(title: "Options", options: rest)] + named).filter { !$0.options.isEmpty }
    }
}
