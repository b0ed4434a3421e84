package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.SampleTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the examples in sql/ and in the manual, changing only the server's address and the
 * operation's id, and compares the reference with the real procedures.
 */
class ManualTest extends SharedClusterTest {
    private static final Path REFERENCE = Checkout.ROOT.resolve("docs/sql.md");
    private static final Pattern STEERS = Pattern.compile("\\b(pause|resume|set|cancel)[_ ]");

    private static String ended;
    private static SampleTable slow;

    @BeforeAll
    static void createTablesAndAnOperation() throws Exception {
        Shop.create(cluster);
        slow = newTable("manual", "slow", 4);
        ended = admin.compact(CompactionRequest.table(Shop.ORDERS, RECLAIM)).get();
        operations.awaitSuccess(ended);
    }

    @ParameterizedTest
    @EnumSource(names = "V1_18", mode = EnumSource.Mode.EXCLUDE)
    void everySqlExampleWorks(Flink version) throws Exception {
        List<String> scripts = new ArrayList<>();
        try (Stream<Path> files = Files.list(Checkout.ROOT.resolve("sql"))) {
            for (Path file : files.sorted().collect(Collectors.toList())) {
                scripts.add(Files.readString(file));
            }
        }
        for (Path page : pages()) {
            scripts.addAll(found(page, "(?s)```sql\n(.*?)```"));
        }
        assertThat(run(version, String.join("", scripts))).isGreaterThan(20);
    }

    @Test
    void thePositionalCallsWorkWithoutNamedArguments() throws Exception {
        String script = found(REFERENCE, "(?s)## Flink 1.18\n.*?```sql\n(.*?)```").get(0);
        assertThat(run(Flink.V1_18, script)).isGreaterThan(5);
    }

    /** Gives the number of statements. */
    private static int run(Flink version, String script) throws Exception {
        FlinkSql flink = flink(version);
        List<String> statements =
                Stream.of(script.replaceAll("(?m)^--.*$", "").split(";"))
                        .map(String::strip)
                        .filter(text -> !text.isEmpty())
                        .collect(Collectors.toList());
        for (String statement : statements) {
            if (statement.startsWith("CREATE CATALOG")) {
                flink.execute("USE CATALOG default_catalog");
                flink.execute("DROP CATALOG fluss");
            }
            List<Map<String, String>> rows = flink.execute(filledIn(statement));
            assertThat(rows).as(statement).isNotEmpty();
            if (statement.matches("(?s)CALL sys.compact(_kv)?\\(.*")) {
                // It may have no bucket: these tables have nothing to gain.
                assertThat(operations.awaitEnd(rows.get(0).get("operation_id")).getStatus())
                        .as(statement)
                        .isEqualTo(CompactionStatus.SUCCEEDED);
            }
        }
        return statements.size();
    }

    @Test
    void everyCommandWorks() throws Exception {
        List<String> commands = new ArrayList<>();
        for (Path page : pages()) {
            commands.addAll(found(page, "(?m)(?:^|`)(dredge cluster [^`\n]+)"));
        }
        assertThat(commands).hasSizeGreaterThan(10);
        for (String command : commands) {
            Cli.typed(cluster, filledIn(command)).exitsWith(0);
        }
    }

    @Test
    void theJavaExampleWorks(@TempDir Path folder) throws Exception {
        String example =
                found(Checkout.ROOT.resolve("docs/java.md"), "(?s)```java\n(.*?)```").get(0);
        String program =
                "import dev.dredge.*; import org.apache.fluss.client.*; import org.apache.fluss.config.*;"
                        + " import org.apache.fluss.metadata.*; class Example {"
                        + " public static void main(String[] servers) throws Exception {"
                        + " var settings = java.util.Map.of(\"bootstrap.servers\", servers[0]);"
                        + " try (Connection connection ="
                        + " ConnectionFactory.createConnection(Configuration.fromMap(settings))) {"
                        + example
                        + "}}}";
        String source = Files.writeString(folder.resolve("Example.java"), program).toString();
        String java = ProcessHandle.current().info().command().orElseThrow();
        String classPath = System.getProperty("java.class.path");
        int known = operations.ids().size();

        Process run =
                new ProcessBuilder(java, "-cp", classPath, source, cluster.bootstrapServers())
                        .redirectErrorStream(true)
                        .start();

        String output = new String(run.getInputStream().readAllBytes(), UTF_8);
        assertThat(run.waitFor()).as(output).isZero();
        assertThat(operations.ids()).hasSize(known + 1);
    }

    @Test
    void theReferenceHasEveryProcedureAndColumn() throws Exception {
        FlinkSql flink = flink(Flink.V2_2);
        assertThat(
                        flink.execute("SHOW PROCEDURES").stream()
                                .flatMap(row -> row.values().stream())
                                .filter(name -> name.matches(".*(compact|_kv$).*")))
                .containsExactlyInAnyOrderElementsOf(found(REFERENCE, "(?m)^\\| `(sys\\.\\w+)\\("));

        Map<String, String> calls =
                Map.of(
                        "Operation",
                        "get_compaction('" + ended + "')",
                        "Bucket",
                        "list_compaction_buckets('" + ended + "')",
                        "Table",
                        "inspect_kv(`table` => 'shop.orders')",
                        "Server",
                        "list_compaction_servers()",
                        "Schedule",
                        "schedule_compaction(`name` => 'once', `table` => 'shop.orders')",
                        "Overview",
                        "compaction_overview()");
        for (Map.Entry<String, String> call : calls.entrySet()) {
            String section =
                    found(REFERENCE, "(?s)### " + call.getKey() + " columns\n(.*?)\n#").get(0);
            Stream<String> documented =
                    section.lines()
                            .filter(line -> line.startsWith("| `"))
                            .flatMap(line -> Stream.of(line.split("\\|")[1].split(",")))
                            .map(name -> name.replace("`", "").strip());
            assertThat(flink.execute("CALL sys." + call.getValue()).get(0).keySet())
                    .containsExactlyElementsOf(documented.collect(Collectors.toList()));
        }
    }

    /**
     * Gives the example an operation of the kind that it needs, and a free cluster if it starts
     * one.
     */
    private static String filledIn(String example) throws Exception {
        String id = ended;
        if (STEERS.matcher(example).find()) {
            id = slowOperation();
        } else if (example.contains("continue")) {
            id = slowOperation();
            operations.cancelActive();
        } else {
            operations.cancelActive();
        }
        return example.replace("<id>", id).replace("localhost:9123", cluster.bootstrapServers());
    }

    private static String slowOperation() throws Exception {
        operations.cancelActive();
        // A few rows are enough: the second bucket of a server waits for the first one's step.
        slow.upsert(IntStream.range(0, 400), 0);
        return admin.compact(CompactionRequest.table(slow.path(), RECLAIM).withOptions(CRAWL))
                .get();
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Checkout.ROOT.resolve("docs"))) {
            return docs.filter(page -> page.toString().endsWith(".md"))
                    .sorted()
                    .collect(Collectors.toList());
        }
    }

    private static List<String> found(Path page, String pattern) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toList());
    }
}
