package dev.dredge.offline;

import static dev.dredge.offline.Command.KILLED;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Command.faultPoints;
import static dev.dredge.offline.Command.withFault;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;

/** Each output has exactly the rows of its checkpoint, for the library that wrote it. */
class DefragTest {
    @TempDir Path temp;
    private Owner live;
    private Path output;
    private final List<Owner> chain = new ArrayList<>();

    @BeforeEach
    void open() throws Exception {
        output = temp.resolve("small");
        live = new Owner(temp.resolve("live")).open();
        live.main().put(0, 3000, 1).flushTo(3);
    }

    @AfterEach
    void close() {
        live.close();
    }

    private void take() throws Exception {
        chain.add(live.checkpoint(temp.resolve("snapshots/s" + chain.size())));
    }

    /** Updates, deletes and inserts, in new files that share nothing with the last checkpoint. */
    private void churnAndTake(int times) throws Exception {
        for (int i = 0; i < times; i++) {
            int shift = chain.size();
            live.main().put(shift, 3100, 100).delete(50 + shift, 3000, 100).compactFully();
            take();
        }
    }

    private List<Object> command(Object... flags) {
        List<Object> words = new ArrayList<>(List.of("defrag", "--output", output, "--json"));
        chain.forEach(checkpoint -> words.add(checkpoint.folder));
        words.addAll(List.of(flags));
        return words;
    }

    private Command defrag(Object... flags) throws Exception {
        Map<String, String> inputs = Tree.state(temp.resolve("snapshots"));
        Command run = dredge(command(flags)).exits(0);
        assertThat(Tree.state(temp.resolve("snapshots"))).isEqualTo(inputs);
        assertThat(Tree.files(output, "\\..*")).isEmpty();
        checkOutputs(run.at("checkpoints").getAsJsonArray().size());
        return run;
    }

    private void checkOutputs(int count) throws Exception {
        assertThat(Tree.files(output, "s.*")).hasSize(count);
        for (Owner checkpoint : chain.subList(0, count)) {
            checkpoint.checkRowsIn(output.resolve(checkpoint.folder.getFileName()));
        }
    }

    /** For each checkpoint, the reason for a base, or else the kind of work. */
    private static List<String> work(Command run) {
        return run.at("checkpoints").getAsJsonArray().asList().stream()
                .map(JsonElement::getAsJsonObject)
                .map((JsonObject each) -> each.get(each.has("because") ? "because" : "work"))
                .map(JsonElement::getAsString)
                .collect(Collectors.toList());
    }

    @Test
    void laterCheckpointsCostOnlyTheirDifference() throws Exception {
        live.main().delete(0, 3000, 100).flush();
        take();
        live.main().put(1, 3000, 100).delete(2, 2000, 100).put(5000, 5005, 1).compactFully();
        take();
        churnAndTake(2);
        Files.writeString(chain.get(1).folder.resolve("note"), "mine");

        Command run = defrag();

        assertThat(work(run)).containsExactly("FIRST", "DIFFERENCE", "DIFFERENCE", "DIFFERENCE");
        assertThat(run.at("checkpoints.1.puts").getAsInt()).isEqualTo(35);
        assertThat(run.at("checkpoints.1.deletes").getAsInt()).isEqualTo(20);
        assertThat(Tree.sstBytes(output)).isLessThan(Tree.sstBytes(chain.get(0).folder) * 11 / 10);
        assertThat(run.at("bytes_after").getAsLong())
                .isBetween(Tree.sstBytes(output), run.at("bytes_before").getAsLong() / 3);
        assertThat(output.resolve("s1/note")).hasContent("mine");
        assertThat(Tree.last(output.resolve("s3"), "OPTIONS.*"))
                .hasSameBinaryContentAs(Tree.last(chain.get(3).folder, "OPTIONS.*"));
        Command first = dredge("inspect", output.resolve("s0"), "--json");
        assertThat(first.number("column_families.0.survey.entries")).isEqualTo(2970);
    }

    @Test
    void skipsTheRangesThatAreServedFromTheSameFiles() throws Exception {
        take();
        live.main().put(1000, 1010, 1).deleteRange(1005, 1020).flush();
        take();
        take();

        Command run = defrag();

        assertThat(run.at("checkpoints.1.rows_skipped").getAsInt()).isEqualTo(3000 - 21);
        assertThat(run.at("checkpoints.1.deletes").getAsInt()).isEqualTo(15);
        assertThat(run.at("checkpoints.2.bytes").getAsInt()).isZero();
    }

