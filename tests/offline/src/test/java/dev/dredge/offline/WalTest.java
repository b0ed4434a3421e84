package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Owner.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.StringAppendOperator;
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
        dredge("compact", owner.folder, "--output", output, "--dry-run")
                .exits(Owner.VERSION == 6 ? 0 : 2);
        dredge("defrag", owner.folder, "--output", temp.resolve("small"))
                .exits(Owner.VERSION == 6 ? 0 : 2);
        compact(owner.folder, "--output", output, "--wal-dir", wal);
        Command told = compact(owner.folder, "--wal-dir", wal);

        assertThat(told.number("verified_rows")).isEqualTo(owner.main().rows.size());
        assertThat(Tree.state(wal)).isEqualTo(logs);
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

    @Test
    void operandsOfAnUnknownOperatorAreLeftForTheOwner() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.with("default", o -> o.setMergeOperator(new StringAppendOperator(' '))).open();
        owner.main().fill().merge(9000, "a", "a").merge(9000, "b", "a b").put(9001, 9002, 1);
        owner.close();

        Command run = compact(owner.folder);

        assertThat(run.noteCodes()).contains("WAL_NOT_READ");
        assertThat(run.number("total.steps")).isPositive();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void aTornLastWriteIsDroppedAsTheOwnerWould() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).open();
        owner.main().fill().put(7000, 7200, 1).rows.remove(Owner.key(7199));
        owner.close();
        Path log = Tree.last(owner.folder, ".*\\.log");
        try (FileChannel file = FileChannel.open(log, StandardOpenOption.WRITE)) {
            file.truncate(file.size() - 20);
        }

        compact(owner.folder);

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
