package dev.dredge.twin;

import dev.dredge.harness.Wait;
import dev.dredge.twin.Kind.Life;
import java.util.ArrayList;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.writer.Upsert;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.TableChange;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;

/**
 * Writes to every table in bursts. A burst follows from the seed, its number and the table's kind,
 * so twins get the same writes. No write is in flight between two calls.
 */
final class Workload {
    static final int SHELVES = 40;

    private static final int LOADED_ITEMS = 1200;
    private static final int CHANGES_PER_BURST = 250;
    private static final int NOTE_BYTES = 120;

    /** Enough to reach every bucket. */
    private static final int NEW_ITEMS = 24;

    private final List<Twin> tables;
    private final long seed;
    private final Set<Life> awake = EnumSet.of(Life.BUSY);
    private int bursts;
    private int items = LOADED_ITEMS;

    Workload(List<Twin> tables, long seed) {
        this.tables = tables;
        this.seed = seed;
    }

    /** Every item that was ever written is below this number. */
    int items() {
        return items;
    }

    boolean hasInserted(Kind kind) {
        return hasRows(kind) || kind.life == Life.EMPTIED;
    }

    boolean hasRows(Kind kind) {
        return awake.contains(kind.life) || kind.life == Life.LOADED;
    }

    void load() throws Exception {
        List<Burst> all = new ArrayList<>();
        for (Twin table : tables) {
            Burst burst = new Burst(table);
            if (hasInserted(table.kind)) {
                for (int item = 0; item < LOADED_ITEMS; item++) {
                    burst.upsert(item);
                }
            }
            if (table.kind.life == Life.EMPTIED) {
                for (int item = 0; item < LOADED_ITEMS; item++) {
                    burst.delete(item);
                }
            }
            all.add(burst);
        }
        finish(all);
    }

    /**
     * Takes offsets, and makes no row and no id. No server may restart until the tables are woken:
     * Fluss can fail to start on a log that ends in an empty batch.
     */
    void deleteAbsentKeys() throws Exception {
        List<Burst> all = new ArrayList<>();
        for (Twin table : tables) {
            if (table.kind.life == Life.DELETES_ONLY) {
                Burst burst = new Burst(table);
                for (int item = 0; item < NEW_ITEMS; item++) {
                    burst.delete(item);
                }
                all.add(burst);
            }
        }
        finish(all);
    }

    /** From now on these resting tables are written too. */
    void wake(Life... lives) throws Exception {
        awake.addAll(List.of(lives));
        write();
    }

    /**
     * New items come first, because Fluss's own snapshot of a bucket that has made no id is wrong.
     * They also come last: a write that changes nothing takes an offset and leaves no record, and a
     * reader can only tell the end of a changelog that ends in a record.
     */
    void write() throws Exception {
        List<Burst> all = new ArrayList<>();
        for (Twin table : tables) {
            if (awake.contains(table.kind.life)) {
                Burst burst = new Burst(table);
                burst.insertFrom(items);
                burst.changeOldItems();
                burst.insertFrom(items + NEW_ITEMS);
                all.add(burst);
            }
        }
        finish(all);
        items += 2 * NEW_ITEMS;
    }

    void addColumn() throws Exception {
        TableChange change =
                TableChange.addColumn(
                        "added", DataTypes.INT(), null, TableChange.ColumnPosition.last());
        for (Twin table : tables) {
            if (table.kind == Kind.ADDED_COLUMN) {
                table.admin.alterTable(table.path, List.of(change), false).get();
                Wait.until(
                        table + " has the new column",
                        () -> table.admin.getTableInfo(table.path).get().getSchemaId() > 1);
            }
        }
    }

    private void finish(List<Burst> all) throws Exception {
        for (Burst burst : all) {
            for (CompletableFuture<?> write : burst.writes) {
                write.get();
            }
        }
        bursts++;
    }

    /** One table's share of a burst. */
    private final class Burst {
        private final Twin table;
        private final SplittableRandom random;
        private final UpsertWriter writer;
        private final int columns;
        private final List<CompletableFuture<?>> writes = new ArrayList<>();

        Burst(Twin table) {
            this.table = table;
            this.random = new SplittableRandom((seed * 1000 + bursts) * 100 + table.kind.ordinal());
            Table opened = table.open();
            this.columns = opened.getTableInfo().getRowType().getFieldCount();
            this.writer = chooseColumns(opened.newUpsert()).createWriter();
        }

        private Upsert chooseColumns(Upsert upsert) {
            if (table.kind == Kind.PARTIAL_UPDATE) {
                return upsert.partialUpdate("shelf", "item", bursts % 2 == 0 ? "note" : "amount");
            }
            if (table.kind.hasIds()) {
                return upsert.partialUpdate("shelf", "item", "amount", "note");
            }
            return upsert;
        }

        void insertFrom(int first) {
            for (int item = first; item < first + NEW_ITEMS; item++) {
                upsert(item);
            }
        }

        void changeOldItems() {
            for (int change = 0; change < CHANGES_PER_BURST; change++) {
                int item = random.nextInt(items);
                if (random.nextInt(3) == 0) {
                    delete(item);
                } else {
                    upsert(item);
                }
            }
        }

        void upsert(int item) {
            writes.add(writer.upsert(row(item)));
        }

        void delete(int item) {
            writes.add(writer.delete(row(item)));
        }

        private GenericRow row(int item) {
            byte[] note = new byte[NOTE_BYTES];
            random.nextBytes(note);
            GenericRow row = new GenericRow(columns);
            row.setField(0, item % SHELVES);
            row.setField(1, item);
            row.setField(2, random.nextLong(1000));
            row.setField(3, BinaryString.fromString(Base64.getEncoder().encodeToString(note)));
            if (table.kind == Kind.AUTO_PARTITION) {
                row.setField(Kind.FIFTH_COLUMN, BinaryString.fromString(table.writtenPartition()));
            } else if (table.kind == Kind.ADDED_COLUMN && columns > Kind.FIFTH_COLUMN) {
                row.setField(Kind.FIFTH_COLUMN, random.nextInt());
            }
            return row;
        }
    }
}
