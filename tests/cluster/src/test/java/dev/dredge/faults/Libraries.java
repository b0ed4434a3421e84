package dev.dredge.faults;

import dev.dredge.harness.FlussServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

final class Libraries {
    private Libraries() {}

    /** Puts another native library on the server's class path, ahead of the one in the jar. */
    static void replace(FlussServer server, byte[] library) throws IOException {
        Path root = server.folder().resolve("library");
        Path folder = root.resolve("native/linux-" + System.getProperty("os.arch"));
        Files.write(Files.createDirectories(folder).resolve("libdredge.so"), library);
        server.addJar(root);
    }
}
