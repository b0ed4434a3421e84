package dev.dredge.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** The Fluss that a cluster's servers run. Clients are always those of 0.9.1. */
public enum Fluss {
    /** 0.9.1, unless {@link #VARIABLE} names another server jar. */
    CHOSEN,
    /** 0.9.1 on a RocksJava in another package, as Fluss's main branch has one. */
    RELOCATED;

    static final String VARIABLE = "DREDGE_FLUSS_SERVER";

    /** The class path. The variable may list further jars, such as a RocksJava. */
    String jars() throws IOException {
        if (this == RELOCATED) {
            Path server = Checkout.runtimeFile("fluss-relocated", "fluss-server.jar");
            return withServer("fluss-relocated", server.toString());
        }
        return withServer("fluss-server", chosenJars());
    }

    private static String withServer(String runtime, String server) throws IOException {
        return Arrays.stream(Checkout.runtimeJars(runtime).split(File.pathSeparator))
                .map(jar -> server != null && jar.contains("/fluss-server/") ? server : jar)
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static String chosenJars() {
        String jars = System.getenv(VARIABLE);
        if (jars == null || jars.isBlank()) {
            return null;
        }
        for (String jar : jars.split(File.pathSeparator)) {
            if (!Path.of(jar).isAbsolute() || !Files.isRegularFile(Path.of(jar))) {
                throw new IllegalStateException(
                        VARIABLE + " names " + jar + ". Give the absolute path of a jar.");
            }
        }
        return jars;
    }
}
