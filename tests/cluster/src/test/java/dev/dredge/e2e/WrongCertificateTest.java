package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Security;
import dev.dredge.harness.Server;
import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** ZooKeeper's certificate is trusted, but names another host. Fluss is told not to mind. */
class WrongCertificateTest {
    @Test
    void flussServesAndDredgeDoesNotConnect() throws Exception {
        try (LocalCluster cluster = new LocalCluster("wrong-certificate", 1)) {
            Security.secureZooKeeper(cluster, "dns:elsewhere.invalid");
            List<Server> all = new ArrayList<>(cluster.flussServers());
            all.add(cluster.zooKeeper());
            all.forEach(server -> server.addJvmFlag("-Dzookeeper.ssl.hostnameVerification=false"));
            String cause = "whose certificate must name that host";
            cluster.flussServers().forEach(server -> server.expectInsteadOfReady(cause));
            cluster.start();

            SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 1);
            table.loadAndDeleteHalf(100);
            assertThat(table.wrongRows()).isEmpty();
            for (FlussServer server : cluster.flussServers()) {
                assertThat(server.log()).contains(cause).doesNotContain("Dredge is ready");
            }
            CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);
            assertThat(failureOf(cluster.compactions().compact(request)))
                    .hasMessageContaining("ZooKeeper");
        }
    }
}
