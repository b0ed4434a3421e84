package dev.dredge;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.fluss.exception.AuthenticationException;
import org.apache.fluss.exception.DatabaseNotExistException;
import org.apache.fluss.exception.NetworkException;
import org.apache.fluss.exception.UnknownServerException;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a real cluster cannot be made to do on cue: lose replies, hang, or be a newer version. */
@Timeout(60)
class CompactionAdminTest {
    private static final TablePath ORDERS = TablePath.of("shop", "orders");
    private static final String RUNNING =
            "{'operation_id':'a1','compaction_status':'RUNNING','end_time':null}";
    private static final String SUCCEEDED =
            "{'operation_id':'a1','compaction_status':'SUCCEEDED','end_time':5}";

    private final ScriptedServer server = new ScriptedServer();
    private final CompactionAdmin admin = new CompactionAdmin(new Wire(server, Wire.TIMEOUT));
    private final CompactionAdmin impatient = new CompactionAdmin(new Wire(server, Duration.ZERO));

    @Test
    void textReachesTheServerAsTyped() throws Exception {
        String odd = " `a\"b`.\\c/\u00e9\n???>>> ";
        server.result(RUNNING);

        admin.compact(CompactionRequest.fromText(odd, null, odd, "").withOptions(odd)).get();

        JsonNode sent = server.requests.get(0);
        assertThat(sent.get("mode").asText()).isEqualTo(odd);
        assertThat(sent.get("table").asText()).isEqualTo(odd);
        assertThat(sent.get("options").asText()).isEqualTo(odd);
        assertThat(sent.get("partition").asText()).isEmpty();
        assertThat(sent.has("database")).isFalse();
    }

    @Test
    void aNullNeverWidensTheScope() {
        assertThatNullPointerException()
                .isThrownBy(() -> CompactionRequest.partition(ORDERS, (String) null, RECLAIM));
        assertThatNullPointerException()
                .isThrownBy(() -> CompactionRequest.table(TablePath.of("shop", null), RECLAIM));
    }

    @Test
    void retriesKeepTheTokenAndANewCallHasItsOwn() throws Exception {
        server.fail(new NetworkException("reset")).error("UNAVAILABLE", true).result(RUNNING);
        CompactionRequest request = CompactionRequest.table(ORDERS, RECLAIM);

        assertThat(admin.compact(request).get()).isEqualTo("a1");
        admin.compact(request).get();

        assertThat(server.requests).hasSize(4);
        assertThat(server.requests.subList(0, 3)).containsOnly(server.requests.get(0));
        assertThat(server.requests.get(3).get("token"))
                .isNotEqualTo(server.requests.get(0).get("token"));
    }

    @Test
    void aRefusalIsNotRetriedEvenIfItMayPassLater() {
        server.error("OPERATION_ACTIVE", true);

        CompactionException refusal = failureOf(admin.compact(CompactionRequest.cluster(RECLAIM)));

        assertThat(refusal).hasMessage("OPERATION_ACTIVE: Do this.");
        assertThat(refusal.isRetryable()).isTrue();
        assertThat(server.requests).hasSize(1);
    }

    @Test
    void theFirstReleasesRefusalNamesTheServersThatAreStillOnIt() {
        server.error("INVALID_ARGUMENT", false)
                .result(
                        "{'servers':[{'dredge_version':'0.1.0'},{'server_id':0,'dredge_version':"
                                + "'0.2.0'},{'server_id':1,'dredge_version':'0.1.0'}]}")
                .reply("{'revision':4,'error':{'code':'INVALID_ARGUMENT','message':'Do that.'}}");

        assertThat(failureOf(admin.getCompactionOverview()))
                .hasMessageStartingWith("INVALID_ARGUMENT: Do this. ")
                .hasMessageEndingWith("a newer Dredge on the coordinator, server 1.");
        assertThat(failureOf(admin.getCompactionOverview()))
                .hasMessage("INVALID_ARGUMENT: Do that.");
        assertThat(server.requests).hasSize(3);
    }

    @Test
    void oneServerWithTheAddOnIsEnough() throws Exception {
        server.fail(new DatabaseNotExistException("none"))
                .fail(new UnknownServerException("?"))
                .result(RUNNING);

        assertThat(admin.getCompaction("a1").get().getStatus()).isEqualTo(CompactionStatus.RUNNING);
    }

    @Test
    void aRefusedLoginIsNotAnOutage() {
        server.fail(new AuthenticationException("wrong password"));

        assertThat(failureOf(admin.listCompactions()).getCode()).isEqualTo("NOT_AUTHORIZED");
    }

