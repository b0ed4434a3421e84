package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** The Flink side of {@link FlinkSql}: a line of JSON in for each statement, and one out. */
public final class FlinkSqlMain {
    private FlinkSqlMain() {}

    public static void main(String[] arguments) throws IOException {
        PrintStream replies = new PrintStream(System.out, true, UTF_8);
        System.setOut(System.err);
        boolean isStreaming = List.of(arguments).contains("--streaming");
        EnvironmentSettings.Builder settings =
                EnvironmentSettings.newInstance()
                        .withConfiguration(GlobalConfiguration.loadConfiguration());
        TableEnvironment flink =
                TableEnvironment.create(
                        (isStreaming ? settings.inStreamingMode() : settings.inBatchMode())
                                .build());
        // A stream does not end.
        int maxRows = isStreaming ? 1 : Integer.MAX_VALUE;

        ObjectMapper json = new ObjectMapper();
        BufferedReader statements = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = statements.readLine(); line != null; line = statements.readLine()) {
            replies.println(
                    json.writeValueAsString(
                            run(flink, json.readValue(line, String.class), maxRows)));
        }
    }

    private static Map<String, Object> run(TableEnvironment flink, String statement, int maxRows) {
        try {
            return Map.of("rows", rows(flink.executeSql(statement), maxRows));
        } catch (RuntimeException failure) {
            failure.printStackTrace();
            // Flink's SQL client shows the innermost cause, so that is what users get to read.
            Throwable innermost = failure;
            while (innermost.getCause() != null) {
                innermost = innermost.getCause();
            }
            return Map.of("error", innermost.toString());
        }
    }

    private static List<Map<String, String>> rows(TableResult result, int maxRows) {
        List<String> columns = result.getResolvedSchema().getColumnNames();
        List<Map<String, String>> rows = new ArrayList<>();
        for (Iterator<Row> all = result.collect(); rows.size() < maxRows && all.hasNext(); ) {
            Row row = all.next();
            Map<String, String> values = new LinkedHashMap<>();
            for (int index = 0; index < columns.size(); index++) {
                values.put(columns.get(index), Objects.toString(row.getField(index), null));
            }
            rows.add(values);
        }
        return rows;
    }
}
