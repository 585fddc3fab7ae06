// swift-tools-version: 6.2
import Foundation
import PackageDescription

/// A Swift target, named for its folder. LayoutTests holds these lists against the `import` lines.
struct Module {
    let path: String
    let imports: [String]

    init(_ path: String, imports: String) {
        self.path = path
        self.imports = imports.components(separatedBy: " ")
    }

    var name: String { URL(filePath: path).lastPathComponent }
}

/// In the order of the data's way. A target imports only from those before it.
let libraries = [
    Module("Sources/Base/Bytes", imports: "CCompression CSystem"),
    Module("Sources/Base/Platform", imports: "Bytes CSystem"),
    Module("Sources/Base/Crypto", imports: "COpenSSL Platform"),
    Module("Sources/Base/Model", imports: "Platform"),
    Module("Sources/Decoding/Packets", imports: "Model"),
    Module("Sources/Decoding/Capture", imports: "CPcap Model Packets"),
    Module("Sources/Decoding/TLS", imports: "Crypto Model"),
    Module("Sources/Decoding/HTTP", imports: "CNghttp Crypto Model"),
    Module("Sources/Decoding/Pipeline", imports: "HTTP Model Packets TLS"),
    Module("Sources/Analysis/Formats", imports: "CXML HTTP Model Platform"),
    Module("Sources/Analysis/Filter", imports: "CPCRE2 Formats HTTP Model"),
    Module("Sources/Analysis/Trust", imports: "CIDN CPSL CZip Crypto Formats Model Platform"),
    Module("Sources/Analysis/Store", imports: "Filter Formats Model Trust"),
    Module("Sources/Analysis/Export", imports: "Crypto Formats HTTP Model"),
    Module("Sources/Proxy/Rules", imports: "Filter Formats HTTP Model"),
    Module("Sources/Proxy/Audit", imports: "Model"),
    Module(
        "Sources/Proxy/Relay",
        imports:
            "Audit CCompression CNghttp CSeccomp CUV Capture Crypto Export Filter HTTP Model Packets Platform Rules TLS"
    ),
    Module(
        "Sources/Engine/Engine",
        imports:
            "Audit Capture Crypto Export Filter Formats HTTP Model Packets Pipeline Platform Relay Rules Store TLS Trust"
    ),
    Module("Sources/Display/Screen", imports: "Embedded Platform"),
    Module(
        "Sources/Display/Views",
        imports: "Bytes CImage CPSL Crypto Embedded Export Formats HTTP Model Platform Screen TLS Trust"),
    Module(
        "Sources/Display/Interface",
        imports:
            "Audit Capture Crypto Embedded Engine Export Filter Formats HTTP Model Platform Relay Rules Screen Store "
            + "Trust Views"),
    Module("Sources/Display/Terminal", imports: "CNcurses Platform Screen"),
]
let program = Module(
    "Sources/pinhole",
    imports:
        "Audit Capture Crypto Embedded Engine Export Filter HTTP Interface Model Platform Relay Screen Store Terminal "
        + "Trust Views")
let filterBenchmark = Module("Benchmarks/filter", imports: "Filter Model Store")
let screenshot = Module("Tools/screenshot", imports: "Capture Embedded Engine Interface Platform Screen Trust")
let fuzz = Module(
    "Tests/Fuzz",
    imports: "Capture Crypto Export Filter Formats HTTP Interface Model Packets Pipeline Relay Rules TLS Trust Views")

/// The module maps in Sources/System, with the names that pkg-config knows their libraries by.
let systemLibraries: [String: String?] = [
    "CCompression": "zlib libbrotlidec libzstd",
    "CIDN": "libidn2",
    "CImage": "libpng libturbojpeg libwebp",
    "CNcurses": nil,
    "CNghttp": "libnghttp2 libnghttp3",
    "COpenSSL": "libssl libcrypto",
    "CPCRE2": "libpcre2-8",
    "CPSL": "libpsl",
    "CPcap": "libpcap",
    "CSeccomp": nil,
    "CSystem": nil,
    "CUV": "libuv",
    "CXML": "libxml-2.0",
    "CZip": "libzip",
]

