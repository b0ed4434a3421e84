package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.ServerInfo;
import dev.dredge.TableInspection;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;
import dev.dredge.harness.SampleTable;
import java.util.List;
import java.util.Map;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** "Is it installed?", on a cluster whose roll-out has gone wrong in three ways. */
class RolloutTest {
    private static final int MISSING = 1;
    private static final int DISABLED = 2;
    private static final int OTHER_LAYOUT = 3;
    private static final String READY = "fluss_tabletserver_dredge_ready";

    @Test
    void everyServerThatIsNotReadyShowsAndHoldsBackWhatNeedsIt() throws Exception {
        try (LocalCluster cluster = new LocalCluster("rollout", 4)) {
            List<FlussServer> servers = cluster.tabletServers();
            servers.get(0).set("kv.rocksdb.use-bloom-filter", "TRUE");
            servers.get(MISSING).setAddOn(false);
            servers.get(DISABLED).set("dredge.auto.window", "22:00-06:00");
            Prometheus disabled = new Prometheus(servers.get(DISABLED));
            servers.get(OTHER_LAYOUT)
                    .set("kv.rocksdb.compression.per.level", "ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD");
            cluster.set("tablet-server.controlled-shutdown.max-retries", "0").start();
            CompactionAdmin admin = cluster.compactions();

            List<ServerInfo> listed = admin.listCompactionServers().get();
            assertThat(listed)
                    .extracting(ServerInfo::getStatus)
                    .containsExactly("READY", "READY", "MISSING", "DISABLED", "READY");
            assertThat(listed.get(0).getServerType()).isEqualTo("COORDINATOR");
            assertThat(listed.get(1).getDredgeVersion().orElseThrow())
                    .matches("\\d+\\.\\d+\\.\\d+");
            assertThat(listed.get(1 + DISABLED).getReason().orElseThrow())
                    .contains("dredge.auto.window", "no time zone");
            assertThat(listed.get(1).getLayoutFingerprint())
                    .isPresent()
                    .isNotEqualTo(listed.get(1 + OTHER_LAYOUT).getLayoutFingerprint());
            assertThat(Cli.start(cluster, "servers").exitsWith(1).out())
                    .containsPattern("tablet-1 .* MISSING .*dredge-fluss.jar")
                    .contains("The layouts differ");
            assertThat(disabled.scrape()).containsOnly(Map.entry(READY, 0.0));

            TablePath everywhere =
                    new SampleTable(cluster, TablePath.of("shop", "everywhere"), 4).path();
            CompactionRequest reclaim = CompactionRequest.table(everywhere, RECLAIM);
            assertThat(failureOf(admin.compact(reclaim))).hasMessageContaining("SERVER_NOT_READY");
            TableInspection partly = admin.inspect(reclaim).get().get(0);
            assertThat(partly.getUnseenBuckets()).isEqualTo(2);
            assertThat(partly.getUnseen())
                    .anyMatch(
                            line ->
                                    line.matches(
                                            "bucket \\d of shop.everywhere: .*server 1.*does not run Dredge.*"))
                    .anyMatch(line -> line.contains("server 2") && line.contains("Dredge is off"));

            servers.get(MISSING).stop();
            servers.get(DISABLED).stop();
            cluster.awaitRunningServersKnown();
            new SampleTable(cluster, TablePath.of("shop", "ready"), 2);
            Cli.start(cluster, "servers").exitsWith(0);
            assertThat(
                            Cli.start(
                                            cluster,
                                            "compact",
                                            "--table",
                                            "shop.ready",
                                            "--mode",
                                            "migrate")
                                    .exitsWith(1)
                                    .err())
                    .contains("MIGRATE needs one layout", "on server 0", "on server 3");
            Cli.start(cluster, "compact", "--table", "shop.ready").exitsWith(0);
        }
    }
}
