package dev.dredge.embedded;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.StringAppendOperator;

/**
 * Random writes, snapshots, reopenings, modes and cancels on one database, checked against a map.
 * The seed fixes every choice, but not the timing of RocksDB's threads.
 */
final class ModelRun {
    private static final int ROUNDS = 6;
    private static final CompressionType[] CODECS = {
        CompressionType.NO_COMPRESSION,
        CompressionType.LZ4_COMPRESSION,
        CompressionType.ZSTD_COMPRESSION
    };

    private final SplittableRandom random;
    private final int keys;
    private final boolean dynamicLevels;
    private final boolean rangeDeletions;
    private final boolean universal;
    private final Store store;
    private final List<View> snapshots = new ArrayList<>();
    private long steps;

    private static final class View {
        ReadOptions read;
        Map<String, byte[]> rows;
    }

    private ModelRun(long seed, Path folder) throws Exception {
        random = new SplittableRandom(seed);
        keys = 2000 << random.nextInt(4);
        dynamicLevels = random.nextBoolean();
        rangeDeletions = random.nextInt(3) == 0;
        universal = seed % 3 == 0;
        store = new Store(folder, this::chooseOptions);
    }

    /** Runs seeds from the second argument on, for as many seconds as the first says. */
    public static void main(String[] arguments) throws Exception {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
        long first = Long.parseLong(arguments[1]);
        long seed = first;
        long steps = 0;
        Path folder = Files.createTempDirectory("dredge-soak");
        for (; System.nanoTime() < end; seed++) {
            steps += run(seed, folder);
            Folders.delete(folder);
        }
        System.out.printf(
                "RocksDB %s: seeds %d to %d passed, in %d steps%n",
                RocksDB.rocksdbVersion(), first, seed - 1, steps);
    }

    /** Returns how many steps the compactions took. */
    static long run(long seed, Path folder) throws Exception {
        ModelRun run = new ModelRun(seed, folder);
        try {
            run.stormThenCalm();
            return run.steps;
        } catch (Exception | AssertionError e) {
            throw new AssertionError("Seed " + seed + " failed, in " + folder, e);
        } finally {
            run.releaseSnapshots();
            run.store.close();
        }
    }

    private void chooseOptions(Options options) {
        CompressionType codec = CODECS[random.nextInt(CODECS.length)];
        MigrateTest.layout(random.nextBoolean(), random.nextBoolean(), codec, 4 + random.nextInt(2))
                .accept(options);
        options.setMergeOperator(new StringAppendOperator('|'))
                .setCompactionStyle(universal ? CompactionStyle.UNIVERSAL : CompactionStyle.LEVEL)
                .setLevelCompactionDynamicLevelBytes(dynamicLevels)
                .setDisableAutoCompactions(random.nextInt(5) == 0)
                .setMaxBackgroundJobs(2 << random.nextInt(3))
                .setMaxOpenFiles(random.nextBoolean() ? -1 : 30)
                .setWriteBufferSize(64 << 10)
                .setTargetFileSizeBase(8 << 10 << random.nextInt(3))
                .setMaxBytesForLevelBase(64 << 10)
                .setMaxBytesForLevelMultiplier(3 + random.nextInt(6));
    }

    private void stormThenCalm() throws Exception {
        write(keys);
        for (int round = 0; round < ROUNDS; round++) {
            if (random.nextInt(4) == 0) {
                releaseSnapshots();
                store.reopen(this::chooseOptions);
            }
            write(random.nextInt(keys / 2));
            compactUnderWrites();
            store.checkRows();
            for (View snapshot : snapshots) {
                store.checkRows(snapshot.read, snapshot.rows);
            }
        }
        releaseSnapshots();
        count(store.dredge().threads(1 + random.nextInt(3)).reclaim().await());
        store.checkReclaimed();
        store.reopen(this::chooseOptionsAtRest);
        count(store.dredge().migrate().await());
        if (store.dredge().migrate().await().filesRewritten() > 0) {
            throw new AssertionError("MIGRATE did not converge");
        }
        store.checkReclaimed();
    }

    /** RocksDB's own compactions would move files to levels with another compression. */
    private void chooseOptionsAtRest(Options options) {
        chooseOptions(options);
        options.setDisableAutoCompactions(true);
    }

    private void compactUnderWrites() throws Exception {
        Dredge dredge = store.dredge().threads(1 + random.nextInt(3)).maxWait("1min");
        dredge = dredge.diskBudget((200 << random.nextInt(5)) + "kb");
        int mode = random.nextInt(4);
        boolean cancels = random.nextInt(4) == 0;
        try (Compaction run =
                mode == 0 ? dredge.migrate() : mode == 1 ? dredge.optimize() : dredge.reclaim()) {
            for (int bursts = random.nextInt(30); bursts > 0; bursts--) {
                write(random.nextInt(200));
                Thread.sleep(random.nextInt(4));
            }
            if (cancels) {
                run.cancel();
            }
            count(run.await());
        } catch (DredgeException e) {
            // L0 with the level under it, or a range deletion, can exceed any small budget.
            if (!e.code().equals("DISK_BUDGET_TOO_SMALL")) {
                throw e;
            }
        }
    }

    private void write(int count) throws Exception {
        int span = random.nextBoolean() ? keys : keys / 10;
        int start = random.nextInt(keys - span + 1);
        for (int i = 0; i < count; i++) {
            int row = start + random.nextInt(span);
            int dice = random.nextInt(3000);
            if (dice < 1900) {
                store.put(row);
            } else if (dice < 2600) {
                store.delete(row, row + 1, 1);
            } else if (dice < 2996) {
                store.append(row, "m" + dice);
            } else if (dice < 2999 && rangeDeletions) {
                store.deleteRange(row, row + 1 + random.nextInt(keys / 50));
            } else if (dice == 2999) {
                takeSnapshot();
            }
        }
    }

    private void takeSnapshot() {
        if (snapshots.size() == 3) {
            releaseSnapshots();
        }
        View view = new View();
        view.read = new ReadOptions().setSnapshot(store.db.getSnapshot());
        view.rows = new TreeMap<>(store.rows);
        snapshots.add(view);
    }

    private void releaseSnapshots() {
        for (View snapshot : snapshots) {
            store.db.releaseSnapshot(snapshot.read.snapshot());
            snapshot.read.close();
        }
        snapshots.clear();
    }

    private void count(CompactionReport report) {
        steps += report.figure("steps");
    }
}
