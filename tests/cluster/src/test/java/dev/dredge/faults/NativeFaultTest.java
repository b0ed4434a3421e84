package dev.dredge.faults;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rust as a guest in the JVM, under {@code -Xcheck:jni}. One TabletServer has the library of
 * tests/cluster/faulty, and the other servers have the one in dist/.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NativeFaultTest {
    private static final int FAULTY = 0;
    private static final int SOUND = 1;
    private static final int ROWS = 2000;
    private static final int EXIT_ON_SIGTERM = 128 + 15;

    /** A complaint is followed by the stack of the native method. RocksJava earns some. */
    private static final Pattern JNI_COMPLAINT =
            Pattern.compile("(WARNING|FATAL ERROR)[^\n]*\n\tat dev\\.dredge\\.");

    private static LocalCluster cluster;
    private static Operations operations;
    private static int tables;

    private SampleTable table;
    private Traffic traffic;

    @BeforeAll
    static void startCluster() throws Exception {
        cluster =
                new LocalCluster("native-faults", 2)
                        .set("default.replication.factor", "2")
                        .set("tablet-server.controlled-shutdown.max-retries", "1")
                        .set("dredge.control-interval", "100ms");
        Path faulty =
                Path.of(System.getProperty("dredge.library"))
                        .resolveSibling("examples/libfaulty.so");
        Libraries.replace(cluster.tabletServers().get(FAULTY), Files.readAllBytes(faulty));
        cluster.flussServers().forEach(server -> server.addJvmFlag("-Xcheck:jni"));
        cluster.start();
        operations = new Operations(cluster);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @BeforeEach
    void loadAndKeepWriting() throws Exception {
        table = new SampleTable(cluster, TablePath.of("shop", "orders" + ++tables), 2);
        table.loadAndDeleteHalf(ROWS);
        traffic = new Traffic(table, ROWS);
    }

    @AfterEach
    void stopWriting() throws Exception {
        traffic.stop();
    }

    @ParameterizedTest
    @ValueSource(strings = {"panic-in-worker", "panic-in-step"})
    void aPanicFailsOneBucketAndIsLogged(String fault) throws Exception {
        Path on = turnOn(fault);
        Outcomes outcomes;
        try {
            outcomes = outcomes(reclaim(null));
        } finally {
            Files.delete(on);
        }

        assertThat(outcomes.on(FAULTY).all()).containsExactly("INTERNAL");
        assertThat(outcomes.on(SOUND).all()).containsExactly("SUCCEEDED");
        // Rust's own report goes to standard error, which an operator may not keep.
        Pattern line = Pattern.compile("(WARN|ERROR) +NativeServer - .*a test asked for " + fault);
        Wait.until(
                "the log names the panic",
                () -> line.matcher(cluster.tabletServers().get(FAULTY).log()).find());
        assertAllSucceed(reclaim(null));
    }

    @Test
    void aShortDiskMeansWaitingAndThenWorkOrFailure() throws Exception {
        Path on = turnOn("short-disk");
        String id;
        try {
            Outcomes impatient = outcomes(reclaim("max-wait=500ms")).on(FAULTY);
            assertThat(impatient.all()).containsExactly("WAIT_EXCEEDED");
            assertThat(impatient.messageOf(0)).contains("flushing the memtables needs");

            // MIGRATE does not flush, but its snapshot does.
            CompactionRequest migrate = CompactionRequest.table(table.path(), MIGRATE);
            id = cluster.compactions().compact(migrate.withOptions("max-wait=500ms")).get();
            assertThat(outcomes(id).on(FAULTY).all()).containsExactly("WAIT_EXCEEDED");

            id = reclaim(null);
            assertThat(operations.awaitWaiting(id, "of free disk").getPhase()).contains("WAITING");
        } finally {
            Files.delete(on);
        }
        assertAllSucceed(id);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void theJvmsFindNoFaultWithJniAndExitDuringAnOperation() throws Exception {
        assertAllSucceed(reclaim(null));
        table.loadAndDeleteHalf(ROWS);
        turnOn("short-disk");
        operations.awaitWaiting(reclaim(null), "of free disk");

        List<FlussServer> servers = cluster.flussServers();
        for (FlussServer server : servers) {
            assertThat(Processes.jcmd(server, "Thread.print").lines())
                    .filteredOn(line -> line.startsWith("\"dredge"))
                    .isNotEmpty()
                    .allMatch(thread -> thread.contains(" daemon "));
        }
        for (FlussServer server : List.of(servers.get(1), servers.get(2), servers.get(0))) {
            server.stop();
            assertThat(server.exitCode()).isEqualTo(EXIT_ON_SIGTERM);
            assertThat(server.log())
                    .doesNotContainPattern(JNI_COMPLAINT)
                    .doesNotContain("handler modified", "A fatal error", "Dredge is off");
        }
    }

    private static Path turnOn(String fault) throws Exception {
        return Files.createFile(cluster.logFolder().resolve(fault));
    }

    private String reclaim(String options) throws Exception {
        CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);
        return cluster.compactions().compact(request.withOptions(options)).get();
    }

    private static Outcomes outcomes(String id) throws Exception {
        operations.awaitEnd(id);
        return new Outcomes(cluster.compactions().listCompactionBuckets(id).get());
    }

    private void assertAllSucceed(String id) throws Exception {
        operations.awaitSuccess(id);
        traffic.stop();
        assertThat(table.wrongRows()).isEmpty();
    }
}
