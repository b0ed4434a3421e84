package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.StringAppendOperator;
import org.rocksdb.UInt64AddOperator;

/** Merge operands stay as they are, unless the user vouches for the operator's name. */
class OperandsTest {
    private static final String ONE = "\1\0\0\0\0\0\0\0";

    @TempDir Path temp;

    /** Three operands for one row, in two files and the WAL, beside a row that is deleted. */
    private Owner counting() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.with("default", options -> options.setMergeOperator(new UInt64AddOperator())).open();
        owner.main().put(5, 6, 1).merge(1, ONE, ONE).flush();
        owner.main().delete(5, 6, 1).merge(1, ONE, "\2" + ONE.substring(1)).flush();
        owner.main().merge(1, ONE, "\3" + ONE.substring(1));
        owner.close();
        return owner;
    }

    private static long entries(Path folder) throws Exception {
        return dredge("inspect", folder, "--json").number("column_families.0.survey.entries");
    }

    @Test
    void areKeptWhileAllElseIsCompacted() throws Exception {
        Owner owner = counting();

        Command run = dredge("compact", owner.folder, "--verify").exits(0);

        assertThat(run.out)
                .contains("kept unmerged", "'UInt64AddOperator'", "Not compared: the merged values")
                .doesNotContain("snapshot");
        assertThat(entries(owner.folder)).isEqualTo(3);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void areMergedByATrustedOperator() throws Exception {
        Owner owner = counting();

        assertThat(compact(owner.folder, "--trust-merge-operator").noteCodes()).isEmpty();

        assertThat(entries(owner.folder)).isOne();
        owner.checkRowsIn(owner.folder);
    }

    /** RocksDB 6 does not record the delimiter, and no version keeps a space. */
    @Test
    void aDelimiterIsNeverGuessed() throws Exception {
        for (char delimiter : "| ;#".toCharArray()) {
            Owner owner = new Owner(temp.resolve("db" + (int) delimiter));
            owner.with("default", o -> o.setMergeOperator(new StringAppendOperator(delimiter)));
            owner.open().main().merge(1, "v0", "v0").flush();
            owner.main().merge(1, "v1", "v0" + delimiter + "v1").flush();
            owner.close();

            Command run = compact(owner.folder, "--trust-merge-operator");

            assertThat(run.noteCodes().contains("OPERANDS_KEPT"))
                    .isEqualTo(delimiter != '|' || Owner.VERSION == 6);
            owner.checkRowsIn(owner.folder);
        }
    }

    @Test
    void defragSharesFilesOnlyUnderATrustedOperator() throws Exception {
        Owner live = counting().open();
        live.main().put(10, 3000, 1);
        Owner first = live.checkpoint(temp.resolve("first"));
        live.main().merge(1, ONE, "\4" + ONE.substring(1));
        Owner second = live.checkpoint(temp.resolve("second"));
        live.close();
        List<Object> defrag = List.of("defrag", first.folder, second.folder, "--json", "--output");

        Command kept = dredge(defrag, temp.resolve("kept")).exits(0);
        Command merged = dredge(defrag, temp.resolve("merged"), "--trust-merge-operator").exits(0);

        assertThat(kept.at("checkpoints.1.because").getAsString()).isEqualTo("MERGE_OPERANDS");
        assertThat(merged.at("checkpoints.1.puts").getAsInt()).isOne();
        second.checkRowsIn(temp.resolve("kept/second"));
        second.checkRowsIn(temp.resolve("merged/second"));
        assertThat(dredge(defrag, temp.resolve("part"), "--prefix=1").exits(2).out)
                .contains("merge operands");
    }
}
