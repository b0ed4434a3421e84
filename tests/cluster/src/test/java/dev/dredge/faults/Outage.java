package dev.dredge.faults;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A folder of remote storage that can be taken away. Permissions would not stop root. */
final class Outage implements AutoCloseable {
    private final Path link;
    private final Path contents;

    /** Moves the folder, which nobody may be writing to, and leaves a link to it. */
    Outage(Path folder) throws IOException {
        link = Files.createDirectories(folder);
        contents = folder.resolveSibling(folder.getFileName() + ".contents");
        if (!Files.isSymbolicLink(link)) {
            Files.move(folder, contents);
            end();
        }
    }

    /** Files cannot be written. Java's {@code mkdirs} does not notice. */
    void failWrites() throws IOException {
        pointAt(link.resolveSibling("missing").resolve("folder"));
    }

    /** Every call fails. */
    void failEverything() throws IOException {
        pointAt(Files.createTempFile(link.getParent(), "not-a-folder", ""));
    }

    void end() throws IOException {
        pointAt(contents);
    }

    @Override
    public void close() throws IOException {
        end();
    }

    private void pointAt(Path target) throws IOException {
        Files.move(
                Files.createSymbolicLink(link.resolveSibling("link"), target), link, ATOMIC_MOVE);
    }
}
