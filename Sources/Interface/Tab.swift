/// The views of the selected row, in the order of their number keys.
package enum Tab: CaseIterable, Sendable {
    case request, response, tls
}
