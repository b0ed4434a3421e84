package dev.dredge.server;

import dev.dredge.internal.Failure;
import dev.dredge.internal.Links;
import dev.dredge.internal.NativeLibrary;
import dev.dredge.server.fluss.Daemons;
import dev.dredge.server.fluss.FlussServer;
import dev.dredge.server.fluss.SelfTest;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metrics.Metric;
import org.apache.fluss.metrics.groups.MetricGroup;
import org.apache.fluss.metrics.reporter.MetricReporter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and stops Dredge with its server. Whatever goes wrong here, Fluss runs on. */
final class Lifecycle implements MetricReporter {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);
    private static final long ATTACH_MINUTES = 2;
    private static final long STOP_MILLIS = 100;

    /** A JVM that exits while RocksDB works can crash. */
    private static final long SELF_TEST_MILLIS = 10_000;

    private final Requests requests = new Requests();
    private final CompletableFuture<FlussServer> attached = new CompletableFuture<>();
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private Thread thread;
    private volatile boolean isInRocksDb;

    @Override
    public void open(Configuration configuration) {
        try {
            thread = Daemons.start("dredge", () -> run(configuration));
        } catch (OutOfMemoryError noThread) {
            turnOff(noThread);
        }
    }

    /** Runs inside the server's constructors, under their locks: it must not wait for anything. */
    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        try {
            if (!attached.isDone()) {
                FlussServer.attach(metric, group, requests).ifPresent(attached::complete);
            }
        } catch (IllegalAccessException | RuntimeException | LinkageError e) {
            attached.completeExceptionally(e);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void close() {
        stopping.complete(null);
        attached.cancel(false);
        requests.close();
        try {
            // Long enough to close the ZooKeeper session. A running step ends with its bucket.
            if (thread != null) {
                thread.join(isInRocksDb ? SELF_TEST_MILLIS : STOP_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(Configuration configuration) {
        try {
            FlussServer fluss = awaitServer();
            Gauges gauges = new Gauges(fluss.metricGroup());
            String folder = configuration.toMap().get(NativeLibrary.FOLDER_SETTING);
            NativeLibrary.load(folder);
            Links.checkAll(DredgePlugin.class);
            FlussServer.checkMembers();
            String layout = fluss.isTabletServer() ? selfTest(configuration, folder) : "";
            try (NativeServer server = new NativeServer(configuration, fluss, layout)) {
                stopping.thenRun(server::stop);
                gauges.show(server);
                requests.serve(server);
                server.run();
            }
        } catch (ExecutionException e) {
            turnOff(e.getCause());
        } catch (InterruptedException | RuntimeException | Error e) {
            turnOff(e);
        }
    }

    private String selfTest(Configuration configuration, String folder) {
        isInRocksDb = true;
        try {
            Path parent = Path.of(NativeLibrary.folderOrDefault(folder));
            return stopping.isDone() ? "" : SelfTest.run(configuration, parent);
        } finally {
            isInRocksDb = false;
        }
    }

    private FlussServer awaitServer() throws ExecutionException, InterruptedException {
        try {
            return attached.get(ATTACH_MINUTES, TimeUnit.MINUTES);
        } catch (TimeoutException e) {
            LOG.warn(
                    "Dredge is off so far: it has not found the server's RPC service. Unless the"
                            + " server is still starting, Dredge does not know this Fluss version.");
            return attached.get();
        }
    }

    private void turnOff(Throwable cause) {
        if (stopping.isDone()) {
            return;
        }
        boolean expected = cause instanceof Failure;
        String reason = expected ? cause.getMessage() : cause.toString();
        LOG.error("Dredge is off, and Fluss runs without it. {}", reason, expected ? null : cause);
        requests.turnOff(reason);
    }
}
