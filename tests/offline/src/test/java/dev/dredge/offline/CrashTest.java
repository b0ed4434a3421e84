package dev.dredge.offline;

import static dev.dredge.offline.Command.KILLED;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Command.faultPoints;
import static dev.dredge.offline.Command.withFault;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whenever a run ends, the owner can open the database, and the same command goes on. */
class CrashTest {
    private static final int ROUNDS = Integer.getInteger("dredge.rounds", 6);

    /** This class runs with three versions of RocksJava, and one of them gets the other engine. */
    private static final String ENGINE = Owner.VERSION == 8 ? "--engine=rocksdb" : "--engine=auto";

    private static final List<String> SMALL_STEPS =
            List.of("--disk-budget", "200kb", "--threads", "1", "--verify", "--json", ENGINE);

    @TempDir Path temp;
    private Owner owner;
    private int copies;

    @BeforeEach
    void fill() throws Exception {
        owner = new Owner(temp.resolve("db")).with("second", options -> {}).filled();
        owner.open().main().put(7000, 7100, 1);
        owner.close();
    }

    private Path copy() throws Exception {
        return Tree.copy(owner.folder, temp.resolve("copy" + copies++));
    }

    private Path killedHalfWay() throws Exception {
        long points = faultPoints("compact", copy(), SMALL_STEPS);
        Path folder = copy();
        withFault("kill", points / 2, "compact", folder, SMALL_STEPS).exits(KILLED);
        return folder;
    }

    private Command finish(Path folder, Object... flags) throws Exception {
        Command run = dredge("compact", folder, SMALL_STEPS, List.of(flags)).exits(0);
        assertThat(run.number("total.after.tombstones")).isZero();
        assertThat(folder.resolve(".dredge")).doesNotExist();
        assertThat(Tree.sstBytes(folder)).isEqualTo(run.number("total.after.live_bytes"));
        owner.checkRowsIn(folder);
        return run;
    }

    @Test
    void survivesKillsAtRandomPoints() throws Exception {
        long points = faultPoints("compact", copy(), SMALL_STEPS);
        Random random = new Random(Owner.VERSION);
        for (int round = 0; round < ROUNDS; round++) {
            Path folder = copy();
            // The first publication comes early, and is unlike the others.
            int first = 1 + random.nextInt((int) points * (round % 2 == 0 ? 9 : 1) / 10);
            withFault("kill", first, "compact", folder, SMALL_STEPS).exits(KILLED);
            owner.checkRowsIn(folder);
            withFault("kill", 1 + random.nextInt(100), "compact", folder, SMALL_STEPS);
            owner.checkRowsIn(folder);

            assertThat(finish(folder).noteCodes()).doesNotContain("STARTED_AGAIN");
        }
    }

    @Test
    void aRecordOfItsOwnThatWasCutOffLeavesNothingBehind() throws Exception {
        Path folder = killedHalfWay();
        Files.write(
                Tree.last(folder, "MANIFEST.*"), new byte[] {1, 2, 3}, StandardOpenOption.APPEND);
        Files.copy(Tree.last(folder, ".*sst"), folder.resolve("009999.sst"));

        finish(folder);

        assertThat(Tree.files(folder, "MANIFEST.*")).hasSize(1);
    }

    @Test
    void survivesAFullDiskAtRandomPoints() throws Exception {
        long points = faultPoints("compact", copy(), SMALL_STEPS);
        Random random = new Random(Owner.VERSION);
        for (int round = 0; round < ROUNDS; round++) {
            Path folder = copy();
            int at = 1 + random.nextInt((int) points * (round % 2 == 0 ? 8 : 1) / 10);

            Command run = withFault("full", at, "compact", folder, SMALL_STEPS).exits(1);

            assertThat(run.get("error.message").getAsString()).contains("No space", "Free some");
            // The owner needs room to open it, so nothing unfinished may stay.
            Command left = dredge("inspect", folder, "--json");
            assertThat(Tree.sstBytes(folder))
                    .isEqualTo(
                            left.number("column_families.0.survey.census.live_bytes")
                                    + left.number("column_families.1.survey.census.live_bytes"));
            owner.checkRowsIn(folder);
            finish(folder);
        }
    }

