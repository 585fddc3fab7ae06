import Formats
import Model
import Screen

/// One way to show a body.
protocol Viewer {
    /// Looks only at the start of the content. Nil if this viewer cannot show it.
    static func fit(_ body: Body) -> Fit?
    static func render(_ body: Body) -> any Document
    /// One of its lines may need content far ahead, such as the end of a part.
    static var readsAhead: Bool { get }
    /// Its document reads the body as lines are asked for, so it can go on when the body has grown.
    static var canGrow: Bool { get }
}

extension Viewer {
    static var readsAhead: Bool { false }
    static var canGrow: Bool { false }
}

/// How well a viewer suits a body, from worst to best.
enum Fit: Comparable {
    case anyBytes, anyText
    /// The content looks like the viewer's format.
    case content
    /// The media type names the viewer's format.
    case mediaType
}

extension Body {
    private static var viewers: [any Viewer.Type] {
        [
            RangeViewer.self,
            MultipartViewer.self,
            EventStreamViewer.self,
            TypedMessageViewer.self,
            GRPCViewer.self,
            ImageViewer.self,
            PropertyListViewer.self,
            MessagePackViewer.self,
            ProtobufViewer.self,
            FormViewer.self,
            GraphQLViewer.self,
            JSONViewer.self,
            XMLViewer.self,
            CodeViewer.self,
            TextViewer.self,
            HexViewer.self,
        ]
    }

    func document(_ mode: BodyMode = .pretty) -> any Document { document(by: viewer(for: mode)) }

    func document(by viewer: (any Viewer.Type)?) -> any Document {
        viewer?.render(self)
            ?? plain(because: "decompressed past this viewer's limit of \(Limits.decodedAhead >> 20) MiB")
    }

    /// Nil if the content is too much for the one that fits.
    func viewer(for mode: BodyMode) -> (any Viewer.Type)? {
        let viewer: any Viewer.Type =
            switch mode {
            case .pretty: bestViewer
            case .raw: TextViewer.self
            case .hex: HexViewer.self
            }
        return viewer.readsAhead && content.expands(past: Limits.decodedAhead) ? nil : viewer
    }

    /// Among equals, the first.
    private var bestViewer: any Viewer.Type {
        let fits = Self.viewers.compactMap { viewer in viewer.fit(self).map { (viewer: viewer, fit: $0) } }
        return fits.max { $0.fit < $1.fit }?.viewer ?? HexViewer.self
    }
}
