package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.Dist;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import dev.dredge.manual.Transcript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** One run of {@code dist/dredge cluster}, with both of its outputs in files. */
public final class Cli {
    private final Path out = Files.createTempFile("dredge-", ".out");
    private final Path err = Files.createTempFile("dredge-", ".err");
    private final Process process;

    Cli(Map<String, String> environment, String... words) throws IOException {
        this(Dist.CURRENT, environment, words);
    }

    private Cli(Dist dist, Map<String, String> environment, String... words) throws IOException {
        List<String> command = new ArrayList<>(List.of(dist.file("dredge").toString(), "cluster"));
        command.addAll(List.of(words));
        ProcessBuilder builder =
                new ProcessBuilder(command)
                        .redirectOutput(out.toFile())
                        .redirectError(err.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("DREDGE_"));
        builder.environment().putAll(environment);
        out.toFile().deleteOnExit();
        err.toFile().deleteOnExit();
        process = builder.start();
    }

    public static Cli start(LocalCluster cluster, String... words) throws IOException {
        return start(Dist.CURRENT, cluster, words);
    }

    /** {@code line} starts with {@code dredge cluster}. */
    public static Cli typed(LocalCluster cluster, String line) throws IOException {
        String[] words = Transcript.words(line);
        return start(cluster, Arrays.copyOfRange(words, 2, words.length));
    }

    static Cli start(Dist dist, LocalCluster cluster, String... words) throws IOException {
        return new Cli(dist, Map.of("DREDGE_BOOTSTRAP_SERVER", cluster.bootstrapServers()), words);
    }

    public Cli exitsWith(int code) throws Exception {
        if (!process.waitFor(Wait.LIMIT.toSeconds(), TimeUnit.SECONDS)) {
            process.destroyForcibly().waitFor();
        }
        assertThat(process.exitValue()).as("%s%s", out(), err()).isEqualTo(code);
        assertThat(out() + err()).as("no colour or bars in a pipe").doesNotContain("\u001b", "\r");
        return this;
    }

    Cli pressCtrlC() throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -INT " + process.pid()).start().waitFor())
                .isZero();
        return this;
    }

    public String out() throws IOException {
        return Files.readString(out);
    }

    String err() throws IOException {
        return Files.readString(err);
    }

    /** Fails unless standard output is one JSON document and nothing else. */
    JsonNode json() throws IOException {
        List<JsonNode> documents =
                new ObjectMapper().readerFor(JsonNode.class).<JsonNode>readValues(out()).readAll();
        assertThat(documents).hasSize(1);
        return documents.get(0);
    }
}
