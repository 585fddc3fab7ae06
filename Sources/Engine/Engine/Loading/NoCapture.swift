import Capture
import Model

/// The source of an inspection all of whose rows are typed.
final class NoCapture: CaptureSource {
    let traits: SourceTraits
    let progress = SourceProgress()

    init(title: String) { traits = SourceTraits(title: title) }

    func run(into consumer: any RecordConsumer) {}
}

extension Loader {
    package static func withoutCapture(title: String) -> Loader { Loader(NoCapture(title: title)) }
}

extension Inspection {
    /// With an empty store, ready for typed requests. `files` are what a save must not replace.
    package static func withoutCapture(files: FilesInUse = FilesInUse()) throws(Failure) -> Inspection {
        var settings = Outputs.Settings()
        settings.files = files
        let inspection = Inspection(
            .withoutCapture(title: "typed requests"), outputs: try Outputs(settings), resending: ResendSettings())
        inspection.load()
        return inspection
    }
}
