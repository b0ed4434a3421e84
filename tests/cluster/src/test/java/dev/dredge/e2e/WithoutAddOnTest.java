package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.CompactionException;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.LocalCluster;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WithoutAddOnTest {
    @Test
    void callsSayHowToInstallDredgeAndTheCatalogStillServesFluss() throws Exception {
        try (LocalCluster cluster = new LocalCluster("without-add-on", 1)) {
            cluster.flussServers().forEach(server -> server.setAddOn(false));
            cluster.start();
            FlinkSql flink = cluster.startFlinkWithCatalog(Flink.V1_20);

            CompactionException refusal =
                    Operations.failureOf(cluster.compactions().listCompactions());

            assertThat(refusal.getCode()).isEqualTo("NOT_INSTALLED");
            assertThat(refusal.isRetryable()).isFalse();
            assertThatThrownBy(() -> flink.execute("CALL sys.compact_kv(`database` => '*')"))
                    .hasMessageContainingAll(
                            "NOT_INSTALLED", "dredge-fluss.jar", "metrics.reporters");
            assertThat(Cli.start(cluster, "servers").exitsWith(1).err())
                    .contains("dredge-fluss.jar");
            assertThat(flink.execute("SHOW DATABASES"))
                    .flatExtracting(Map::values)
                    .containsExactly("fluss");
        }
    }
}
