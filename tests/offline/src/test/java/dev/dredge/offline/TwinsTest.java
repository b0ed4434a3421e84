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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs {@link Twins} in a JVM for each RocksJava. {@code ./dev bench owners} runs many more. */
@Tag("twins")
@Execution(ExecutionMode.CONCURRENT)
class TwinsTest {
    /** For each of the seven versions. */
    private static final int SEEDS = (Integer.getInteger("dredge.seeds", 70) + 6) / 7;

    @Timeout(value = 4, unit = TimeUnit.HOURS)
    @ParameterizedTest
    @CsvSource({"6, 0", "7, 1", "8, 2", "9, 3", "10, 4", "11.0, 5", "11, 6"})
    void theOwnerFindsWhatItFindsInTheTwin(String version, long millions, @TempDir Path temp)
            throws Exception {
        long first = millions * 1_000_000 + 1;
        Map<String, Integer> counts = new TreeMap<>();
        long seed = first;
        while (seed < first + SEEDS) {
            List<String> lines = run(version, seed, first + SEEDS - 1, temp);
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
        counts.forEach((what, n) -> System.out.printf("| %s | %d | %s |%n", version, n, what));
        assertThat(counts.get("SAME")).isGreaterThanOrEqualTo(SEEDS / 2);
    }

    private static List<String> run(String version, long first, long last, Path temp)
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
                                "-Dfork=twins-" + version,
                                "-cp",
                                classPath,
                                Twins.class.getName(),
                                Long.toString(first),
                                Long.toString(last),
                                temp.toString())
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
