import Model
import Screen

/// One way to show a body.
protocol Viewer {
    /// Looks only at the start of the content. Nil if this viewer cannot show it.
    static func fit(_ body: Body) -> Fit?
    static func render(_ body: Body) -> any Document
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
            GRPCViewer.self,
            ImageViewer.self,
            PropertyListViewer.self,
            MessagePackViewer.self,
            ProtobufViewer.self,
            FormViewer.self,
            GraphQLViewer.self,
            JSONViewer.self,
            XMLViewer.self,
            TextViewer.self,
            HexViewer.self,
        ]
    }

    /// The viewer that fits best; among equals, the first.
    var viewer: any Viewer.Type {
        let fits = Self.viewers.compactMap { viewer in viewer.fit(self).map { (viewer: viewer, fit: $0) } }
        return fits.max { $0.fit < $1.fit }?.viewer ?? HexViewer.self
    }
}

extension BodyMode {
    func viewer(for body: Body) -> any Viewer.Type {
        switch self {
        case .pretty: body.viewer
        case .raw: TextViewer.self
        case .hex: HexViewer.self
        }
    }
}

extension Line {
    /// A remark of ours among captured content. The brackets tell the two apart without colour.
    static func note(_ text: String, _ role: Role = .warning) -> Line { Line("[\(text)]", role).hanging(1) }
}
