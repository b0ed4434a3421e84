package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Owner.bytes;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DbPath;
import org.rocksdb.Transaction;
import org.rocksdb.TransactionDB;
import org.rocksdb.TransactionDBOptions;
import org.rocksdb.TxnDBWritePolicy;
import org.rocksdb.WriteOptions;

/** Writes that are only in a WAL are kept, wherever it lies. */
class WalTest {
    @TempDir Path temp;

    private Owner withUnflushedWrites(Owner owner) throws Exception {
        owner.open().main().fill().put(7000, 7200, 1).deleteRange(100, 3000);
        owner.close();
        return owner;
    }

    /** RocksDB 6 notes the original's folder as the place of the WAL. */
    @Test
    void aCopyHasItsOwnWalAndTheOriginalIsLeftAlone() throws Exception {
        Owner owner = withUnflushedWrites(new Owner(temp.resolve("db")));
        Path copy = Tree.copy(owner.folder, temp.resolve("copy"));
        Map<String, String> original = Tree.state(owner.folder);

        Command run = compact(copy);

        assertThat(run.number("verified_rows")).isEqualTo(owner.main().rows.size());
        assertThat(Tree.state(owner.folder)).isEqualTo(original);
        assertThat(Tree.files(copy, ".*\\.log")).isEmpty();
        owner.checkRowsIn(copy);
    }

    @Test
    void aWalOutsideIsReadOnlyWhenNamedAndNeverChanged() throws Exception {
        Path wal = temp.resolve("wal");
        Owner owner = new Owner(temp.resolve("db")).with(o -> o.setWalDir(wal.toString()));
        withUnflushedWrites(owner);
        Map<String, String> logs = Tree.state(wal);

        assertThat(compact(owner.folder).noteCodes()).contains("WAL_NOT_READ");
        assertThat(Tree.state(wal)).isEqualTo(logs);
        owner.checkRowsByOpening(owner.folder);

        owner.open().main().delete(0, 7000, 2);
        owner.close();
        logs = Tree.state(wal);
        Path output = temp.resolve("copy");
        dredge("compact", owner.folder, "--output", output, "--dry-run").exits(2);
        dredge("defrag", owner.folder, "--output", temp.resolve("small")).exits(2);
        compact(owner.folder, "--output", output, "--wal-dir", wal);
        Command told = compact(owner.folder, "--wal-dir", wal);

        assertThat(told.number("verified_rows")).isEqualTo(owner.main().rows.size());
        assertThat(Tree.state(wal)).isEqualTo(logs);
        owner.checkRowsByOpening(owner.folder);
        owner.with(options -> {}).checkRowsIn(output);
    }

    @Test
    void aWalFromBeforeTheOwnerSetItsWalFolderIsLeftAlone() throws Exception {
        Path wal = temp.resolve("wal");
        Owner owner = new Owner(temp.resolve("db")).open();
        owner.main().fill().put(7000, 7100, 1).rows.tailMap(Owner.key(7000)).clear();
        owner.close();
        owner.with(o -> o.setWalDir(wal.toString())).open().main().put(8000, 8050, 1);
        owner.close();
        Path output = temp.resolve("copy");

        assertThat(dredge("compact", owner.folder, "--output", output).exits(2).err)
                .contains("--wal-dir");
        compact(owner.folder, "--output", output, "--wal-dir", wal);
        Path unmounted = Files.move(wal, temp.resolve("unmounted"));
        dredge("defrag", owner.folder, "--output", temp.resolve("small")).exits(2);
        assertThat(compact(owner.folder).noteCodes()).contains("WAL_NOT_READ");
        Files.move(unmounted, wal);

        owner.checkRowsByOpening(owner.folder);
        owner.with(options -> {}).checkRowsIn(output);
    }

