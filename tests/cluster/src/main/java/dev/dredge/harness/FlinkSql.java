package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** A SQL session in a real Flink, whose process has only Flink, Fluss's connector and our jar. */
public final class FlinkSql implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path logFile;
    private final Process process;
    private final PrintStream statements;
    private final BufferedReader replies;

    /** A statement failed. The message is what Flink's SQL client would show. */
    public static final class StatementException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        StatementException(String message) {
            super(message);
        }
    }

    FlinkSql(Flink version, Dist dist, Path folder, Path logFile, String... flags)
            throws IOException {
        this.logFile = logFile;
        ProcessBuilder flink =
                version.process(dist, folder, "WARN", "dev.dredge.harness.FlinkSqlMain", flags);
        process =
                flink.command(Jvm.awayFromTerminal(flink.command()))
                        .redirectError(logFile.toFile())
                        .start();
        statements = new PrintStream(process.getOutputStream(), true, UTF_8);
        replies = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
    }

    /** Gives each row as its values' text by column name, in column order. NULL is null. */
    public List<Map<String, String>> execute(String statement) throws Exception {
        statements.println(JSON.writeValueAsString(statement));
        FutureTask<String> read = new FutureTask<>(replies::readLine);
        new Thread(read, "flink-reply").start();
        String line = read.get(Wait.LIMIT.toSeconds(), TimeUnit.SECONDS);
        if (line == null) {
            throw new IllegalStateException("Flink has exited. See " + logFile);
        }
        JsonNode reply = JSON.readTree(line);
        if (reply.has("error")) {
            throw new StatementException(reply.get("error").asText());
        }
        return JSON.convertValue(
                reply.get("rows"), new TypeReference<List<Map<String, String>>>() {});
    }

    public Map<String, String> singleRow(String statement) throws Exception {
        List<Map<String, String>> rows = execute(statement);
        if (rows.size() != 1) {
            throw new IllegalStateException(
                    "Expected one row from " + statement + ", but got " + rows);
        }
        return rows.get(0);
    }

    public long pid() {
        return process.pid();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
