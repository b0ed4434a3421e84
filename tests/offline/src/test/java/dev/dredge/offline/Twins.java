package dev.dredge.offline;

import dev.dredge.embedded.Compaction;
import dev.dredge.embedded.Dredge;
import dev.dredge.embedded.DredgeException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.TxnDBWritePolicy;

/**
 * One seed. The RocksDB on the class path writes a folder, Dredge works on a copy, and the same
 * RocksDB must find in that copy what it finds in an untouched one.
 */
final class Twins {
    private static final List<String> MODES = List.of("optimize", "reclaim", "reclaim", "migrate");

    private static final List<String> CHANGES =
            List.of(
                    "index_type=kTwoLevelIndexSearch",
                    "index_type=kBinarySearch",
                    "filter_policy=bloomfilter:7",
                    "checksum=kxxHash64",
                    "format_version=2",
                    "format_version=4",
                    "compression=zstd",
                    "block_size=1kb");

    /** Printed once RocksDB has shown that it can use its own folder. */
    static final String DREDGE_BEGINS = " DREDGE BEGINS";

    private static final ScheduledExecutorService WATCHDOG = Executors.newScheduledThreadPool(1);
    private static Future<?> deadline = CompletableFuture.completedFuture(null);

    private final long seed;
    private final Random random;
    private final Path place;
    private final Path folder;
    private final List<String> story = new ArrayList<>();
    private final String engine;
    private DrawnOptions options;
    private int families;
    private TxnDBWritePolicy policy;

    private Twins(long seed, Path place, String engine) {
        this.seed = seed;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.place = place;
        this.folder = place.resolve("db");
        // Some seeds let the native engine take turns with RocksDB's.
        this.engine = engine.equals("native") && random.nextInt(5) == 0 ? "auto" : engine;
    }

    /**
     * Takes the first and last seeds, a folder and an engine. Prints each seed's outcome on a line.
     */
    public static void main(String[] arguments) throws Exception {
        RocksDB.loadLibrary();
        for (long seed = Long.parseLong(arguments[0]);
                seed <= Long.parseLong(arguments[1]);
                seed++) {
            Twins twins =
                    new Twins(
                            seed,
                            Files.createTempDirectory(Path.of(arguments[2]), "twins"),
                            arguments[3]);
            haltAfter(20);
            String outcome;
            try {
                outcome = twins.run();
            } catch (AssertionError | RocksDBException | DredgeException e) {
                outcome = "DIFFERS: " + e + " after " + twins.story + " with " + twins.options;
            }
            System.out.println(seed + " " + outcome.replace('\n', ' '));
            Tree.delete(twins.place);
        }
        WATCHDOG.shutdownNow();
    }

    /** Nothing else ends a call that hangs inside RocksDB. */
    private static void haltAfter(int seconds) {
        deadline.cancel(false);
        deadline = WATCHDOG.schedule(() -> Runtime.getRuntime().halt(1), seconds, TimeUnit.SECONDS);
    }

    private String run() throws Exception {
        while (!write()) {
            story.clear();
            Tree.delete(place);
            Files.createDirectory(place);
        }
        List<String> expected;
        // The embedded API has only one engine.
        int dice = engine.equals("rocksdb") ? random.nextInt(10) : 1 + random.nextInt(9);
        try {
            Path twin = Tree.copy(folder, place.resolve("twin"));
            if (dice == 0) {
                // The embedded API runs in an owner that has the folder open, and flushes.
                try (DrawnOwner owner = open(twin)) {
                    owner.db.getLiveFiles(true);
                }
            }
            expected = use(twin);
        } catch (RocksDBException e) {
            return "UNJUDGED: the owner cannot use its own folder";
        }
        System.out.println(seed + DREDGE_BEGINS);
        haltAfter(180);
        Map<String, String> before = Tree.state(folder);
        if (dice == 0) {
            return compare(expected, embed());
        }
        Path output = place.resolve("out");
        Command command =
                dice == 1
                        ? run("defrag", folder, "--output", output, "--engine", engine)
                        : compact(dice, output);
        boolean isCopied = dice <= 2;
        if (command.err.contains("the disk budget is")) {
            return compare(expected, folder) + ", stopped by the budget";
        }
        if ((isCopied || command.exit == 2) && !Tree.state(folder).equals(before)) {
            throw new AssertionError("The folder has changed: " + command);
        }
        if (command.exit == 2) {
            String reason = command.err.replaceAll("(?s).*(db'?|family '\\w+'): ", "");
            return "REFUSED: " + reason.split("\\. |\n")[0];
        }
        if (command.exit != 0 && command.exit != Command.KILLED) {
            throw new AssertionError(command);
        }
        Path result = !isCopied ? folder : dice == 1 ? output.resolve("db") : output;
        return compare(expected, result) + enginesUsed(command);
    }

    private static String enginesUsed(Command command) {
        boolean isNative = command.out.contains("the native engine");
        boolean isRocksDb = command.out.contains("RocksDB's engine");
        return (isNative ? ", native" : "") + (isRocksDb ? ", rocksdb" : "");
    }

