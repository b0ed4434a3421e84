package dev.dredge.offline;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs {@link Twins} in a JVM for each RocksJava. {@code ./dev bench owners} runs many more. */
@Tag("twins")
@Execution(ExecutionMode.CONCURRENT)
class TwinsTest {
    private static final List<String> VERSIONS = List.of("6", "7", "8", "9", "10", "11.0", "11");

    /** For each of the seven versions, on each engine. */
    private static final int SEEDS = (Integer.getInteger("dredge.seeds", 70) + 6) / 7;

    @Timeout(value = 4, unit = TimeUnit.HOURS)
    @ParameterizedTest
    @MethodSource("versionsAndEngines")
    void theOwnerFindsWhatItFindsInTheTwin(String version, String engine, @TempDir Path temp)
            throws Exception {
        long first = VERSIONS.indexOf(version) * 1_000_000L + 1;
        Map<String, Integer> counts = new TreeMap<>();
        long seed = first;
        while (seed < first + SEEDS) {
            List<String> lines = run(version, engine, seed, first + SEEDS - 1, temp);
            for (String line : lines) {
                if (line.matches("\\d+ (SAME|REFUSED|UNJUDGED).*")) {
                    counts.merge(line.split(" ", 2)[1].replaceAll("\\d{2,}", "N"), 1, Integer::sum);
                    seed++;
                }
                assertThat(line).doesNotContain(" DIFFERS");
            }
            if (seed < first + SEEDS) {
                // Some of the drawn options make RocksDB crash or hang all by itself.
                assertThat(lines).doesNotContain(seed + Twins.DREDGE_BEGINS);
                counts.merge("UNJUDGED: the owner crashes or hangs", 1, Integer::sum);
                seed++;
            }
        }
        counts.forEach(
                (what, n) ->
                        System.out.printf("| %s | %s | %d | %s |%n", version, engine, n, what));
        assertThat(counts).containsKey("SAME, " + engine);
        counts.keySet().removeIf(what -> !what.startsWith("SAME"));
        assertThat(counts.values().stream().mapToInt(n -> n).sum())
                .isGreaterThanOrEqualTo(SEEDS / 2);
    }

    static Stream<Arguments> versionsAndEngines() {
        return Stream.of("native", "rocksdb")
                .flatMap(engine -> VERSIONS.stream().map(version -> Arguments.of(version, engine)));
    }

    private static List<String> run(String version, String engine, long first, long last, Path temp)
            throws Exception {
        String classPath =
                String.join(
                        File.pathSeparator,
                        "target/rocksjava-" + version + ".jar",
                        "../../dist/dredge-embedded.jar",
                        System.getProperty("java.class.path"));
        Path out = temp.resolve("outcomes");
        Process java =
                new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-XX:ErrorFile=" + temp.resolve("crash.log"),
                                "-Dfork=twins-" + version + engine,
                                "-cp",
                                classPath,
                                Twins.class.getName(),
                                Long.toString(first),
                                Long.toString(last),
                                temp.toString(),
                                engine)
                        .redirectErrorStream(true)
                        .redirectOutput(out.toFile())
                        .start();
        try {
            java.waitFor();
        } finally {
            java.destroyForcibly();
        }
        return Files.readAllLines(out, StandardCharsets.ISO_8859_1);
    }
}
