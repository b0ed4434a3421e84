package dev.dredge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** Gives its answers in order, and then the last one for ever. JSON is written with ' for ". */
final class ScriptedServer implements Transport {
    final List<JsonNode> requests = new CopyOnWriteArrayList<>();
    private final List<CompletableFuture<String>> answers = new ArrayList<>();

    ScriptedServer reply(String json) {
        answers.add(CompletableFuture.completedFuture(json.replace('\'', '"')));
        return this;
    }

    ScriptedServer result(String json) {
        return reply("{'version':1,'result':" + json + "}");
    }

    ScriptedServer error(String code, boolean retryable) {
        return reply(
                "{'version':1,'error':{'code':'"
                        + code
                        + "','message':'Do this.','retryable':"
                        + retryable
                        + "}}");
    }

    ScriptedServer fail(Exception failure) {
        answers.add(CompletableFuture.failedFuture(failure));
        return this;
    }

    ScriptedServer staySilent() {
        answers.add(new CompletableFuture<>());
        return this;
    }

    @Override
    public CompletableFuture<String> getDatabaseComment(String databaseName) {
        assertThat(databaseName).matches("\\$dredge:[A-Za-z0-9_-]+");
        try {
            requests.add(
                    new ObjectMapper()
                            .readTree(Base64.getUrlDecoder().decode(databaseName.split(":")[1])));
        } catch (IOException notJson) {
            throw new UncheckedIOException(notJson);
        }
        return answers.get(Math.min(requests.size(), answers.size()) - 1);
    }

    @Override
    public void refreshServers() {}
}
