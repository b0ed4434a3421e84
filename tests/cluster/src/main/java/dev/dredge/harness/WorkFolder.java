package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** One cluster's files: data, which is deleted with the cluster, and logs, which stay. */
final class WorkFolder {
    private final Path root;

    WorkFolder(String name) throws IOException {
        this.root = Checkout.newWorkFolder(name);
    }

    Path dataFolder(String name) throws IOException {
        return Files.createDirectories(root.resolve("data").resolve(name));
    }

    Path logFolder() {
        return root;
    }

    Path logFile(String name) {
        return root.resolve(name + ".log");
    }

    void deleteData() throws IOException {
        Folders.delete(root.resolve("data"));
    }
}
