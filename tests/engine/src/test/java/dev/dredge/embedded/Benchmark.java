package dev.dredge.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.CompactRangeOptions.BottommostLevelCompaction;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/** Dredge beside RocksDB's own calls. docs/benchmarks.md describes the method. */
final class Benchmark {
    private static final double MB = 1 << 20;

    private final Path cache;
    private final int rounds;
    private final List<String> verdicts = new ArrayList<>();

    private interface Section {
        void run() throws Exception;
    }

    private interface Work {
        /** Returns null unless Dredge did the work. */
        CompactionReport run(RocksDB db) throws Exception;
    }

    private static final class Sample {
        double seconds;
        long writtenBytes;
        long resultBytes;
        long peakBytes;
        CompactionReport report;
    }

    private Benchmark(Path cache, int rounds) {
        this.cache = cache;
        this.rounds = rounds;
    }

    public static void main(String[] arguments) throws Exception {
        List<String> names = new ArrayList<>(List.of(arguments));
        Path cache = Path.of(names.remove(0));
        int rounds = 3;
        if (names.size() > 1 && names.get(0).equals("--rounds") && names.get(1).matches("[1-9]")) {
            rounds = Integer.parseInt(names.get(1));
            names.subList(0, 2).clear();
        }
        Benchmark benchmark = new Benchmark(cache, rounds);
        Map<String, Section> sections = benchmark.sections();
        if (!sections.keySet().containsAll(names)) {
            System.err.println("Usage: ./dev bench engine [--rounds 1..9] " + sections.keySet());
            System.exit(2);
        }
        RocksDB.loadLibrary();
        for (String name : names.isEmpty() ? sections.keySet() : names) {
            System.out.println("\n" + name);
            sections.get(name).run();
        }
        System.out.println();
        benchmark.verdicts.forEach(System.out::println);
    }

    private Map<String, Section> sections() {
        Map<String, Section> sections = new LinkedHashMap<>();
        sections.put("one-thread", () -> reclaim(Dataset.STANDARD, 1));
        sections.put("two-threads", () -> reclaim(Dataset.STANDARD, 2));
        sections.put("rate", this::rate);
        sections.put("budget", this::budget);
        sections.put("migrate", this::migrate);
        sections.put("again", this::again);
        sections.put("cancel", this::cancel);
        sections.put("scale", this::scale);
        sections.put("planning", this::planning);
        sections.put("random-order", () -> reclaim(Dataset.RANDOM_ORDER, 1));
        sections.put("twice", () -> reclaim(Dataset.TWICE, 1));
        return sections;
    }

    private void reclaim(Dataset data, int threads) throws Exception {
        Map<String, Work> contestants = new LinkedHashMap<>();
        contestants.put("RECLAIM", dredge(dredge -> dredge.threads(threads).reclaim()));
        contestants.put("compactRange", compactRange(false));
        List<Sample> medians = compare(data, threads, contestants);
        if (threads == 1) {
            Sample ours = medians.get(0);
            double growth = ours.writtenBytes / (double) ours.resultBytes;
            atLeast(
                    data + ", speed against compactRange",
                    medians.get(1).seconds / ours.seconds,
                    1.3);
            atMost(data + ", bytes written / result", growth, 1.1);
        }
    }

    /** A MIGRATE of a tenth of the files is a run of one or two steps. */
    private void rate() throws Exception {
        for (Dataset data : List.of(Dataset.STANDARD, Dataset.TENTH_STALE)) {
            boolean isShort = data == Dataset.TENTH_STALE;
            int megabytes = isShort ? 20 : 60;
            Function<Dredge, Compaction> start = isShort ? Dredge::migrate : Dredge::reclaim;
            Work work = dredge(dredge -> start.apply(dredge.rate(megabytes + "mb")));
            Sample sample = median(data, "at " + megabytes + " MB/s", work);
            double moved = (sample.report.bytesRead() + sample.report.bytesWritten()) / MB;
            double error = Math.abs(moved / sample.seconds / megabytes - 1);
            atMost(data + ", distance from the rate, %", 100 * error, 10);
        }
    }

    private void budget() throws Exception {
        Work work = dredge(dredge -> dredge.diskBudget("400mb").reclaim());
        Sample sample = median(Dataset.STANDARD, "RECLAIM, 400 MB budget", work);
        atMost("peak extra disk at a 400 MB budget, MB", sample.peakBytes / MB, 400);
    }

    private void migrate() throws Exception {
        Map<String, Work> contestants = new LinkedHashMap<>();
        contestants.put("MIGRATE", dredge(Dredge::migrate));
        contestants.put("compactRange, kForce", compactRange(true));
        List<Sample> medians = compare(Dataset.TENTH_STALE, 1, contestants);
        atLeast("MIGRATE against kForce", medians.get(1).seconds / medians.get(0).seconds, 10);
    }

    private void again() throws Exception {
        Work twice =
                db -> {
                    dredge(Dredge::reclaim).run(db);
                    Store.settle(db);
                    return dredge(Dredge::reclaim).run(db);
                };
        Sample sample = median(Dataset.STANDARD, "RECLAIM twice", twice);
        atMost("bytes written by a second RECLAIM", sample.report.bytesWritten(), 0);
    }

