package dev.dredge;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.BiFunction;
import org.apache.fluss.client.Connection;

/**
 * Starts, follows and steers compactions on a Fluss cluster whose servers have Dredge.
 *
 * <p>Thread-safe, and with nothing to close: it borrows the connection. Futures fail with a {@link
 * CompactionException}. Cancelling a future ends only that call, never the operation.
 */
public final class CompactionAdmin {
    private static final long FIRST_POLL_MILLIS = 50;
    private static final long LONGEST_POLL_MILLIS = 1000;

    /** Calls block between retries, which neither Fluss's nor the common pool's threads may do. */
    private static final ExecutorService CALLS =
            Executors.newCachedThreadPool(
                    call -> {
                        Thread thread = new Thread(call, "dredge-client");
                        thread.setDaemon(true);
                        return thread;
                    });

    private final Wire wire;

    CompactionAdmin(Wire wire) {
        this.wire = wire;
    }

    public static CompactionAdmin of(Connection connection) {
        return new CompactionAdmin(new Wire(new FlussTransport(connection), Wire.TIMEOUT));
    }

    /**
     * Submits an operation and gives its id without waiting for the work. A request identical to
     * the active operation's gets that id; any other is refused while one is active. An operation
     * that a schedule started makes way.
     */
    public CompletableFuture<String> compact(CompactionRequest request) {
        Map<String, Object> command = request.compact(UUID.randomUUID().toString());
        return async(() -> wire.call(command).requiredText("operation_id"));
    }

    public CompletableFuture<CompactionInfo> getCompaction(String id) {
        return operation(Commands.get(requireNonNull(id, "id")));
    }

    /** The operations that the cluster still keeps, newest first. */
    public CompletableFuture<List<CompactionInfo>> listCompactions() {
        return async(() -> wire.call(Commands.list()).list("operations", CompactionInfo::new));
    }

    /** Every bucket of an operation, whatever its state. */
    public CompletableFuture<List<BucketInfo>> listCompactionBuckets(String id) {
        requireNonNull(id, "id");
        return async(
                () ->
                        Fields.joined(
                                pages((offset, totals) -> Commands.buckets(id, offset)),
                                "buckets",
                                BucketInfo::new));
    }

    /** Looks at the servers and at remote storage for what the operation was to remove. */
    public CompletableFuture<OperationReport> reportCompaction(String id) {
        requireNonNull(id, "id");
        return async(
                () ->
                        new OperationReport(
                                pages((offset, totals) -> Commands.report(id, offset, totals))));
    }

    /** Every server that is up, the coordinator first. */
    public CompletableFuture<List<ServerInfo>> listCompactionServers() {
        return async(() -> wire.call(Commands.servers()).list("servers", ServerInfo::new));
    }

    /**
     * Ranks the tables in the request's scope, with estimates for its mode. Without a mode, each
     * table is estimated for the one that is advised. It changes nothing.
     */
    public CompletableFuture<List<TableInspection>> inspect(CompactionRequest request) {
        Map<String, Object> command = request.inspect();
        return async(() -> wire.call(command).list("tables", TableInspection::new));
    }

    /**
     * Stops the running buckets at their next step, and saves their work. If that takes more than a
     * few seconds, the answer is still RUNNING, and PAUSED follows.
     */
    public CompletableFuture<CompactionInfo> pauseCompaction(String id) {
        return operation(Commands.pause(requireNonNull(id, "id")));
    }

    public CompletableFuture<CompactionInfo> resumeCompaction(String id) {
        return operation(Commands.resume(requireNonNull(id, "id")));
    }

    /** Changes the rate of an active operation: {@code "rate=10mb"} or {@code "rate=unlimited"}. */
    public CompletableFuture<CompactionInfo> setCompaction(String id, String options) {
        return operation(
                Commands.set(requireNonNull(id, "id"), requireNonNull(options, "options")));
    }

    /**
     * Asks an operation to stop. It is CANCELLING until its running buckets have stopped. An
     * operation that has ended stays as it is.
     */
    public CompletableFuture<CompactionInfo> cancelCompaction(String id) {
        return operation(Commands.cancel(requireNonNull(id, "id"), null));
    }

