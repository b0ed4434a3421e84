package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** What people type into Flink SQL, right and wrong. The cases are in the two resource files. */
class TypedInputTest extends SharedClusterTest {
    private static FlinkSql flink;

    @BeforeAll
    static void createTables() throws Exception {
        Shop.create(cluster);
        flink = flink(Flink.V1_20);
    }

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(resources = "/accepted-calls.txt", delimiter = '|')
    void isUnderstood(String call, String mode, String targets) throws Exception {
        Map<String, String> submitted = flink.singleRow("CALL sys." + call);

        assertThat(submitted).containsEntry("compaction_type", mode);
        assertThat(Shop.names(operations.awaitSuccess(submitted.get("operation_id"))))
                .containsExactlyInAnyOrder(targets.split(" +"));
    }

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(resources = "/refused-calls.txt", delimiter = '|')
    void isRefusedWithARemedyAndStartsNothing(String call, String code, String phrases)
            throws Exception {
        List<String> before = operations.ids();

        assertThatThrownBy(() -> flink.execute("CALL sys." + call))
                .isInstanceOf(FlinkSql.StatementException.class)
                .hasMessageContaining(code + ": ")
                .hasMessageContainingAll(phrases.split(" *; *"));

        assertThat(operations.ids()).isEqualTo(before);
    }
}