    @Test
    void followsColumnFamiliesThatComeAndGo() throws Exception {
        live.add("early").put(0, 300, 1);
        take();
        live.add("late").put(0, 50, 1);
        live.add("empty");
        take();
        live.drop("early");
        live.drop("late");
        live.add("late").put(25, 60, 1);
        take();

        assertThat(work(defrag())).containsExactly("FIRST", "DIFFERENCE", "DIFFERENCE");

        Owner last = chain.get(2).at(output.resolve("s2")).open();
        assertThat(last.family("late").handle.getID())
                .isEqualTo(live.family("late").handle.getID());
        last.add("newest").put(0, 10, 1);
        last.main().put(0, 3000, 7).compactFully();
        last.close();
        last.checkRowsIn(last.folder);
    }

    @Test
    void startsANewBaseWhenItMust() throws Exception {
        churnAndTake(14);
        live.main().delete(0, 2000, 1);
        take();
        live.close();
        live.with("default", o -> o.setCompressionType(CompressionType.ZSTD_COMPRESSION)).open();
        take();

        List<String> work = work(defrag());

        assertThat(work.subList(1, 13)).containsOnly("DIFFERENCE");
        assertThat(work).endsWith("MANY_DIFFERENCES", "LARGE_DIFFERENCE", "OPTIONS_CHANGED");
    }

    @Test
    void aPrefixKeepsNothingElseInAnyFile() throws Exception {
        live.add("other").put(0, 3000, 3);
        churnAndTake(3);
        for (Owner checkpoint : chain) {
            checkpoint.main().rows.keySet().removeIf(key -> !key.startsWith("1001"));
            checkpoint.family("other").rows.keySet().removeIf(key -> !key.startsWith("1001"));
        }

        assertThat(work(defrag("--prefix", "1001"))).endsWith("DIFFERENCE", "DIFFERENCE");

        for (Path file : Tree.files(output.resolve("s2"), ".*sst|MANIFEST.*")) {
            String content = new String(Files.readAllBytes(file), "ISO-8859-1");
            assertThat(content).doesNotContainPattern("100[02]\\d{3}\\x01");
        }
        assertThat(work(defrag("--prefix-hex", "31303031"))).containsOnly("NONE");
        assertThat(dredge(command()).exits(2).out).contains("another --prefix");
    }

    @Test
    void aPrefixThatNoKeyHasIsPointedOut() throws Exception {
        churnAndTake(1);

        Command run = dredge("defrag", chain.get(0).folder, "--output", output, "--prefix", "typo");

        assertThat(run.exits(0).err).contains("No key has this prefix");
    }

    @Test
    void aLongerChainDoesOnlyTheNewOnes() throws Exception {
        churnAndTake(3);
        assertThat(defrag("--limit", "2").at("remaining").getAsInt()).isOne();
        Map<String, String> first = Tree.state(output.resolve("s0"));
        // Its owner may use an input or an output in between.
        chain.get(1).checkRowsByOpening(chain.get(1).folder);
        Owner used = chain.get(1).at(output.resolve("s1")).open();
        used.main().put(0, 10, 1).flush();
        used.close();
        chain.get(1).main().rows.putAll(used.main().rows);
        churnAndTake(1);

        assertThat(work(defrag())).containsExactly("NONE", "NONE", "DIFFERENCE", "DIFFERENCE");
        assertThat(Tree.state(output.resolve("s0"))).isEqualTo(first);
    }

    @Test
    void anOutputDoesNotPassForThatOfAForkAtTheSameSequenceNumber() throws Exception {
        take();
        Path folder = chain.get(0).folder;
        Path original = Tree.copy(folder, temp.resolve("original"));
        for (String key : List.of("a", "b")) {
            Tree.delete(folder);
            Owner fork = chain.get(0).at(Tree.copy(original, folder)).open();
            fork.db.put(Owner.bytes(key), Owner.bytes("value"));
            fork.main().flush();
            fork.close();

            Command run = dredge(command()).exits(key.equals("a") ? 0 : 2);

            assertThat(run.out.contains("another checkpoint")).isEqualTo(key.equals("b"));
        }
    }

    @Test
    void aCrashOrAFullDiskLeavesNothingHalfMade() throws Exception {
        churnAndTake(3);
        int points = (int) faultPoints(command());
        Random random = new Random(Owner.VERSION);
        for (int round = 0; round < 6; round++) {
            Tree.delete(output);
            boolean kills = round % 3 > 0;
            int at = 1 + round * points / 7 + random.nextInt(points / 14);

            withFault(kills ? "kill" : "full", at, command()).exits(kills ? KILLED : 1);

            checkOutputs(Tree.files(output, "s.*").size());
            defrag();
        }
    }

