package dev.dredge.offline;

import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.StateDirectory;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A state directory that Kafka Streams wrote, with a table and a window store. */
@Tag("kafka")
class KafkaStreamsTest {
    @TempDir Path temp;
    private Path state;
    private List<String> rows;

    @BeforeEach
    void writeState() throws Exception {
        state = temp.resolve("state");
        TopologyTestDriver driver = start(state);
        StringSerializer text = new StringSerializer();
        TestInputTopic<String, String> users = driver.createInputTopic("users", text, text);
        TestInputTopic<String, String> clicks = driver.createInputTopic("clicks", text, text);
        for (int round = 0; round < 3; round++) {
            for (int user = 0; user < 60; user++) {
                boolean leaves = round == 2 && user % 3 > 0;
                users.pipeInput("user" + user, leaves ? null : "name " + round, round);
                clicks.pipeInput("user" + user % 5, "click", 60_000L * round);
            }
        }
        rows = read(driver);
        // Closing the driver itself would delete its state.
        driver.getAllStateStores().values().forEach(StateStore::close);
    }

    @Test
    void readsTheSameRowsFromItsCompactedStores() throws Exception {
        Command run = dredge("compact", "--recursive", state, "--verify", "--json").exits(0);

        assertThat(run.out).contains("rocksdb/users", "clicks/clicks.0");
        assertThat(dredge("inspect", "-r", state, "--json").out)
                .doesNotContainPattern("stones\": [1-9]");
        try (TopologyTestDriver driver = start(state)) {
            assertThat(read(driver)).hasSize(20 + 15).isEqualTo(rows);
        }
    }

    @Test
    void honoursTheLockOfARunningApplication() throws Exception {
        StreamsConfig config = new StreamsConfig(settings(state));
        try (StateDirectory running = new StateDirectory(config, Time.SYSTEM, true, false)) {
            running.initializeProcessId();
            assertAllRefused(2);
        }
    }

    /** Before version 2.8, each task had a lock of its own. */
    @Test
    void honoursTheLockOfATask() throws Exception {
        Path file = Files.createFile(state.resolve("shop/0_0/.lock"));
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
                FileLock lock = channel.lock()) {
            assertThat(lock.isValid()).isTrue();
            assertAllRefused(2);
        }
    }

    private void assertAllRefused(int stores) throws Exception {
        Map<String, String> before = Tree.state(state);
        Command run = dredge("compact", "--recursive", state).exits(2);
        assertThat(run.err.lines())
                .hasSize(stores)
                .allMatch(line -> line.contains("Kafka Streams"));
        assertThat(Tree.state(state)).isEqualTo(before);
    }

    private static TopologyTestDriver start(Path state) {
        StreamsBuilder builder = new StreamsBuilder();
        builder.table("users", Materialized.as("users"));
        builder.stream("clicks")
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofHours(1)))
                .count(Materialized.as("clicks"));
        return new TopologyTestDriver(builder.build(), settings(state));
    }

    private static Properties settings(Path state) {
        Properties settings = new Properties();
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "shop");
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "127.0.0.1:1");
        settings.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
        settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
        settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
        return settings;
    }

    private static List<String> read(TopologyTestDriver driver) {
        List<String> found = new ArrayList<>();
        try (KeyValueIterator<?, ?> users = driver.getKeyValueStore("users").all();
                KeyValueIterator<?, ?> clicks = driver.getWindowStore("clicks").all()) {
            users.forEachRemaining(row -> found.add(row.toString()));
            clicks.forEachRemaining(row -> found.add(row.toString()));
        }
        return found;
    }
}
