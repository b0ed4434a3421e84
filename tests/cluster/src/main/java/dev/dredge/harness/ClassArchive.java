package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Fluss's classes, parsed and verified once, which saves a server two fifths of its start. The
 * first cluster's servers list what they load, and the next cluster makes the archive of that.
 */
final class ClassArchive {
    private ClassArchive() {}

    static String flagFor(String server) throws IOException {
        return Files.exists(archive())
                ? "-XX:SharedArchiveFile=" + archive()
                : "-XX:DumpLoadedClassList=" + folder().resolve(server + ".list");
    }

    /** If the JVM makes none, servers merely start more slowly. */
    static synchronized void makeIfListed() throws IOException {
        Set<String> classes = new LinkedHashSet<>();
        try (var lists = Files.newDirectoryStream(folder(), "*.list")) {
            for (Path list : lists) {
                String text = Files.readString(list);
                // A kill can cut the last line, and the ids of two lists would clash.
                text.substring(0, text.lastIndexOf('\n') + 1)
                        .lines()
                        .filter(line -> !line.contains(" source: "))
                        .forEach(line -> classes.add(line.replaceAll(" id: \\d+", "")));
                Files.delete(list);
            }
        }
        if (classes.isEmpty() || Files.exists(archive())) {
            return;
        }
        List<String> dump =
                List.of(
                        Jvm.JAVA,
                        "-Xshare:dump",
                        "-XX:+UseSerialGC",
                        "-XX:SharedClassListFile=" + Files.write(folder().resolve("all"), classes),
                        "-XX:SharedArchiveFile=" + archive(),
                        "-cp",
                        Fluss.CHOSEN.jars());
        new ProcessBuilder(dump)
                .redirectErrorStream(true)
                .redirectOutput(folder().resolve("dump.log").toFile())
                .start()
                .onExit()
                .join();
    }

    private static Path archive() throws IOException {
        return folder().resolve("fluss-server.jsa");
    }

    /** An archive fits one JVM and one set of jars. */
    private static Path folder() throws IOException {
        String fits = Runtime.version() + Fluss.CHOSEN.jars();
        return Checkout.buildFolder("class-archive/" + Integer.toHexString(fits.hashCode()));
    }
}
