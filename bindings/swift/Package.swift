// swift-tools-version:5.9
import PackageDescription

#if os(macOS)
    // ./make-xcframework builds it.
    let library = Target.binaryTarget(name: "CDunnock", path: "CDunnock.xcframework")
#else
    // packaging/stage installs it.
    let library = Target.systemLibrary(name: "CDunnock", pkgConfig: "dunnock")
#endif

let package = Package(
    name: "Dunnock",
    platforms: [.iOS(.v13), .macOS(.v11)],
    products: [.library(name: "Dunnock", targets: ["Dunnock"])],
    targets: [
        library,
        .target(name: "Dunnock", dependencies: ["CDunnock"]),
        .testTarget(name: "DunnockTests", dependencies: ["Dunnock"]),
    ]
)