    @Test
    void refusesAWalFolderThatIsNotTheDatabases() throws Exception {
        Path empty = Files.createDirectory(temp.resolve("empty"));
        Owner plain = withUnflushedWrites(new Owner(temp.resolve("plain")));
        Owner apart = new Owner(temp.resolve("apart"));
        withUnflushedWrites(apart.with(o -> o.setWalDir(temp.resolve("wal").toString())));
        Map<String, String> before = Tree.state(temp);

        assertThat(dredge("compact", plain.folder, "--wal-dir", empty).exits(2).err)
                .contains("has writes in a WAL");
        assertThat(dredge("compact", apart.folder, "--wal-dir", plain.folder).exits(2).err)
                .contains("holds another database");
        assertThat(Tree.state(temp)).isEqualTo(before);

        compact(plain.folder);
        if (Owner.VERSION == 6) {
            // It always names one.
            Tree.edit(Tree.last(plain.folder, "OPTIONS.*"), "wal_dir=.*", "");
        }
        assertThat(dredge("compact", plain.folder, "--wal-dir", temp.resolve("wal")).exits(2).err)
                .contains("names no separate WAL folder");
        plain.checkRowsIn(plain.folder);
    }

    /** An owner that tracks its WALs takes a database without any for damaged. */
    @Test
    void aCopyAlwaysHasAWal() throws Exception {
        Owner owner = withUnflushedWrites(new Owner(temp.resolve("db")));
        Path output = temp.resolve("copy");

        compact(owner.folder, "--output", output);

        assertThat(Tree.last(output, ".*\\.log")).isEmptyFile();
        owner.checkRowsIn(output);
    }

    @Test
    void defragKeepsNoCopyOfAWal() throws Exception {
        Path folder = temp.resolve("db");
        Owner owner = new Owner(folder);
        owner.with(o -> o.setWalDir(folder.resolve("wal").toString()).setWalTtlSeconds(3600));
        withUnflushedWrites(owner);
        assertThat(Tree.files(folder.resolve("wal/archive"), ".*\\.log")).isNotEmpty();

        dredge("defrag", folder, "--output", temp.resolve("small")).exits(0);

        assertThat(Tree.walk(temp.resolve("small")))
                .filteredOn(path -> path.toString().endsWith(".log"))
                .allSatisfy(log -> assertThat(log).isEmptyFile());
        owner.with(options -> {}).checkRowsIn(temp.resolve("small/db"));
    }

    @Test
    void aWalInASubfolderIsTakenIn() throws Exception {
        Path folder = temp.resolve("db");
        Owner owner = new Owner(folder).with(o -> o.setWalDir(folder.resolve("wal").toString()));
        withUnflushedWrites(owner);

        assertThat(compact(folder).number("verified_rows")).isEqualTo(owner.main().rows.size());
        owner.checkRowsByOpening(folder);
    }

    /** The owner's recovery mode decides how much of such a WAL counts. */
    @ParameterizedTest
    @ValueSource(strings = {"cut", "cut and padded", "flipped"})
    void aBrokenWalIsLeftAndNotCalledDamaged(String fault) throws Exception {
        for (boolean hasTransactions : List.of(false, true)) {
            Owner owner = new Owner(temp.resolve("db" + hasTransactions));
            owner.with(options -> options.setAllow2pc(hasTransactions)).open();
            owner.main().fill().put(7000, 7200, 1).rows.remove(Owner.key(7199));
            owner.close();
            Path log = Tree.last(owner.folder, ".*\\.log");
            byte[] bytes = Files.readAllBytes(log);
            if (fault.equals("flipped")) {
                Tree.flipByte(log, bytes.length - 20);
            } else {
                Files.write(log, Arrays.copyOf(bytes, bytes.length - 20));
                Files.write(log, new byte[fault.equals("cut") ? 0 : 5000], APPEND);
            }

            Command run = compact(owner.folder);

            assertThat(run.noteCodes()).contains("WAL_NOT_READ");
            assertThat(run.get("not_verified").toString()).contains("the writes in the WAL");
            assertThat(run.number("total.after.tombstones")).isZero();
            owner.checkRowsIn(owner.folder);
        }
    }

    /** RocksDB 6 has no such option. */
    @Test
    void aCompressedWalKeepsItsWrites() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        if (Owner.VERSION > 6) {
            owner.withDatabaseOptions("wal_compression=kZSTD");
        }
        withUnflushedWrites(owner);

        assertThat(compact(owner.folder).noteCodes().contains("WAL_NOT_READ"))
                .isEqualTo(Owner.VERSION > 6);

