package dev.dredge.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** The Fluss that a cluster's servers run. Clients are those of 0.9.1, unless a test needs more. */
public enum Fluss {
    /** 0.9.1, unless {@link #VARIABLE} names another server jar. */
    CHOSEN,
    /** 0.9.1 on a RocksJava in another package, as Fluss's main branch has one. */
    RELOCATED;

    /** The JUnit tag of tests that cannot run on 0.9.1. */
    public static final String FROM_1_0 = "fluss-1.0";

    private static final String VARIABLE = "DREDGE_FLUSS_SERVER";
    private static final String CLIENT_VARIABLE = "DREDGE_FLUSS_CLIENT";

    /** The class path. The variable may list further jars, such as a RocksJava. */
    String jars() throws IOException {
        if (this == RELOCATED) {
            Path server = Checkout.runtimeFile("fluss-relocated", "fluss-server.jar");
            return withServer("fluss-relocated", server.toString());
        }
        return withServer("fluss-server", jarsIn(VARIABLE));
    }

    private static String withServer(String runtime, String server) throws IOException {
        return Arrays.stream(Checkout.runtimeJars(runtime).split(File.pathSeparator))
                .map(jar -> server != null && jar.contains("/fluss-server/") ? server : jar)
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** The client that matches the chosen server. */
    public static Path clientJar() {
        String jar = jarsIn(CLIENT_VARIABLE);
        if (jar == null) {
            throw new IllegalStateException(
                    String.format(
                            "This test needs Fluss 1.0 or later. Set %s and %s.",
                            VARIABLE, CLIENT_VARIABLE));
        }
        return Path.of(jar);
    }

    private static String jarsIn(String variable) {
        String jars = System.getenv(variable);
        if (jars == null || jars.isBlank()) {
            return null;
        }
        for (String jar : jars.split(File.pathSeparator)) {
            if (!Path.of(jar).isAbsolute() || !Files.isRegularFile(Path.of(jar))) {
                throw new IllegalStateException(
                        variable + " names " + jar + ". Give the absolute path of a jar.");
            }
        }
        return jars;
    }
}