    @Test
    void stopsAtTheTimeoutAndAtCtrlC() throws Exception {
        churnAndTake(3);

        withFault("pause", 5, command("--timeout", "10ms")).exits(3);
        Command stopped = withFault("interrupt", 5, command()).exits(130);

        assertThat(stopped.at("remaining").getAsInt()).isEqualTo(3);
        assertThat(output).isEmptyDirectory();
    }

    @Test
    void refusesABadChainBeforeItWritesAnything() throws Exception {
        churnAndTake(2);
        Path first = chain.get(0).folder;
        Path second = chain.get(1).folder;
        Owner stranger = new Owner(temp.resolve("stranger")).filled();
        live.close();
        live.open();
        Map<List<Path>, String> refusals =
                Map.of(
                        List.of(second, first), "oldest to newest",
                        List.of(first, stranger.folder), "another database",
                        List.of(first, Tree.copy(second, temp.resolve("b/s0"))), "named 's0'",
                        List.of(first, live.folder), "in use",
                        List.of(first, temp.resolve("missing")), "not a RocksDB database");

        for (Map.Entry<List<Path>, String> refusal : refusals.entrySet()) {
            Command run = dredge("defrag", refusal.getKey(), "--output", output);
            assertThat(run.exits(2).err).contains(refusal.getValue());
            assertThat(output).doesNotExist();
        }
        assertThat(dredge("defrag", first, "--output", first.resolve("in")).exits(2).err)
                .contains("holds the output");
        assertThat(dredge("defrag", first, "--output", first.getParent()).exits(2).err)
                .contains("where its own output would go");
        Files.createDirectories(output.resolve("s1"));
        assertThat(dredge("defrag", first, second, "--output", output).exits(2).err)
                .contains("not made by dredge defrag");
        dredge("defrag", first, "--output", output).exits(0);
        assertThat(dredge("defrag", temp.resolve("b/s0"), "--output", output).exits(2).err)
                .contains("another checkpoint of that name");
    }

    @Test
    void damageInAnInputOrInASharedFileIsNamedAndNotPassedOn() throws Exception {
        churnAndTake(2);
        defrag("--limit", "1");
        for (Path folder : List.of(chain.get(1).folder, output.resolve("s0"))) {
            Path file = Tree.last(folder, ".*sst");
            Tree.flipByte(file, 100);

            assertThat(dredge(command()).exits(1).out).contains(file + "' is damaged");

            assertThat(Tree.files(output, ".*")).hasSize(1);
            Tree.flipByte(file, 100);
        }
    }

    /** Copies that have gone different ways can have different rows in files that look alike. */
    @Test
    void anOutputWithWrongRowsIsNotKept() throws Exception {
        take();
        for (String value : List.of("a", "b")) {
            Path copy = Tree.copy(chain.get(0).folder, temp.resolve("snapshots/fork" + value));
            Owner fork = chain.get(0).at(copy).open();
            fork.db.put(Owner.bytes("key"), Owner.bytes(value));
            fork.main().flush();
            fork.close();
            chain.add(fork);
        }

        Command run = dredge(command()).exits(1);

        assertThat(run.at("error.code").getAsString()).isEqualTo("ROWS_DIFFER");
        assertThat(output.resolve("forkb")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void randomChainsMatchTheModel(int seed) throws Exception {
        Random random = new Random(seed * 100L + Owner.VERSION);
        live.close();
        live.with(
                "side",
                o ->
                        o.setLevelCompactionDynamicLevelBytes(seed == 1)
                                .setCompactionStyle(
                                        seed == 2
                                                ? CompactionStyle.UNIVERSAL
                                                : CompactionStyle.LEVEL));
        live.open().family("side").put(0, 1000, 1);
        while (chain.size() < 7) {
            for (int change = random.nextInt(5); change > 0; change--) {
                Owner.Family family = random.nextBoolean() ? live.main() : live.family("side");
                int from = random.nextInt(3200);
                int to = from + 1 + random.nextInt(400);
                switch (random.nextInt(7)) {
                    case 0:
                        family.deleteRange(from, to);
                        break;
                    case 1:
                        family.delete(from, to, 1 + random.nextInt(9));
                        break;
                    case 2:
                        family.compactFully();
                        break;
                    default:
                        family.put(from, to, 1 + random.nextInt(9));
                }
            }
            // A copy of the open database has its newest writes in the WAL.
            if (random.nextInt(3) == 0) {
                Path copy = temp.resolve("snapshots/s" + chain.size());
                chain.add(live.at(Tree.copy(live.folder, copy)));
            } else {
                take();
            }
        }

        assertThat(work(defrag("--threads", 1 + seed))).contains("DIFFERENCE");
    }
}
