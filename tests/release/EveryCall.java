import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import java.util.Map;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.TablePath;

/** {@code EveryCall HOST:PORT}: each call of the first release's client, on shop.sales. */
final class EveryCall {
    private EveryCall() {}

    public static void main(String[] arguments) throws Exception {
        Configuration settings = Configuration.fromMap(Map.of("bootstrap.servers", arguments[0]));
        try (Connection connection = ConnectionFactory.createConnection(settings)) {
            CompactionAdmin admin = CompactionAdmin.of(connection);
            CompactionRequest request =
                    CompactionRequest.table(TablePath.of("shop", "sales"), CompactionMode.RECLAIM);
            System.out.println(admin.listCompactionServers().get().get(0).getStatus());
            System.out.println(admin.inspect(request).get().get(0).getTableName());
            String id = admin.compact(request.withOptions("rate=1kb")).get();
            System.out.println(admin.pauseCompaction(id).get().getStatus());
            admin.setCompaction(id, "rate=unlimited").get();
            admin.resumeCompaction(id).get();
            System.out.println(admin.awaitCompaction(id).get().getStatus());
            admin.getCompaction(id).get();
            admin.listCompactions().get();
            admin.listCompactionBuckets(id).get();
            admin.reportCompaction(id).get();
            admin.cancelCompaction(id).get();
            admin.abandonCompaction(id).get();
        }
    }
}
