package dev.dredge.offline;

import static dev.dredge.offline.Command.KILLED;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Command.faultPointsOf;
import static dev.dredge.offline.Command.withFault;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The earlier release's real command leaves work half done, and this one finishes it. */
@Tag("upgrade")
class UpgradeFolderTest {
    private static final List<String> SMALL_STEPS =
            List.of("--disk-budget", "200kb", "--threads", "1", "--json");

    private final Path earlier =
            Path.of(
                    requireNonNull(
                            System.getenv("DREDGE_EARLIER_DIST"),
                            "This test needs the earlier release. Run tests/release/upgrade.sh."),
                    "dredge");

    @TempDir Path temp;

    @Test
    void theFixtureIsWhatTheEarlierCommandOffers() throws Exception {
        assertThat(Surface.of(earlier, temp)).containsExactlyElementsOf(Surface.released());
    }

    @ParameterizedTest
    @ValueSource(strings = {"native", "rocksdb"})
    void aCompactionIsFinished(String engine) throws Exception {
        Owner owner = new Owner(temp.resolve("db")).with("second", options -> {}).filled();
        owner.open().main().put(7000, 7100, 1);
        owner.close();
        Path trial = Tree.copy(owner.folder, temp.resolve("trial"));
        long points = faultPointsOf(earlier, "compact", trial, SMALL_STEPS);
        for (int tenths = 1; tenths < 10; tenths++) {
            Path folder = Tree.copy(owner.folder, temp.resolve("copy" + tenths));
            withFault(earlier, "kill", points * tenths / 10, "compact", folder, SMALL_STEPS)
                    .exits(KILLED);

            Command run = dredge("compact", folder, SMALL_STEPS, "--engine", engine).exits(0);

            assertThat(run.noteCodes()).as("%s", run).doesNotContain("STARTED_AGAIN");
            assertThat(run.get("resumed").getAsBoolean() || tenths == 1).as("%s", run).isTrue();
            assertThat(run.number("total.after.tombstones")).isZero();
            assertThat(folder.resolve(".dredge")).doesNotExist();
            assertThat(Tree.sstBytes(folder)).isEqualTo(run.number("total.after.live_bytes"));
            owner.checkRowsIn(folder);
        }
    }

    @Test
    void aVerifiedCompactionStartsAgainAndSaysWhy() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        Path trial = Tree.copy(owner.folder, temp.resolve("trial"));
        long points = faultPointsOf(earlier, "compact", trial, SMALL_STEPS, "--verify");
        List<Object> command = List.of("compact", owner.folder, SMALL_STEPS, "--verify");
        withFault(earlier, "kill", points / 2, command).exits(KILLED);

        Command run = dredge(command).exits(0);

        assertThat(run.out).contains("STARTED_AGAIN", "an earlier Dredge's digests");
        assertThat(run.number("total.after.tombstones")).isZero();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void aCopyIsFinished() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        Path output = temp.resolve("out/db");
        List<Object> command = List.of("compact", owner.folder, "--output", output, SMALL_STEPS);
        long points = faultPointsOf(earlier, command);
        Tree.delete(output);
        withFault(earlier, "kill", points / 2, command).exits(KILLED);

        Command run = dredge(command).exits(0);

        assertThat(run.get("resumed").getAsBoolean()).as("%s", run).isTrue();
        assertThat(Tree.files(output.getParent(), ".*")).containsExactly(output);
        owner.checkRowsIn(output);
    }

    @Test
    void aDefragIsFinished() throws Exception {
        Path output = temp.resolve("small");
        List<Owner> chain = new ArrayList<>();
        List<Object> command = new ArrayList<>(List.of("defrag", "--output", output, "--json"));
        try (Owner live = new Owner(temp.resolve("live")).open()) {
            live.main().put(0, 3000, 1).flushTo(3);
            for (int i = 0; i < 5; i++) {
                live.main().put(i, 3100, 100).delete(50 + i, 3000, 100).compactFully();
                chain.add(live.checkpoint(temp.resolve("s" + i)));
                command.add(chain.get(i).folder);
            }
        }
        long points = faultPointsOf(earlier, command);
        for (int fifths = 1; fifths < 5; fifths++) {
            Tree.delete(output);
            withFault(earlier, "kill", points * fifths / 5, command).exits(KILLED);

            dredge(command).exits(0);

            assertThat(Tree.files(output, ".*")).hasSameSizeAs(chain);
            for (Owner checkpoint : chain) {
                checkpoint.checkRowsIn(output.resolve(checkpoint.folder.getFileName()));
            }
            assertThat(Tree.sstBytes(output))
                    .as("the outputs share their files")
                    .isLessThan(Tree.sstBytes(chain.get(0).folder) * 12 / 10);
        }
    }
}
