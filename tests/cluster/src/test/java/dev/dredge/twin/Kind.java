package dev.dredge.twin;

import java.util.List;
import java.util.Map;
import org.apache.fluss.metadata.AggFunctions;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.types.DataTypes;

/**
 * The kinds of primary-key table. Each has the key (shelf, item) and the values amount and note.
 * Some have a fifth column: an id, the partition's year, or one that is added later.
 */
enum Kind {
    PLAIN(Life.BUSY),
    PREFIX_KEY(Life.BUSY),
    PARTIAL_UPDATE(Life.BUSY),
    ADDED_COLUMN(Life.BUSY),
    AUTO_INCREMENT(Life.BUSY),
    FIRST_ROW(Life.BUSY, Map.of("table.merge-engine", "first_row")),
    VERSIONED(
            Life.BUSY,
            Map.of(
                    "table.merge-engine", "versioned",
                    "table.merge-engine.versioned.ver-column", "amount")),
    AGGREGATION(
            Life.BUSY,
            Map.of("table.merge-engine", "aggregation", "table.delete.behavior", "allow")),
    WAL_IMAGE(Life.BUSY, Map.of("table.changelog.image", "wal")),
    // Its log stays in Arrow: Fluss cannot restore a bucket from an indexed log.
    INDEXED_KV(Life.BUSY, Map.of("table.kv.format", "indexed")),
    COMPACTED_LOG(Life.BUSY, Map.of("table.log.format", "compacted")),
    // Of its two partitions, the second is never written.
    AUTO_PARTITION(
            Life.BUSY,
            Map.of(
                    "table.auto-partition.enabled", "true",
                    "table.auto-partition.time-unit", "year",
                    "table.auto-partition.num-precreate", "2")),
    EMPTIED(Life.EMPTIED),
    UNWRITTEN_IDS(Life.UNWRITTEN),
    IDLE_IDS(Life.LOADED),
    NO_INSERT_IDS(Life.DELETES_ONLY);

    static final int BUCKETS = 2;
    static final int FIFTH_COLUMN = 4;

    /**
     * What a table gets at first. All but the busy ones then rest until the workload wakes them.
     */
    enum Life {
        BUSY,
        LOADED,
        EMPTIED,
        DELETES_ONLY,
        UNWRITTEN
    }

    final Life life;
    private final Map<String, String> properties;

    Kind(Life life) {
        this(life, Map.of());
    }

    Kind(Life life, Map<String, String> properties) {
        this.life = life;
        this.properties = properties;
    }

    boolean hasIds() {
        return List.of(AUTO_INCREMENT, UNWRITTEN_IDS, IDLE_IDS, NO_INSERT_IDS).contains(this);
    }

    TableDescriptor descriptor() {
        TableDescriptor.Builder table =
                TableDescriptor.builder()
                        .schema(schema())
                        .properties(properties)
                        .property("table.replication.factor", "2");
        if (this == AUTO_PARTITION) {
            table.partitionedBy("year");
        }
        if (this == PREFIX_KEY) {
            return table.distributedBy(BUCKETS, "shelf").build();
        }
        return table.distributedBy(BUCKETS).build();
    }

    private Schema schema() {
        Schema.Builder schema =
                Schema.newBuilder()
                        .column("shelf", DataTypes.INT())
                        .column("item", DataTypes.INT());
        if (this == AGGREGATION) {
            schema.column("amount", DataTypes.BIGINT(), AggFunctions.SUM());
            schema.column("note", DataTypes.STRING(), AggFunctions.MAX());
        } else {
            schema.column("amount", DataTypes.BIGINT());
            schema.column("note", DataTypes.STRING());
        }
        if (hasIds()) {
            schema.column("id", DataTypes.BIGINT()).enableAutoIncrement("id");
        }
        if (this == AUTO_PARTITION) {
            schema.column("year", DataTypes.STRING());
            return schema.primaryKey("shelf", "item", "year").build();
        }
        return schema.primaryKey("shelf", "item").build();
    }
}
