package dev.dredge.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.demo.Demo;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {
    private static final int SERVERS = 4;

    @TempDir private Path folder;
    private Process demo;

    @AfterEach
    void stopDemo() {
        demo.destroyForcibly();
    }

    @Test
    void theDemoFreesSpaceAndItsShellRunsSql() throws Exception {
        start("--shell");
        List<ProcessHandle> servers = awaitServers();
        try (OutputStream keyboard = demo.getOutputStream()) {
            keyboard.write(
                    "CALL sys.compact_kv(`database` => 'shop', `mode` => 'migrate', `wait` => true);\nQUIT;\n"
                            .getBytes(UTF_8));
        }

        int exitCode = demo.waitFor();

        assertThat(exitCode).as(output()).isZero();
        assertThat(output())
                .containsPattern("SUCCEEDED +4/4 buckets")
                .containsPattern("after .* MB +200,000 +0\n")
                .contains("200,000 rows are intact")
                .containsPattern("\\| +MIGRATE \\| +SUCCEEDED \\|");
        assertThat(megabytes("after")).isLessThan(megabytes("before") * 0.8);
        assertThat(servers).noneMatch(DemoTest::isRunning);
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT", "KILL"})
    void noServerOutlivesTheDemo(String signal) throws Exception {
        start();
        List<ProcessHandle> servers = awaitServers();

        new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", signal, Long.toString(demo.pid()))
                .start()
                .waitFor();

        demo.waitFor();
        Wait.until("the servers are gone", () -> servers.stream().noneMatch(DemoTest::isRunning));
        assertThat(output()).doesNotContain("Exception", "rows are intact");
    }

    private void start(String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        // A shell that runs the tests in the background makes them, and their children, ignore INT.
        command.addAll(List.of("env", "--default-signal=INT"));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(
                List.of("--add-opens=java.base/java.nio=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Demo.class.getName()));
        command.addAll(List.of(arguments));
        demo =
                new ProcessBuilder(command)
                        .directory(Checkout.ROOT.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(folder.resolve("output").toFile())
                        .start();
    }

    private List<ProcessHandle> awaitServers() throws Exception {
        return Wait.until(
                "the demo has started its servers",
                () -> demo.children().collect(Collectors.toList()),
                children -> children.size() >= SERVERS);
    }

    /** An orphan that has exited counts as alive until someone reaps it, but has no command. */
    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    private String output() throws IOException {
        return Files.readString(folder.resolve("output"));
    }

    private double megabytes(String when) throws IOException {
        Matcher line = Pattern.compile(when + " +([0-9.]+) MB").matcher(output());
        assertThat(line.find()).isTrue();
        return Double.parseDouble(line.group(1));
    }
}
