package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs every file in sql/, changing only the server's address and the operation's id. */
class SqlExamplesTest extends SharedClusterTest {
    private static final Path FOLDER = Checkout.ROOT.resolve("sql");
    private static final Path CREATE_CATALOG = FOLDER.resolve("create-catalog.sql");

    private static String earlierOperation;

    @BeforeAll
    static void createTablesAndAnOperation() throws Exception {
        Shop.create(cluster);
        earlierOperation =
                admin.compact(CompactionRequest.table(Shop.ORDERS, CompactionMode.RECLAIM)).get();
        operations.awaitSuccess(earlierOperation);
    }

    @ParameterizedTest
    @EnumSource
    void everyExampleWorks(Flink version) throws Exception {
        FlinkSql flink = flink(version);
        flink.execute("USE CATALOG default_catalog");
        flink.execute("DROP CATALOG fluss");
        for (String statement : statements(CREATE_CATALOG)) {
            flink.execute(statement);
        }

        assertThat(otherExamples()).isNotEmpty();
        for (Path example : otherExamples()) {
            assertThat(statements(example)).as("%s", example).isNotEmpty();
            for (String statement : statements(example)) {
                List<Map<String, String>> rows = flink.execute(statement);
                assertThat(rows).as(statement).isNotEmpty();
                if (statement.startsWith("CALL sys.compact")) {
                    operations.awaitSuccess(rows.get(0).get("operation_id"));
                }
            }
        }
    }

    private static List<Path> otherExamples() throws IOException {
        try (Stream<Path> files = Files.list(FOLDER)) {
            return files.filter(file -> !file.equals(CREATE_CATALOG))
                    .sorted()
                    .collect(Collectors.toList());
        }
    }

    private static List<String> statements(Path example) throws IOException {
        String sql =
                Files.readString(example)
                        .replaceAll("(?m)^--.*$", "")
                        .replace("localhost:9123", cluster.bootstrapServers())
                        .replace("<id>", earlierOperation);
        return Arrays.stream(sql.split(";"))
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .collect(Collectors.toList());
    }
}