    /** Cancels, and gives up the work of any server that has not stopped a second later. */
    public CompletableFuture<CompactionInfo> abandonCompaction(String id) {
        return operation(Commands.cancel(requireNonNull(id, "id"), true));
    }

    /**
     * Waits until the operation has ended, however it ends: check the status. The wait goes on
     * through restarts of the servers.
     */
    public CompletableFuture<CompactionInfo> awaitCompaction(String id) {
        return awaitCompaction(id, ChronoUnit.FOREVER.getDuration());
    }

    /** As {@link #awaitCompaction(String)}, but fails with WAIT_TIMED_OUT after {@code timeout}. */
    public CompletableFuture<CompactionInfo> awaitCompaction(String id, Duration timeout) {
        Map<String, Object> command = Commands.get(requireNonNull(id, "id"));
        Deadline deadline = new Deadline(timeout);
        return async(
                () -> {
                    for (long pause = FIRST_POLL_MILLIS; ; ) {
                        Optional<CompactionInfo> ended =
                                wire.callUntil(deadline, command)
                                        .map(CompactionInfo::new)
                                        .filter(CompactionInfo::hasEnded);
                        if (ended.isPresent()) {
                            return ended.get();
                        }
                        if (deadline.hasPassed()) {
                            throw waitTimedOut(id, timeout);
                        }
                        deadline.sleep(pause);
                        pause = Math.min(pause * 3 / 2, LONGEST_POLL_MILLIS);
                    }
                });
    }

    /**
     * Adds a schedule, which the request's options {@code every} and {@code window} time. Adding
     * the same definition again changes nothing. Another one under the same name is refused.
     */
    public CompletableFuture<ScheduleInfo> scheduleCompaction(
            String name, CompactionRequest request) {
        Map<String, Object> command = request.schedule(requireNonNull(name, "name"));
        return async(() -> new ScheduleInfo(wire.call(command)));
    }

    /** By name. */
    public CompletableFuture<List<ScheduleInfo>> listCompactionSchedules() {
        return async(() -> wire.call(Commands.schedules()).list("schedules", ScheduleInfo::new));
    }

    /** Removes a schedule, and cancels its operation. Gives the schedule as it was. */
    public CompletableFuture<ScheduleInfo> dropCompactionSchedule(String name) {
        Map<String, Object> command = Commands.dropSchedule(requireNonNull(name, "name"));
        return async(() -> new ScheduleInfo(wire.call(command)));
    }

    /** The servers, the active operation, the schedules and the recent failures. */
    public CompletableFuture<List<OverviewRow>> getCompactionOverview() {
        return async(() -> wire.call(Commands.overview()).list("overview", OverviewRow::new));
    }

    private CompletableFuture<CompactionInfo> operation(Map<String, Object> command) {
        return async(() -> new CompactionInfo(wire.call(command)));
    }

    /** Each command gets the page's offset, and the totals of the page before. */
    private List<Fields> pages(BiFunction<Long, Object, Map<String, Object>> command)
            throws InterruptedException {
        List<Fields> pages = new ArrayList<>();
        Object totals = null;
        for (Optional<Long> offset = Optional.of(0L); offset.isPresent(); ) {
            Fields page = wire.call(command.apply(offset.get(), totals));
            pages.add(page);
            totals = page.raw("totals").orElse(null);
            offset = page.number("next_offset");
        }
        return pages;
    }

    private static CompactionException waitTimedOut(String id, Duration timeout) {
        return new CompactionException(
                "WAIT_TIMED_OUT",
                "Operation "
                        + id
                        + " was not seen to end within "
                        + timeout.toMillis()
                        + " ms. It has not been stopped: wait again, or cancel it.",
                true,
                null);
    }

    private static <T> CompletableFuture<T> async(Callable<T> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        FutureTask<T> task =
                new FutureTask<>(call) {
                    @Override
                    protected void done() {
                        try {
                            result.complete(get());
                        } catch (ExecutionException failure) {
                            result.completeExceptionally(failure.getCause());
                        } catch (InterruptedException | CancellationException stopped) {
                            result.cancel(false);
                        }
                    }
                };
        // A caller who cancels the future, or puts a time limit on it, must not leave a poll
        // behind.
        result.whenComplete((value, failure) -> task.cancel(true));
        CALLS.execute(task);
        return result;
    }
}