/// Where run-time checks of overlapping access take 1% of a benchmark's time or more (docs/performance.md).
/// Debug builds, and so the tests, keep the checks.
let uncheckedTargets = [
    "Crypto", "Model", "Packets", "Capture", "TLS", "HTTP", "Pipeline", "Filter", "Store", "Export", "Rules", "Relay",
    "Engine",
]
/// Their small functions run for every packet, and a call across targets costs more than their work.
let inlinedTargets = ["Bytes", "Platform", "Crypto", "Model", "Packets", "Capture"]
/// Set for the fuzzer, and to measure what the checks cost.
let keepsAllChecks = Context.environment["PINHOLE_CHECKED"] != nil

/// The package manager warns at every build about the `-D` flags of ncurses, so pkg-config is asked here instead.
/// It also knows whether this system has a separate tinfo.
func ncursesFlags(_ options: String...) throws -> [String] {
    let process = Process()
    let output = Pipe()
    process.executableURL = URL(filePath: "/usr/bin/env")
    process.arguments = ["pkg-config"] + options + ["ncursesw"]
    process.standardOutput = output
    try process.run()
    let text = String(decoding: output.fileHandleForReading.readDataToEndOfFile(), as: UTF8.self)
    process.waitUntilExit()
    guard process.terminationStatus == 0 else { fatalError("pkg-config does not find ncursesw; `make` installs both") }
    return text.split(whereSeparator: \.isWhitespace).map(String.init)
}

let ncursesHeaders = try ncursesFlags("--cflags-only-I").flatMap { ["-Xcc", $0] }
let ncursesLibraries = try ncursesFlags("--libs-only-L", "--libs-only-l")

/// A target is rebuilt only when one that it names changes, though it also compiles in the types of those below.
/// So each is given all that it reaches.
@MainActor func reach(of imports: [String]) -> Set<String> {
    var names = Set(imports)
    for library in libraries.reversed() where names.contains(library.name) { names.formUnion(library.imports) }
    return names
}

@MainActor func configured(_ target: Target, imports: [String]) -> Target {
    let reached = reach(of: imports)
    var settings: [SwiftSetting] = [.enableUpcomingFeature("MemberImportVisibility")]
    if uncheckedTargets.contains(target.name), !keepsAllChecks {
        settings.append(.unsafeFlags(["-enforce-exclusivity=unchecked"], .when(configuration: .release)))
    }
    if inlinedTargets.contains(target.name) {
        settings.append(.unsafeFlags(["-cross-module-optimization"], .when(configuration: .release)))
    }
    if reached.contains("CNcurses") {
        settings.append(.unsafeFlags(ncursesHeaders))
        target.linkerSettings = [.unsafeFlags(ncursesLibraries)]
    }
    target.dependencies = reached.sorted().map { .target(name: $0) }
    target.swiftSettings = settings
    return target
}

var targets: [Target] = [
    .target(name: "Embedded", path: "Sources/Display/Embedded", exclude: ["demo", "glossary", "lessons"]),
    configured(.executableTarget(name: program.name), imports: program.imports),
    configured(
        .executableTarget(name: "filter-benchmark", path: filterBenchmark.path), imports: filterBenchmark.imports),
    configured(.executableTarget(name: screenshot.name, path: screenshot.path), imports: screenshot.imports),
    configured(.target(name: fuzz.name, path: fuzz.path, exclude: ["run"]), imports: fuzz.imports),
    configured(.testTarget(name: "PinholeTests"), imports: libraries.map(\.name) + [program.name, screenshot.name]),
]
for library in libraries {
    targets.append(configured(.target(name: library.name, path: library.path), imports: library.imports))
}
for name in systemLibraries.keys.sorted() {
    targets.append(.systemLibrary(name: name, path: "Sources/System/\(name)", pkgConfig: systemLibraries[name] ?? nil))
}

let package = Package(
    name: "pinhole",
    platforms: [.macOS(.v15)],
    products: [
        .executable(name: "pinhole", targets: ["pinhole"]),
        .library(name: "Fuzz", type: .static, targets: ["Fuzz"]),
    ],
    targets: targets
)
