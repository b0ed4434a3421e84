package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.CompactionStyle;
import org.rocksdb.RemoveEmptyValueCompactionFilter;

/** The owner finds the same rows and options afterwards, and all its other files. */
class PromiseTest {
    @TempDir Path temp;
    private Path folder;

    @BeforeEach
    void name() {
        folder = temp.resolve("db");
    }

    @Test
    void compactsEveryColumnFamilyAndTouchesNothingElse() throws Exception {
        Owner owner = new Owner(folder).with("a: b#é表", options -> {}).filled();
        owner.with("empty", options -> {}).open().main().put(7000, 7100, 1).delete(0, 900, 1);
        owner.close();
        Files.writeString(folder.resolve("7.sst"), "RocksDB would delete this");
        Files.writeString(Files.createDirectory(folder.resolve("notes")).resolve("a"), "text");
        Map<String, String> others = Tree.state(folder);
        others.keySet().removeIf(name -> name.matches("\\d{6}\\..*|MANIFEST.*|CURRENT"));

        Command run = compact(folder);

        long rows = owner.main().rows.size() + owner.family("a: b#é表").rows.size();
        assertThat(run.number("verified_rows")).isEqualTo(rows);
        assertThat(run.number("total.after.tombstones")).isZero();
        assertThat(run.number("bytes_after")).isLessThan(run.number("bytes_before") * 2 / 3);
        assertThat(Tree.sstBytes(folder)).isEqualTo(run.number("bytes_after") + 25);
        assertThat(Tree.files(folder, "MANIFEST.*|\\.dredge")).hasSize(1);
        assertThat(Tree.state(folder)).containsAllEntriesOf(others);
        owner.checkRowsIn(folder);

        Map<String, String> compacted = Tree.state(folder);
        assertThat(compact(folder).number("total.steps")).isZero();
        assertThat(Tree.state(folder)).isEqualTo(compacted);

        owner.open().main().put(0, 7000, 5).flushTo(3).delete(0, 50, 1);
        owner.close();
        owner.checkRowsIn(folder);
    }

    @Test
    void newFilesBelongToTheOwner() throws Exception {
        new Owner(folder).filled();
        // Only root can give files away. Anyone can see that their mode is kept.
        int own = (Integer) Files.getAttribute(folder, "unix:uid");
        for (Path path : Tree.walk(folder)) {
            Files.setAttribute(path, "unix:uid", own == 0 ? 4321 : own);
            String mode = path.equals(folder) ? "rwxr-x---" : "rw-r-----";
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
        }
        String attributes = "unix:uid,gid,mode";
        Map<String, Object> before = Files.readAttributes(folder.resolve("CURRENT"), attributes);

        compact(folder, "--output", temp.resolve("copy"));
        compact(folder);

        for (Path place : List.of(folder, temp.resolve("copy"))) {
            for (Path file : Tree.files(place, ".*")) {
                assertThat(Files.readAttributes(file, attributes)).as("%s", file).isEqualTo(before);
            }
        }
    }

    @Test
    void takesOnlyTheColumnFamiliesNamed() throws Exception {
        Owner owner = new Owner(folder).with("picked", options -> {}).filled();
        owner.with("queue", options -> options.setCompactionStyle(CompactionStyle.FIFO));
        owner.open().family("queue").put(0, 100, 1).flush();
        owner.close();

        compact(folder, "--column-family", "picked");

        Command after = dredge("inspect", folder, "--json");
        assertThat(after.number("column_families.0.survey.census.tombstones")).isPositive();
        assertThat(after.number("column_families.1.survey.census.tombstones")).isZero();
        owner.checkRowsIn(folder);
    }

    @Test
    void saysThatACompactionFilterDidNotRun() throws Exception {
        try (RemoveEmptyValueCompactionFilter filter = new RemoveEmptyValueCompactionFilter()) {
            Owner owner = new Owner(folder).with("default", o -> o.setCompactionFilter(filter));
            owner.filled();

            Command run = dredge("compact", folder).exits(0);

            assertThat(run.out).contains("Expired rows are not removed", "RemoveEmptyValue");
            assertThat(compact(folder).number("total.steps")).isZero();
            owner.checkRowsIn(folder);
        }
    }

    @Test
    void outputLeavesTheSourceUntouchedAndStandsAlone() throws Exception {
        Owner owner = new Owner(folder).with("clean", options -> {}).open();
        owner.family("clean").put(0, 2000, 1).flushTo(3);
        owner.main().fill().put(7000, 7100, 1);
        owner.close();
        Files.writeString(folder.resolve("offsets"), "42");
        Map<String, String> before = Tree.state(folder);
        Path output = temp.resolve("new/copy");

        Command run = compact(folder, "--output", output);

        assertThat(Tree.state(folder)).isEqualTo(before);
        assertThat(run.number("total.after.tombstones")).isZero();
        assertThat(Tree.files(temp.resolve("new"), ".*")).containsExactly(output);
        assertThat(output.resolve("offsets")).hasContent("42");
        assertThat(dredge("compact", folder, "--output", output).exits(2).err).contains("exists");
        assertThat(dredge("compact", folder, "--output", folder.resolve("x")).exits(2).err)
                .contains("inside");
        Tree.delete(folder);
        owner.checkRowsIn(output);
    }

    @Test
    void takesPathsAsPeopleTypeThem() throws Exception {
        Owner owner = new Owner(folder).filled();
        Path odd = Tree.copy(folder, temp.resolve("my données/表 -a;b=c{#\u001b[2J\n"));
        Path link = Files.createSymbolicLink(temp.resolve("link"), odd);

        Command run = dredge("compact", link + "/", odd + "/.", folder + "//").exits(0);

        assertThat(run.out).contains("2 databases");
        assertThat(link).isSymbolicLink();
        assertThat(dredge("inspect", odd).exits(0).out).contains("表 -a;b=c{#\\u{1b}[2J\\n:");
        assertThat(Tree.sstBytes(odd)).isLessThan(400_000);
        owner.checkRowsIn(odd);
    }

    @Test
    void findsNestedDatabasesAndGoesOnAfterARefusal() throws Exception {
        Path root = temp.resolve("root");
        Owner outer = new Owner(root.resolve("a")).filled();
        Owner inner = new Owner(root.resolve("a/deep/b")).filled();
        Owner busy = new Owner(root.resolve("0")).filled().open();
        Files.createSymbolicLink(root.resolve("elsewhere"), new Owner(folder).filled().folder);
        Map<String, String> unfollowed = Tree.state(folder);

        Command copied = dredge("compact", "-r", root, "--output", temp.resolve("out"), "--json");
        Command run = dredge("compact", "--recursive", root, "--json");
        busy.close();

        for (Command each : List.of(copied, run)) {
            assertThat(each.exits(2).at("databases").getAsJsonArray()).hasSize(3);
            assertThat(each.get("error.code").getAsString()).isEqualTo("IN_USE");
            assertThat(each.at("databases.2.total.steps").getAsInt()).isPositive();
        }
        assertThat(Tree.state(folder)).isEqualTo(unfollowed);
        outer.checkRowsIn(temp.resolve("out/a"));
        inner.checkRowsIn(temp.resolve("out/a/deep/b"));
        inner.checkRowsIn(inner.folder);
    }
}
