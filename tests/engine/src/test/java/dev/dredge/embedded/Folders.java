package dev.dredge.embedded;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Database folders, which hold no other folders. */
final class Folders {
    private Folders() {}

    static long bytes(Path folder) {
        long bytes = 0;
        for (File file : folder.toFile().listFiles()) {
            bytes += file.length();
        }
        return bytes;
    }

    /** Syncs the copy, so that writing it back does not disturb what is measured next. */
    static void copy(Path from, Path to) throws IOException {
        delete(to);
        Files.createDirectories(to);
        for (File file : from.toFile().listFiles()) {
            Files.copy(file.toPath(), to.resolve(file.getName()));
        }
        for (File file : to.toFile().listFiles()) {
            try (FileChannel channel = FileChannel.open(file.toPath(), StandardOpenOption.WRITE)) {
                channel.force(false);
            }
        }
    }

    static void delete(Path folder) throws IOException {
        if (Files.exists(folder)) {
            for (File file : folder.toFile().listFiles()) {
                Files.delete(file.toPath());
            }
            Files.delete(folder);
        }
    }
}
