package dev.dredge.harness;

import java.nio.file.Path;

/** A release's jars and command. */
public enum Dist {
    /** What {@code ./dev build} made. */
    CURRENT,
    /** Only {@code ./dev verify-release} builds it. */
    EARLIER;

    /** The JUnit tag of tests that need the earlier release. */
    public static final String UPGRADE = "upgrade";

    public Path file(String name) {
        if (this == CURRENT) {
            return Checkout.built(Checkout.ROOT.resolve("dist").resolve(name));
        }
        String folder = System.getenv("DREDGE_EARLIER_DIST");
        if (folder == null) {
            throw new IllegalStateException(
                    "This test needs the earlier release. Run tests/release/upgrade.sh.");
        }
        return Path.of(folder, name);
    }
}
