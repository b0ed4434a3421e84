package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

public final class Folders {
    private Folders() {}

    /** The bytes of every file, by its path in the folder. Files may come and go meanwhile. */
    public static Map<String, byte[]> readAll(Path folder) throws IOException {
        Map<String, byte[]> all = new TreeMap<>();
        readInto(all, "", folder);
        return all;
    }

    private static void readInto(Map<String, byte[]> all, String prefix, Path folder)
            throws IOException {
        for (String name : Objects.requireNonNullElse(folder.toFile().list(), new String[0])) {
            Path path = folder.resolve(name);
            if (Files.isDirectory(path)) {
                readInto(all, prefix + name + "/", path);
            } else if (!Files.isSymbolicLink(path)) {
                try {
                    all.put(prefix + name, Files.readAllBytes(path));
                } catch (NoSuchFileException gone) {
                    all.remove(prefix + name);
                }
            }
        }
    }

    static void delete(Path folder) throws IOException {
        if (!Files.exists(folder)) {
            return;
        }
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
                Files.delete(path);
            }
        }
    }
}
