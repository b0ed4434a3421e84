package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.LocalCluster;
import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;

/** A table in which Fluss gives each new key an auto-increment id. */
final class IdTable {
    private final TablePath path;
    private final Table table;
    private int keys;

    IdTable(LocalCluster cluster, TablePath path, int buckets) throws Exception {
        Schema schema =
                Schema.newBuilder()
                        .column("name", DataTypes.INT())
                        .column("id", DataTypes.BIGINT())
                        .primaryKey("name")
                        .enableAutoIncrement("id")
                        .build();
        TableDescriptor ids =
                TableDescriptor.builder().schema(schema).distributedBy(buckets).build();
        cluster.admin().createTable(path, ids, false).get();
        this.path = path;
        this.table = cluster.connection().getTable(path);
    }

    CompactionRequest reclaim() {
        return CompactionRequest.table(path, CompactionMode.RECLAIM);
    }

    void insert(int newKeys) throws Exception {
        UpsertWriter writer = table.newUpsert().partialUpdate("name").createWriter();
        for (int i = 0; i < newKeys; i++) {
            writer.upsert(GenericRow.of(keys++, null)).get();
        }
    }

    List<Long> ids() throws Exception {
        Lookuper lookuper = table.newLookup().createLookuper();
        List<Long> ids = new ArrayList<>();
        for (int name = 0; name < keys; name++) {
            ids.add(lookuper.lookup(GenericRow.of(name)).get().getSingletonRow().getLong(1));
        }
        return ids;
    }

    void assertIdsAreSound() throws Exception {
        assertThat(ids()).as("ids of %s", path).doesNotHaveDuplicates().doesNotContain(0L);
    }
}