    @Test
    void aSilentServerIsUnavailable() {
        server.staySilent();

        assertThat(failureOf(impatient.listCompactions()).getCode()).isEqualTo("UNAVAILABLE");
    }

    @Test
    void aWaitOutlastsAnOutageThatFailsOtherCalls() throws Exception {
        NetworkException down = new NetworkException("refused");
        server.fail(down).result(RUNNING).fail(down).fail(down).result(SUCCEEDED);

        assertThat(failureOf(impatient.getCompaction("a1")).getCode()).isEqualTo("UNAVAILABLE");
        assertThat(impatient.awaitCompaction("a1").get().getStatus())
                .isEqualTo(CompactionStatus.SUCCEEDED);
    }

    @Test
    void aWaitOutlastsAFlood() throws Exception {
        server.result(RUNNING).error("OVERLOADED", true).result(SUCCEEDED);

        assertThat(impatient.awaitCompaction("a1").get().hasEnded()).isTrue();
    }

    @Test
    void aWaitRunsOutDuringAnOutageToo() {
        server.result(RUNNING).fail(new NetworkException("refused"));

        CompactionException failure =
                failureOf(admin.awaitCompaction("a1", Duration.ofMillis(300)));

        assertThat(failure.getCode()).isEqualTo("WAIT_TIMED_OUT");
        assertThat(failure).hasMessageContaining("a1");
    }

    @Test
    void cancellingAWaitStopsItsPollingAndNothingElse() throws Exception {
        server.result(RUNNING);
        CompletableFuture<CompactionInfo> wait = admin.awaitCompaction("a1");
        while (server.requests.isEmpty()) {
            Thread.sleep(1);
        }

        wait.cancel(true);
        int sent = server.requests.size();
        Thread.sleep(700);

        // One request may have been on its way.
        assertThat(server.requests).hasSizeLessThanOrEqualTo(sent + 1);
        assertThat(server.requests)
                .extracting(request -> request.get("command").asText())
                .containsOnly("get");
    }

    @Test
    void bucketsAreReadPageByPage() throws Exception {
        server.result("{'buckets':[{'bucket':0},{'bucket':1}],'next_offset':2}")
                .result("{'buckets':[{'bucket':2}],'next_offset':null}");

        assertThat(admin.listCompactionBuckets("a1").get())
                .extracting(BucketInfo::getBucket)
                .containsExactly(0, 1, 2);
        assertThat(server.requests)
                .extracting(request -> request.get("offset").asInt())
                .containsExactly(0, 2);
    }

    @Test
    void aNewerServersFieldsAndValuesAreSurvived() throws Exception {
        server.result(
                "{'compaction_type':'SHRINK','compaction_status':'EXPIRED','end_time':5,'eta':[1],"
                        + "'first_error':{'code':'NEW_CODE','message':'m','retryable':false},"
                        + "'current_executions':[{'bucket_status':'PARKED'}]}");

        CompactionInfo ended = admin.awaitCompaction("a1").get();

        assertThat(ended.getMode()).isEqualTo(CompactionMode.UNKNOWN);
        assertThat(ended.getStatus()).isEqualTo(CompactionStatus.UNKNOWN);
        assertThat(ended.getFirstError().orElseThrow().getCode()).isEqualTo("NEW_CODE");
        assertThat(ended.getCurrentExecutions().get(0).getStatus()).isEqualTo(BucketStatus.UNKNOWN);
    }

    @Test
    void aReportJoinsItsPagesAndSendsTheTotalsBack() throws Exception {
        server.result(
                        "{'buckets':[{'bucket':0}],'totals':{'bytes_after':1},'text':'a','next_offset':1}")
                .result("{'buckets':[{'bucket':1}],'totals':{'bytes_after':3},'text':'b'}");

        OperationReport report = admin.reportCompaction("id").get();

        assertThat(server.requests.get(1).at("/totals/bytes_after").asInt()).isOne();
        assertThat(report).hasToString("ab");
        assertThat(report.toJson().replace('"', '\''))
                .isEqualTo("{'buckets':[{'bucket':0},{'bucket':1}],'totals':{'bytes_after':3}}");
    }

    @Test
    void anUnreadableReplyIsNotGuessedAt() {
        server.reply("{'version':2,'result':{}}")
                .reply("not json")
                .reply("")
                .reply("{'version':1}");

        for (int reply = 0; reply < 4; reply++) {
            assertThat(failureOf(admin.listCompactions()).getCode()).isEqualTo("UNKNOWN_FORMAT");
        }
    }

    private static CompactionException failureOf(CompletableFuture<?> call) {
        return (CompactionException) assertThrows(ExecutionException.class, call::get).getCause();
    }
}
