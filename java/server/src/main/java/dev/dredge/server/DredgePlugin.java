package dev.dredge.server;

import org.apache.fluss.config.Configuration;
import org.apache.fluss.metrics.reporter.MetricReporter;
import org.apache.fluss.metrics.reporter.MetricReporterPlugin;

/** Stock Fluss loads no general plug-ins, so Dredge comes in as a metric reporter. */
public final class DredgePlugin implements MetricReporterPlugin {
    @Override
    public String identifier() {
        return "dredge";
    }

    @Override
    public MetricReporter createMetricReporter(Configuration configuration) {
        return new Lifecycle();
    }
}
