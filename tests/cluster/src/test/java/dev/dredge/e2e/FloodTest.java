package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Too much is refused, and never at the expense of Fluss's own requests. */
class FloodTest extends SharedClusterTest {
    private static final int REQUESTS = 400;

    @Test
    void aHugeRequestIsRefused() throws Exception {
        for (int length : new int[] {70_000, 5_000_000}) {
            CompactionRequest request =
                    CompactionRequest.cluster(RECLAIM).withOptions(" ".repeat(length));
            assertThat(failureOf(admin.compact(request))).hasMessageContaining("64 KB");
        }
    }

    @Test
    void whileDredgesRequestsHangMoreAreRefusedAndCancelGetAndFlussAreAnswered() throws Exception {
        SampleTable table = newTable("flood", "rows", 2);
        String id = admin.compact(CompactionRequest.table(table.path(), RECLAIM)).get();
        operations.awaitSuccess(id);
        // Opening a pipe blocks, as a read from a stalled network disk does.
        Path plan = cluster.remoteFolder().resolve("dredge/" + id + "/plan.json");
        byte[] whole = Files.readAllBytes(plan);
        Files.delete(plan);
        assertThat(new ProcessBuilder("mkfifo", plan.toString()).start().waitFor()).isZero();

        List<CompletableFuture<String>> replies = new ArrayList<>();
        try {
            IntStream.range(0, REQUESTS).forEach(i -> replies.add(listBucketsOnce(id)));
            Wait.until(
                    "requests are refused",
                    () -> replies.stream().anyMatch(r -> r.getNow("").contains("OVERLOADED")));

            table.upsert(IntStream.range(0, 100), 0);
            assertThat(table.wrongRows()).isEmpty();
            assertThat(cluster.admin().getDatabaseInfo("flood").get()).isNotNull();
            assertThat(admin.getCompaction(id).get().hasEnded()).isTrue();
            assertThat(admin.cancelCompaction(id).get().hasEnded()).isTrue();
            assertThat(admin.listCompactionServers().get()).hasSize(3);
            // A request that had waited for a thread would be answered only after these.
            assertThat(replies).anyMatch(reply -> !reply.isDone());
            assertThat(replies).noneMatch(reply -> reply.getNow("").contains("UNAVAILABLE"));
        } finally {
            try (RandomAccessFile writer = new RandomAccessFile(plan.toFile(), "rw")) {
                Files.delete(plan);
                Files.write(plan, whole);
                writer.write(0);
            }
        }

        CompletableFuture.allOf(replies.toArray(new CompletableFuture<?>[0])).get();
        assertThat(admin.listCompactionBuckets(id).get()).hasSize(2);
    }

    /** CompactionAdmin would retry. */
    private static CompletableFuture<String> listBucketsOnce(String id) {
        return operations.send("{\"version\":1,\"command\":\"buckets\",\"id\":\"" + id + "\"}");
    }
}