    /** Two seconds into the run. The worst moment would cost the longest step. */
    private void cancel() throws Exception {
        for (String budget : List.of("1gb", "400mb")) {
            double[] slowest = {0};
            Work work =
                    db -> {
                        try (Compaction run = Dredge.on(db).diskBudget(budget).reclaim()) {
                            Thread.sleep(2000);
                            if (run.isDone()) {
                                throw new IllegalStateException("The run ended before the cancel.");
                            }
                            long start = System.nanoTime();
                            run.cancel();
                            CompactionReport report = run.await();
                            slowest[0] = Math.max(slowest[0], (System.nanoTime() - start) / 1e9);
                            return report;
                        }
                    };
            median(Dataset.STANDARD, "cancelled, " + budget + " budget", work);
            atMost("cancel to exit at a " + budget + " budget, slowest round, s", slowest[0], 2);
        }
    }

    private void scale() throws Exception {
        Sample small = median(Dataset.STANDARD, "RECLAIM", dredge(Dredge::reclaim));
        Sample large = median(Dataset.TEN_TIMES, "RECLAIM, ten times", dredge(Dredge::reclaim));
        atMost("ten times the data, time ratio", large.seconds / small.seconds, 11);
        // Steps are sized by time, so their size varies a little from run to run.
        atMost(
                "ten times the data, peak disk ratio",
                large.peakBytes / (double) small.peakBytes,
                1.2);
    }

    private void planning() throws Exception {
        Sample sample = median(Dataset.MANY_FILES, "OPTIMIZE", dredge(Dredge::optimize));
        double share = sample.report.figure("planning_ms") / 1e3 / sample.seconds;
        System.out.println(sample.report);
        atLeast("files at the start", sample.report.filesBefore(), 100_000);
        atMost("listing and planning, % of the run", 100 * share, 5);
    }

    private static Work dredge(Function<Dredge, Compaction> start) {
        return db -> start.apply(Dredge.on(db)).await();
    }

    private static Work compactRange(boolean force) {
        return db -> {
            try (CompactRangeOptions options = new CompactRangeOptions()) {
                if (force) {
                    options.setBottommostLevelCompaction(BottommostLevelCompaction.kForce);
                }
                db.compactRange(db.getDefaultColumnFamily(), null, null, options);
            }
            return null;
        };
    }

    private Sample median(Dataset data, String name, Work work) throws Exception {
        return compare(data, 1, Map.of(name, work)).get(0);
    }

    /** The contestants take turns. Returns the round of median time of each. */
    private List<Sample> compare(Dataset data, int subcompactions, Map<String, Work> contestants)
            throws Exception {
        Map<String, List<Sample>> samples = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            for (Map.Entry<String, Work> contestant : contestants.entrySet()) {
                samples.computeIfAbsent(contestant.getKey(), name -> new ArrayList<>())
                        .add(measure(data, subcompactions, contestant.getValue()));
            }
        }
        List<Sample> medians = new ArrayList<>();
        samples.forEach(
                (name, all) -> {
                    all.sort(Comparator.comparingDouble(sample -> sample.seconds));
                    medians.add(all.get(all.size() / 2));
                    print(name, all);
                });
        return medians;
    }

    private Sample measure(Dataset data, int subcompactions, Work work) throws Exception {
        Path copy = cache.resolve("copy");
        Folders.copy(data.folderIn(cache), copy);
        Sample sample = new Sample();
        try (Options options = data.options().setMaxSubcompactions(subcompactions);
                RocksDB db = RocksDB.open(options, copy.toString());
                DiskWatch disk = new DiskWatch(copy, data == Dataset.MANY_FILES ? 5000 : 25)) {
            long written = bytesWrittenByProcess();
            long start = System.nanoTime();
            sample.report = work.run(db);
            sample.seconds = (System.nanoTime() - start) / 1e9;
            sample.writtenBytes = bytesWrittenByProcess() - written;
            sample.peakBytes = disk.peakBytes();
            sample.resultBytes = db.getLongProperty("rocksdb.live-sst-files-size");
        }
        Files.copy(copy.resolve("LOG"), cache.resolve("LOG"), StandardCopyOption.REPLACE_EXISTING);
        Folders.delete(copy);
        return sample;
    }

    /** The kernel's count, which takes in whatever RocksDB writes in the background. */
    private static long bytesWrittenByProcess() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/io")).stream()
                .filter(line -> line.startsWith("wchar:"))
                .mapToLong(line -> Long.parseLong(line.substring("wchar:".length()).trim()))
                .sum();
    }

    private static void print(String name, List<Sample> sorted) {
        Sample median = sorted.get(sorted.size() / 2);
        System.out.printf(
                Locale.ROOT,
                "  %-24s %6.2f s (%.2f to %.2f)  wrote %5.0f MB  result %5.0f MB  peak +%4.0f MB",
                name,
                median.seconds,
                sorted.get(0).seconds,
                sorted.get(sorted.size() - 1).seconds,
                median.writtenBytes / MB,
                median.resultBytes / MB,
                median.peakBytes / MB);
        if (median.report != null) {
            long longest =
                    sorted.stream()
                            .mapToLong(s -> s.report.figure("longest_step_ms"))
                            .max()
                            .orElse(0);
            System.out.printf("  %d steps, longest %d ms", median.report.figure("steps"), longest);
        }
        System.out.println();
    }

    private void atLeast(String name, double measured, double target) {
        verdict(name, measured, "at least " + target, measured >= target);
    }

    private void atMost(String name, double measured, double target) {
        verdict(name, measured, "at most " + target, measured <= target);
    }

    private void verdict(String name, double measured, String target, boolean met) {
        String outcome = met ? "met" : "MISSED";
        verdicts.add(
                String.format(Locale.ROOT, "%-6s %s: %.3f (%s)", outcome, name, measured, target));
    }
}