    @Test
    void aResumedRunKeepsItsStatisticsAndRepeatsLittle() throws Exception {
        Command whole = finish(copy());
        Path folder = killedHalfWay();
        assertThat(dredge("inspect", folder, "--json").noteCodes()).contains("UNFINISHED");

        Command resumed = finish(folder);

        assertThat(resumed.get("resumed").getAsBoolean()).isTrue();
        for (String figure : List.of("bytes_before", "total.before", "verified_rows")) {
            assertThat(resumed.get(figure)).isEqualTo(whole.get(figure));
        }
        long written = whole.number("total.bytes_written");
        assertThat(resumed.number("total.bytes_written"))
                .isBetween(written * 8 / 10, written * 11 / 10);
    }

    @Test
    void ctrlCStopsInOrder() throws Exception {
        long points = faultPoints("compact", copy(), SMALL_STEPS);
        Path folder = copy();

        Command stopped = withFault("interrupt", points / 3, "compact", folder, SMALL_STEPS);

        assertThat(stopped.exits(130).get("finished").getAsBoolean()).isFalse();
        assertThat(Tree.files(folder.resolve(".dredge"), ".*")).hasSize(1);
        owner.checkRowsIn(folder);
        assertThat(finish(folder).number("total.steps"))
                .isGreaterThan(stopped.number("total.steps"));
    }

    @Test
    void startsAgainWhenTheProgressCannotBeTrusted() throws Exception {
        Path killed = killedHalfWay();
        Path damaged = Tree.copy(killed, temp.resolve("damaged"));
        Tree.edit(damaged.resolve(".dredge/progress.json"), "\"steps\":", "\"steps\":1");
        assertThat(finish(damaged).err).contains("is damaged. Starting again");

        Path newer = Tree.copy(killed, temp.resolve("newer"));
        Tree.edit(newer.resolve(".dredge/progress.json"), "\"format\":1", "\"format\":2");
        assertThat(finish(newer).err).contains("newer Dredge");

        Path opened = Tree.copy(killed, temp.resolve("opened"));
        owner.checkRowsByOpening(opened);
        assertThat(finish(opened).err).contains("does not match");

        Path otherwise = Tree.copy(killed, temp.resolve("otherwise"));
        assertThat(finish(otherwise, "--set=block_size=8kb").err).contains("other settings");

        assertThat(finish(killed, "--no-resume").get("resumed").getAsBoolean()).isFalse();
    }

    @Test
    void anUnfinishedCopyIsNeverVerifiedAgainstItself() throws Exception {
        Path output = temp.resolve("out/db");
        List<Object> command = List.of("compact", owner.folder, "--output", output);
        List<String> unverified = SMALL_STEPS.subList(0, 4);
        long points = faultPoints(command, unverified);
        Tree.delete(output);
        withFault("kill", points / 2, command, unverified).exits(KILLED);

        assertThat(dredge(command, SMALL_STEPS).exits(0).err).contains("the source's digests");

        owner.checkRowsIn(output);
    }

    @Test
    void survivesKillsAmongSeveralThreads() throws Exception {
        List<String> flags = List.of("--disk-budget", "600kb", ENGINE);
        // How many calls several threads make depends on their timing. One makes about the fewest.
        long points = faultPoints("compact", copy(), flags, "--threads=1");
        for (int tenths = 1; tenths <= 5; tenths++) {
            Path folder = copy();
            withFault("kill", points * tenths / 10, "compact", folder, flags, "--threads=3")
                    .exits(KILLED);
            owner.checkRowsIn(folder);
            finish(folder);
        }
    }

    @Test
    void anOutputAppearsWholeOrNotAtAll() throws Exception {
        Path output = temp.resolve("out/db");
        List<Object> command = List.of("compact", owner.folder, "--output", output);
        Map<String, String> source = Tree.state(owner.folder);
        long points = faultPoints(command, SMALL_STEPS);
        for (long at : List.of(3L, points / 2, points * 9 / 10)) {
            Tree.delete(output);
            withFault("kill", at, command, SMALL_STEPS).exits(KILLED);
            assertThat(output).doesNotExist();

            Command run = dredge(command, SMALL_STEPS).exits(0);

            if (at <= points / 2) {
                assertThat(run.get("resumed").getAsBoolean()).isEqualTo(at > 3);
            }
            assertThat(Tree.walk(output)).noneMatch(Files::isSymbolicLink);
            assertThat(Tree.files(output.getParent(), ".*")).containsExactly(output);
            owner.checkRowsIn(output);
        }
        assertThat(Tree.state(owner.folder)).isEqualTo(source);
    }
}