        owner.checkRowsIn(owner.folder);
    }

    @Test
    void nothingIsFlushedWhereTheSstFilesMayBelongElsewhere() throws Exception {
        List<DbPath> paths = List.of(new DbPath(temp.resolve("tables"), 1 << 30));
        Owner owner = new Owner(temp.resolve("db")).with(o -> o.setDbPaths(paths)).open();
        owner.main().put(0, 100, 1);
        owner.close();

        assertThat(compact(owner.folder).noteCodes()).contains("WAL_NOT_READ");

        owner.checkRowsByOpening(owner.folder);
    }

    @Test
    void committedTransactionsKeepTheirOrderUnderEveryPolicy() throws Exception {
        for (TxnDBWritePolicy policy : TxnDBWritePolicy.values()) {
            Owner owner = new Owner(temp.resolve(policy.name())).filled();
            try (TransactionDB db = openForTransactions(owner, policy);
                    WriteOptions write = new WriteOptions()) {
                for (String keys : List.of("abz", "zyx")) {
                    try (Transaction transaction = db.beginTransaction(write)) {
                        for (String key : keys.split("")) {
                            transaction.put(bytes(key), bytes(keys));
                        }
                        transaction.commit();
                    }
                }
            }

            compact(owner.folder);

            try (TransactionDB db = openForTransactions(owner, policy)) {
                assertThat(db.get(bytes("z"))).as("%s", policy).isEqualTo(bytes("zyx"));
            }
        }
    }

    /** Newer versions reject this order, unless they are told not to. */
    @Test
    void aSingleDeleteAfterADeleteIsNoDamage() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).open();
        owner.main().put(0, 10, 1).flushTo(3).delete(0, 1, 1).flush();
        owner.db.singleDelete(bytes(Owner.key(0)));
        owner.close();

        assertThat(compact(owner.folder).number("total.after.tombstones")).isZero();

        owner.checkRowsIn(owner.folder);
    }

    @Test
    void aPreparedTransactionCanStillCommit() throws Exception {
        Owner owner = withPreparedTransaction(TxnDBWritePolicy.WRITE_COMMITTED);

        compact(owner.folder);

        try (TransactionDB db = openForTransactions(owner, TxnDBWritePolicy.WRITE_COMMITTED)) {
            assertThat(db.get(bytes("late"))).isNull();
            db.getTransactionByName("prepared").commit();
        }
        owner.main().rows.putAll(Map.of("late", "row", "plain", "row"));
        owner.with(options -> options.setAllow2pc(true)).checkRowsIn(owner.folder);
    }

    /** Under this policy, the files may hold rows that were never committed. */
    @Test
    void refusesTransactionsThatWriteBeforeTheyCommit() throws Exception {
        Owner owner = withPreparedTransaction(TxnDBWritePolicy.WRITE_PREPARED);
        Map<String, String> before = Tree.state(owner.folder);

        assertThat(dredge("compact", owner.folder).exits(2).err).contains("WritePrepared");

        assertThat(Tree.state(owner.folder)).isEqualTo(before);
    }

    private Owner withPreparedTransaction(TxnDBWritePolicy policy) throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        try (TransactionDB db = openForTransactions(owner, policy);
                WriteOptions write = new WriteOptions();
                Transaction open = db.beginTransaction(write)) {
            open.setName("prepared");
            open.put(bytes("late"), bytes("row"));
            // Not public in RocksJava 6.
            Method prepare = Transaction.class.getDeclaredMethod("prepare");
            prepare.setAccessible(true);
            prepare.invoke(open);
            db.put(bytes("plain"), bytes("row"));
        }
        return owner;
    }

    private static TransactionDB openForTransactions(Owner owner, TxnDBWritePolicy policy)
            throws Exception {
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        String path = owner.folder.toString();
        TransactionDB db =
                TransactionDB.open(
                        owner.options(),
                        new TransactionDBOptions().setWritePolicy(policy),
                        path,
                        owner.descriptors(),
                        handles);
        handles.forEach(ColumnFamilyHandle::close);
        return db;
    }
}
