package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;
import com.sun.net.httpserver.spi.HttpServerProvider;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fluss's stock Prometheus reporter on one server, beside Dredge. */
public final class Prometheus {
    private static final Pattern SAMPLE = Pattern.compile("(\\w+)\\{(.*)} (\\S+)");
    private static final Pattern OWN_LABEL =
            Pattern.compile("\\b(?:result|phase|reason|state)=\"(\\w+)\"");

    private final int port = Loopback.freePort();

    /** From the server's next start. */
    public Prometheus(FlussServer server) {
        server.addJar(Checkout.extraJar("fluss-metrics-prometheus.jar"));
        server.set("metrics.reporters", "prometheus,dredge");
        server.set("metrics.reporter.prometheus.port", Integer.toString(port));
        server.addJvmFlag(
                "-Dcom.sun.net.httpserver.HttpServerProvider=" + OnLoopback.class.getName());
        server.addJvmFlag("--add-exports=jdk.httpserver/sun.net.httpserver=ALL-UNNAMED");
    }

    String address() {
        return Loopback.HOST + ":" + port;
    }

    /** Dredge's metrics, as {@code name} or {@code name{value of its own label}}. */
    public Map<String, Double> scrape() throws IOException {
        return scrape("_dredge_");
    }

    /** Those with that part in their names. Samples that differ only in other labels add up. */
    public Map<String, Double> scrape(String part) throws IOException {
        Map<String, Double> values = new TreeMap<>();
        try (InputStream page =
                URI.create("http://" + address() + "/metrics").toURL().openStream()) {
            for (String line : new String(page.readAllBytes(), UTF_8).split("\n")) {
                Matcher sample = SAMPLE.matcher(line);
                if (sample.matches() && sample.group(1).contains(part)) {
                    Matcher label = OWN_LABEL.matcher(sample.group(2));
                    String name =
                            sample.group(1) + (label.find() ? "{" + label.group(1) + "}" : "");
                    values.merge(name, Double.valueOf(sample.group(3)), Double::sum);
                }
            }
        }
        return values;
    }

    /** The reporter has no setting for its address, and would listen on all. */
    public static final class OnLoopback extends HttpServerProvider {
        /** The JDK calls it. */
        public OnLoopback() {}

        @Override
        public HttpServer createHttpServer(InetSocketAddress address, int backlog)
                throws IOException {
            try {
                Class<?> jdk = Class.forName("sun.net.httpserver.DefaultHttpServerProvider");
                return ((HttpServerProvider) jdk.getConstructor().newInstance())
                        .createHttpServer(
                                new InetSocketAddress(Loopback.HOST, address.getPort()), backlog);
            } catch (ReflectiveOperationException e) {
                throw new IOException(e);
            }
        }

        @Override
        public HttpsServer createHttpsServer(InetSocketAddress address, int backlog)
                throws IOException {
            throw new IOException("The reporter does not use TLS.");
        }
    }
}
