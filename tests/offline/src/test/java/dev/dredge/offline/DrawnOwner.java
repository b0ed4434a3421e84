package dev.dredge.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Transaction;
import org.rocksdb.TransactionDB;
import org.rocksdb.TransactionDBOptions;
import org.rocksdb.TxnDBWritePolicy;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** A program with {@link DrawnOptions} that has one folder open. */
final class DrawnOwner implements AutoCloseable {
    private static final int KEYS = 1500;

    final RocksDB db;
    final List<ColumnFamilyHandle> families = new ArrayList<>();

    private final boolean merges;
    private final boolean hasWideColumns;
    private final List<AutoCloseable> resources = new ArrayList<>();

    private final WriteOptions write = new WriteOptions();

    /** With a null {@code policy} it has no transactions. */
    DrawnOwner(Path folder, DrawnOptions options, int familyCount, TxnDBWritePolicy policy)
            throws RocksDBException {
        DBOptions database = options.forDatabase();
        ColumnFamilyOptions family = options.forFamily();
        if (database == null || family == null) {
            throw new RocksDBException("These options cannot be parsed");
        }
        resources.addAll(List.of(database, family, write));
        merges = options.family.containsKey("merge_operator");
        hasWideColumns = options.hasWideColumns;
        List<ColumnFamilyDescriptor> descriptors = new ArrayList<>();
        for (String name : List.of("default", "second", "third").subList(0, familyCount)) {
            descriptors.add(new ColumnFamilyDescriptor(Owner.bytes(name), family));
        }
        if (options.database.containsKey("persist_stats_to_disk")) {
            database.setStatsPersistPeriodSec(3600);
        }
        db =
                policy == null
                        ? RocksDB.open(database, folder.toString(), descriptors, families)
                        : TransactionDB.open(
                                database,
                                new TransactionDBOptions().setWritePolicy(policy),
                                folder.toString(),
                                descriptors,
                                families);
    }

    void writeBatches(Random random, int count) throws RocksDBException {
        for (int i = 0; i < count; i++) {
            try (WriteBatch batch = new WriteBatch()) {
                // Neighbouring batches share keys, so that their order matters.
                int near = random.nextInt(4) == 0 ? 0 : random.nextInt(KEYS);
                for (int left = 1 + random.nextInt(12); left > 0; left--) {
                    add(batch, random, (near + random.nextInt(20)) % KEYS);
                }
                db.write(write, batch);
            }
            if (random.nextInt(10) == 0) {
                writeRareKinds(random);
            }
        }
    }

    /** Under keys of their own, since neither kind mixes with every other. */
    private void writeRareKinds(Random random) throws RocksDBException {
        byte[] once = Owner.bytes("once" + random.nextInt(40));
        if (db.get(once) == null) {
            db.put(once, value(random, 50));
        } else {
            db.singleDelete(once);
        }
        if (hasWideColumns && !(db instanceof TransactionDB)) {
            byte[] key = Owner.bytes("wide" + random.nextInt(40));
            try (WriteBatch batch = Owner.wideRow(key, value(random, random.nextInt(120)))) {
                db.write(write, batch);
            }
        }
    }

    private void add(WriteBatch batch, Random random, int row) throws RocksDBException {
        ColumnFamilyHandle family = families.get(random.nextInt(families.size()));
        int dice = random.nextInt(400);
        if (dice < 100) {
            batch.delete(family, key(row));
        } else if (dice < 180 && merges) {
            batch.merge(family, key(row), value(random, Long.BYTES));
        } else if (dice == 180 && !(db instanceof TransactionDB)) {
            batch.deleteRange(family, key(row), key(row + 1 + random.nextInt(100)));
        } else {
            boolean isCounter = merges && random.nextBoolean();
            batch.put(
                    family, key(row), value(random, isCounter ? Long.BYTES : random.nextInt(150)));
        }
    }

    /** Leaves a transaction that may yet commit or roll back. */
    void prepare(Random random, String name) throws Exception {
        Transaction transaction = ((TransactionDB) db).beginTransaction(write);
        resources.add(transaction);
        transaction.setName(name);
        byte[] key = Owner.bytes(name);
        db.put(families.get(0), key, value(random, 20));
        transaction.put(families.get(0), key, value(random, 20));
        // Not public in RocksJava 6.
        Method prepare = Transaction.class.getDeclaredMethod("prepare");
        prepare.setAccessible(true);
        prepare.invoke(transaction);
    }

    /** Commits or rolls back each prepared transaction, and gives their names. */
    List<String> settleTransactions(Random random) throws RocksDBException {
        List<String> names = new ArrayList<>();
        if (db instanceof TransactionDB) {
            List<Transaction> prepared = ((TransactionDB) db).getAllPreparedTransactions();
            prepared.sort(Comparator.comparing(Transaction::getName));
            for (Transaction transaction : prepared) {
                names.add(transaction.getName());
                if (random.nextBoolean()) {
                    transaction.commit();
                } else {
                    transaction.rollback();
                }
            }
        }
        return names;
    }

    void flush(Random random) throws RocksDBException {
        try (FlushOptions flush = new FlushOptions().setAllowWriteStall(true)) {
            db.flush(flush, families.subList(0, 1 + random.nextInt(families.size())));
        }
    }

    void compact() throws RocksDBException {
        for (ColumnFamilyHandle family : families) {
            db.compactRange(family);
        }
    }

    /** All that scans, lookups and prefix seeks find, a line for each. */
    List<String> read() throws RocksDBException {
        List<String> found = new ArrayList<>();
        db.verifyChecksum();
        for (int number = 0; number < 40; number++) {
            found.add("once " + text(db.get(Owner.bytes("once" + number))));
        }
        try (ReadOptions all = new ReadOptions().setTotalOrderSeek(true);
                ReadOptions prefix = new ReadOptions().setPrefixSameAsStart(true)) {
            for (ColumnFamilyHandle family : families) {
                String name = text(family.getName());
                try (RocksIterator row = db.newIterator(family, all)) {
                    for (row.seekToFirst(); row.isValid(); row.next()) {
                        found.add(name + " scan " + text(row.key()) + "=" + text(row.value()));
                    }
                    row.status();
                }
                for (int row = 0; row < KEYS; row++) {
                    found.add(name + " get " + row + "=" + text(db.get(family, key(row))));
                }
                try (RocksIterator row = db.newIterator(family, prefix)) {
                    for (int start = 0; start < KEYS; start += 47) {
                        row.seek(key(start));
                        found.add(name + " seek " + text(row.isValid() ? row.key() : null));
                    }
                }
            }
        }
        return found;
    }

    @Override
    public void close() {
        // An open transaction goes before its database.
        resources.stream().filter(Transaction.class::isInstance).forEach(DrawnOwner::release);
        families.forEach(ColumnFamilyHandle::close);
        db.close();
        resources.forEach(DrawnOwner::release);
    }

    private static void release(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private static byte[] key(int row) {
        return Owner.bytes(Integer.toString(100_000 + row));
    }

    private static byte[] value(Random random, int length) {
        byte[] value = new byte[length];
        for (int i = 0; i < length; i++) {
            value[i] = (byte) ('a' + random.nextInt(4));
        }
        return value;
    }

    private static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, ISO_8859_1);
    }
}
