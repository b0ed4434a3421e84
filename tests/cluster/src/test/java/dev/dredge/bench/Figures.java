package dev.dredge.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Sums up measurements, and prints them. */
final class Figures {
    static final double MEGABYTE = 1 << 20;

    private Figures() {}

    static double median(List<Double> values) {
        return quantile(values, 0.5);
    }

    static double quantile(List<Double> values, double share) {
        double[] sorted = values.stream().mapToDouble(value -> value).sorted().toArray();
        return sorted[(int) Math.round(share * (sorted.length - 1))];
    }

    /** Zero when both are zero, as an estimate and a run are where there is nothing to do. */
    static double percentAbove(double value, double base) {
        return value == base ? 0 : 100 * (value / base - 1);
    }

    static double millis(long nanos) {
        return nanos / 1e6;
    }

    static String all(List<Double> values, String format) {
        return values.stream()
                .map(value -> String.format(Locale.ROOT, format, value))
                .collect(Collectors.joining(", "));
    }

    static void row(String what, String target, String format, Object... measured) {
        System.out.printf(
                "| %s | %s | %s |%n", what, target, String.format(Locale.ROOT, format, measured));
    }
}
