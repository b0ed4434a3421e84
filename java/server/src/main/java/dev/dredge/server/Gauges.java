package dev.dredge.server;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.metrics.groups.MetricGroup;

/** Shows Rust's metrics in Fluss's registry, where every other reporter finds them. */
final class Gauges {
    /** One scrape reads all gauges, and asks Rust once. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final MetricGroup group;
    private NativeServer server;
    private JsonObject notice;
    private long readNanos;

    /** The gauge of readiness exists even if Dredge then turns off. */
    Gauges(MetricGroup root) {
        group = root.addGroup("dredge");
        group.gauge("ready", () -> isReady() ? 1 : 0);
    }

    /** Fluss's registry is called without our lock: its reporters call us under theirs. */
    void show(NativeServer started) {
        JsonArray metrics = follow(started).getAsJsonArray("metrics");
        for (int i = 0; i < metrics.size(); i++) {
            int index = i;
            JsonObject metric = metrics.get(index).getAsJsonObject();
            groupOf(metric.get("label"))
                    .gauge(metric.get("name").getAsString(), () -> value(index));
        }
    }

    private MetricGroup groupOf(JsonElement label) {
        return label.isJsonNull()
                ? group
                : group.addGroup(
                        label.getAsJsonArray().get(0).getAsString(),
                        label.getAsJsonArray().get(1).getAsString());
    }

    private synchronized JsonObject follow(NativeServer started) {
        server = started;
        notice = started.metrics().orElseThrow();
        readNanos = System.nanoTime();
        return notice;
    }

    private synchronized boolean isReady() {
        return refresh() && notice.get("is_ready").getAsBoolean();
    }

    private synchronized double value(int index) {
        return refresh()
                ? notice.getAsJsonArray("metrics")
                        .get(index)
                        .getAsJsonObject()
                        .get("value")
                        .getAsDouble()
                : 0;
    }

    /** False before Dredge has started, and after it has stopped. */
    private boolean refresh() {
        if (notice != null && System.nanoTime() - readNanos > FRESH_NANOS) {
            notice = server.metrics().orElse(null);
            readNanos = System.nanoTime();
        }
        return notice != null;
    }
}
