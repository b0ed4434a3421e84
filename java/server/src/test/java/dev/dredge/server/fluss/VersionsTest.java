package dev.dredge.server.fluss;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Stand-ins with the signatures of Fluss 1.0. Rust's tests read the same message. */
class VersionsTest {
    private static final Path MESSAGE = Path.of("../../native/control/tests/fixtures/guards.json");

    private static final File FOLDER =
            new File(".") {
                private static final long serialVersionUID = 1;

                @Override
                public long getTotalSpace() {
                    return 1000;
                }

                @Override
                public long getUsableSpace() {
                    return 200;
                }
            };

    public static final class ReplicaManager {
        public boolean isDiskWriteLocked() {
            return false;
        }

        public DiskUsageMonitor getDiskUsageMonitor() {
            return new DiskUsageMonitor();
        }
    }

    public static final class DiskUsageMonitor {
        public double getWriteLimitRatio() {
            return 0.85;
        }
    }

    public static final class KvTablet {
        public float currentPressure() {
            return 0;
        }
    }

    @Test
    void readsTheGuardsOfANewerFluss() throws Exception {
        assertThat(Versions.guards(new ReplicaManager(), new KvTablet(), FOLDER))
                .isEqualTo(JsonParser.parseString(Files.readString(MESSAGE)));
    }

    @Test
    void aRowTtlIsKnownOnlyWithTheLayoutOfItsValues() {
        assertThat(
                        Versions.rowTtl(
                                Map.of(
                                        "table.kv.ttl", "2 h",
                                        "table.kv.value-layout-version", "2")))
                .hasToString("{\"millis\":7200000,\"timestamp_offset\":0}");
        assertThat(
                        Versions.rowTtl(
                                Map.of("table.kv.row.ttl", "1s", "table.kv.format-version", "3")))
                .hasToString("{\"millis\":1000,\"timestamp_offset\":2}");
        assertThat(
                        Versions.rowTtl(
                                Map.of("table.kv.ttl", "2h", "table.kv.value-layout-version", "3")))
                .isNull();
        assertThat(Versions.rowTtl(Map.of("table.kv.value-layout-version", "2"))).isNull();
    }

    @Test
    void aFlussWithoutGuardsHasOnlyItsDisk() throws Exception {
        JsonObject guards = Versions.guards(new Object(), new Object(), FOLDER);
        guards.entrySet().removeIf(guard -> guard.getValue().isJsonNull());
        assertThat(guards.keySet()).containsExactly("disk_total_bytes", "disk_free_bytes");
    }
}
