package dev.dredge.harness;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** The real Prometheus. It scrapes some servers and evaluates alert rules. */
public final class PrometheusServer implements AutoCloseable {
    /** Ends the program when its input does, and so also if this JVM is killed. */
    private static final String TETHER = "\"$@\" & read -r _; kill $!; wait";

    private final int port = Loopback.freePort();
    private final Process process;

    public PrometheusServer(Path folder, List<Prometheus> targets, String rules) throws Exception {
        String program =
                Objects.requireNonNull(
                        System.getenv("DREDGE_PROMETHEUS"), "Run this test through ./dev test.");
        String addresses =
                targets.stream().map(t -> "'" + t.address() + "'").collect(Collectors.joining(","));
        Files.writeString(folder.resolve("rules.yml"), rules);
        Files.write(
                folder.resolve("prometheus.yml"),
                List.of(
                        "global: {scrape_interval: 1s, evaluation_interval: 500ms}",
                        "rule_files: [rules.yml]",
                        "scrape_configs:",
                        "  - {job_name: fluss, static_configs: [{targets: [" + addresses + "]}]}"));
        String listen = "--web.listen-address=" + Loopback.HOST + ":" + port;
        process =
                new ProcessBuilder("sh", "-c", TETHER, "sh", program, listen)
                        .directory(folder.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(folder.resolve("prometheus.log").toFile())
                        .start();
        Wait.until(
                "Prometheus has scraped every target (see " + folder + ")",
                () -> isReady() && query("up==1").size() == targets.size());
    }

    public Set<String> firingAlerts() throws IOException {
        Set<String> names = new TreeSet<>();
        for (JsonNode alert : query("ALERTS")) {
            if (alert.at("/metric/alertstate").asText().equals("firing")) {
                names.add(alert.at("/metric/alertname").asText());
            }
        }
        return names;
    }

    private boolean isReady() {
        try {
            return query("up").isArray();
        } catch (IOException notYet) {
            return false;
        }
    }

    public JsonNode query(String expression) throws IOException {
        URI uri =
                URI.create(
                        "http://"
                                + Loopback.HOST
                                + ":"
                                + port
                                + "/api/v1/query?query="
                                + URLEncoder.encode(expression, StandardCharsets.UTF_8));
        return new ObjectMapper().readTree(uri.toURL()).at("/data/result");
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        process.onExit().join();
    }
}