    /** False if RocksDB itself does not work with the options that were drawn. */
    private boolean write() throws Exception {
        options = new DrawnOptions(random, engine.equals("native"));
        families = 1 + random.nextInt(3);
        // Transactions need snapshots, which updates in place rule out.
        boolean isPlain =
                random.nextInt(5) > 0 || options.family.containsKey("inplace_update_support");
        policy = isPlain ? null : TxnDBWritePolicy.values()[random.nextInt(3)];
        story.add(families + " families, transactions " + policy);
        Path original = place.resolve("original");
        boolean isKilled = random.nextBoolean();
        try {
            for (int openings = 1 + random.nextInt(2); openings > 0; openings--) {
                try (DrawnOwner owner = open(original)) {
                    if (isKilled || policy != null) {
                        // RocksDB never opens again if it loses the first rows of its hidden
                        // family.
                        owner.db.getLiveFiles(true);
                    }
                    work(owner, openings);
                    if (isKilled && openings == 1) {
                        story.add("a kill");
                        owner.db.pauseBackgroundWork();
                        owner.db.disableFileDeletions();
                        owner.db.flushWal(false);
                        Tree.copy(original, folder);
                        owner.db.continueBackgroundWork();
                    }
                }
            }
        } catch (RocksDBException e) {
            return false;
        }
        if (!isKilled) {
            Tree.copy(original, folder);
        } else if (random.nextBoolean()) {
            tearWal();
        }
        return true;
    }

    private void work(DrawnOwner owner, int opening) throws Exception {
        for (int flushes = random.nextInt(5); flushes > 0; flushes--) {
            owner.writeBatches(random, 50 + random.nextInt(400));
            if (policy != null && random.nextInt(4) == 0) {
                story.add("a prepared transaction");
                owner.prepare(random, "prepared-" + opening + "-" + flushes);
            }
            owner.flush(random);
            if (random.nextInt(3) == 0) {
                owner.compact();
            }
        }
        owner.writeBatches(random, random.nextInt(3) * 40);
    }

    private void tearWal() throws Exception {
        try (FileChannel wal =
                FileChannel.open(Tree.last(folder, ".*\\.log"), StandardOpenOption.WRITE)) {
            long end = Math.max(0, wal.size() - 1 - random.nextInt(40));
            wal.truncate(end);
            int zeros = random.nextInt(2) * 5000;
            wal.write(ByteBuffer.allocate(zeros), end);
            story.add("a WAL that is cut, and then has " + zeros + " zeros");
        }
    }

    private Command compact(int dice, Path output) throws Exception {
        List<Object> words = new ArrayList<>(List.of("compact", folder, "--mode", mode()));
        words.addAll(List.of("--threads", 1 + random.nextInt(2), "--engine", engine));
        if (random.nextInt(3) == 0) {
            words.addAll(List.of("--set", CHANGES.get(random.nextInt(CHANGES.size()))));
        }
        // Small steps write tombstones, and a budget that is too small stops the run half-way.
        words.addAll(
                dice >= 8 ? List.of("--disk-budget", 30 + random.nextInt(90) + "kb") : List.of());
        words.addAll(dice == 2 ? List.of("--output", output) : List.of());
        words.addAll(random.nextBoolean() ? List.of("--verify") : List.of());
        words.addAll(random.nextInt(3) == 0 ? List.of("--tidy") : List.of());
        // These owners do use RocksDB's own operators.
        words.addAll(random.nextInt(4) == 0 ? List.of("--trust-merge-operator") : List.of());
        if (dice == 3 || dice == 4) {
            int call = 1 + random.nextInt(120);
            story.add("a kill of Dredge at call " + call + " of " + words);
            Command killed = Command.withFault("kill", call, words);
            if (dice == 3 || killed.exit != Command.KILLED) {
                return killed;
            }
            Command again = run(words);
            // A refusal that only an open database shows also removes what the kill has left.
            return again.exit == 2 ? killed : again;
        }
        return run(words);
    }

    private Command run(Object... words) throws Exception {
        story.add(List.of(words).toString());
        return Command.dredge(words);
    }

    private Path embed() throws Exception {
        String mode = mode();
        story.add("an embedded " + mode);
        try (DrawnOwner owner = open(folder)) {
            Dredge dredge = Dredge.on(owner.db, owner.families).maxWait("2s");
            try (Compaction run =
                    mode.equals("reclaim")
                            ? dredge.reclaim()
                            : mode.equals("optimize") ? dredge.optimize() : dredge.migrate()) {
                run.await();
            } catch (DredgeException e) {
                // Some of the drawn limits delay every write.
                if (!List.of("UNSUPPORTED", "WAIT_EXCEEDED").contains(e.code())) {
                    throw e;
                }
            }
        }
        return folder;
    }

    private String mode() {
        return MODES.get(random.nextInt(MODES.size()));
    }

    /** What the owner reads at once, after more work, and after it has opened the folder again. */
    private List<String> use(Path database) throws RocksDBException {
        Random same = new Random(seed);
        List<String> found = new ArrayList<>();
        try (DrawnOwner owner = open(database)) {
            found.addAll(owner.read());
            found.addAll(owner.settleTransactions(same));
            owner.compact();
            owner.writeBatches(same, 60);
            owner.compact();
            found.addAll(owner.read());
        }
        try (DrawnOwner owner = open(database)) {
            found.addAll(owner.read());
        }
        return found;
    }

    private String compare(List<String> expected, Path database) throws RocksDBException {
        List<String> found = use(database);
        for (int line = 0; line < Math.max(found.size(), expected.size()); line++) {
            String wanted = line < expected.size() ? expected.get(line) : null;
            String got = line < found.size() ? found.get(line) : null;
            if (wanted == null || !wanted.equals(got)) {
                throw new AssertionError("Read " + line + " gives " + got + ", not " + wanted);
            }
        }
        return "SAME";
    }

    private DrawnOwner open(Path database) throws RocksDBException {
        return new DrawnOwner(database, options, families, policy);
    }
}
