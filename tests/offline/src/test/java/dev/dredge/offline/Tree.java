package dev.dredge.offline;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Folders with all that is in them. */
final class Tree {
    private Tree() {}

    static List<Path> walk(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.sorted().collect(Collectors.toList());
        }
    }

    /** Those at the top whose names match a regular expression. */
    static List<Path> files(Path folder, String pattern) throws IOException {
        try (Stream<Path> paths = Files.list(folder)) {
            return paths.filter(path -> path.getFileName().toString().matches(pattern))
                    .sorted()
                    .collect(Collectors.toList());
        }
    }

    static Path last(Path folder, String pattern) throws IOException {
        List<Path> files = files(folder, pattern);
        return files.get(files.size() - 1);
    }

    /** Every name, and for each file its content and its time of change. */
    static Map<String, String> state(Path root) throws IOException {
        Map<String, String> state = new TreeMap<>();
        for (Path path : walk(root)) {
            String content = "";
            // Closing a lock file would release the lock that this process holds on it.
            boolean isLock = path.endsWith("LOCK") || path.endsWith(".lock");
            if (Files.isRegularFile(path, NOFOLLOW_LINKS) && !isLock) {
                content = Arrays.hashCode(Files.readAllBytes(path)) + " ";
                content += Files.getLastModifiedTime(path);
            }
            state.put(root.relativize(path).toString(), content);
        }
        return state;
    }

    static Path copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        for (Path path : walk(from)) {
            Files.copy(path, to.resolve(from.relativize(path).toString()), NOFOLLOW_LINKS);
        }
        return to;
    }

    static void delete(Path root) throws IOException {
        List<Path> paths = walk(root);
        for (int i = paths.size() - 1; i >= 0; i--) {
            Files.delete(paths.get(i));
        }
    }

    /** Of SST files, each counted once however many links it has. */
    static long sstBytes(Path root) throws IOException {
        Set<Object> seen = new HashSet<>();
        long bytes = 0;
        for (Path path : walk(root)) {
            if (path.toString().endsWith(".sst")
                    && seen.add(Files.getAttribute(path, "unix:ino"))) {
                bytes += Files.size(path);
            }
        }
        return bytes;
    }

    static void flipByte(Path file, long offset) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.seek(offset);
            int old = open.read();
            open.seek(offset);
            open.write(old ^ 0x10);
        }
    }

    static void edit(Path file, String pattern, String replacement) throws IOException {
        String text = Files.readString(file);
        String edited = text.replaceAll(pattern, replacement);
        if (edited.equals(text)) {
            throw new AssertionError(file + " has no " + pattern);
        }
        Files.writeString(file, edited);
    }
}
