package dev.dredge.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A server as the operating system and the JDK's tools see it. */
public final class Processes {
    private Processes() {}

    static void signal(Server server, String signal) throws Exception {
        run("bash", "-c", "kill -" + signal + " " + server.pid());
    }

    /** Native threads too. Linux cuts a name to 15 characters. */
    static List<String> threadNames(Server server) throws IOException {
        return readEach(server, "task", task -> Files.readString(task.resolve("comm")).trim());
    }

    static List<String> openFiles(Server server) throws IOException {
        return readEach(server, "fd", link -> Files.readSymbolicLink(link).toString());
    }

    public static long residentBytes(Server server) throws IOException {
        String status = Files.readString(proc(server).resolve("status"));
        return 1024 * Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }

    /** After a full collection, by class name. */
    static Map<String, Long> liveObjects(Server server) throws Exception {
        Map<String, Long> counts = new TreeMap<>();
        for (String[] row : histogram(server)) {
            counts.merge(row[3], Long.parseLong(row[1]), Long::sum);
        }
        return counts;
    }

    public static long liveHeapBytes(Server server) throws Exception {
        return histogram(server).stream().mapToLong(row -> Long.parseLong(row[2])).sum();
    }

    /** Rows of rank, instances, bytes and class. */
    private static List<String[]> histogram(Server server) throws Exception {
        return jcmd(server, "GC.class_histogram")
                .lines()
                .map(line -> line.trim().split("\\s+"))
                .filter(row -> row[0].matches("\\d+:") && row.length > 3)
                .collect(Collectors.toList());
    }

    static String jcmd(Server server, String command) throws Exception {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        return run(jcmd, Long.toString(server.pid()), command);
    }

    public static String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    private static Path proc(Server server) {
        return Path.of("/proc", Long.toString(server.pid()));
    }

    private static List<String> readEach(Server server, String folder, Reader reader)
            throws IOException {
        List<String> texts = new ArrayList<>();
        try (Stream<Path> entries = Files.list(proc(server).resolve(folder))) {
            for (Path entry : entries.toArray(Path[]::new)) {
                try {
                    texts.add(reader.read(entry));
                } catch (IOException goneMeanwhile) {
                    continue;
                }
            }
        }
        return texts;
    }

    private interface Reader {
        String read(Path entry) throws IOException;
    }
}
