package dev.dredge.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds what {@code ./dev build} made. */
public final class Checkout {
    public static final Path ROOT =
            Path.of(System.getProperty("dredge.checkout", "")).toAbsolutePath().normalize();

    static final String FLUSS_SERVER = "fluss-server";

    private static final Path MODULE = ROOT.resolve("tests/cluster");

    private Checkout() {}

    public static Path distJar(String name) {
        return built(ROOT.resolve("dist").resolve(name));
    }

    /** One of the jars of runtimes/extras, which only the tests download. */
    static Path extraJar(String name) {
        return built(MODULE.resolve("runtimes/extras/target").resolve(name));
    }

    /** The harness's own classes, then one jar that has all it needs. */
    static String classPath(Path jar) {
        return built(MODULE.resolve("target/classes")) + File.pathSeparator + jar;
    }

    /** The runtime's jars come first, as a {@link ClassArchive} needs them to. */
    static String classPath(String runtime, List<Path> jars) throws IOException {
        List<String> entries = new ArrayList<>(List.of(runtimeJars(runtime)));
        jars.forEach(jar -> entries.add(jar.toString()));
        entries.add(built(MODULE.resolve("target/classes")).toString());
        return String.join(File.pathSeparator, entries);
    }

    /** The class path of one module in runtimes/. */
    static String runtimeJars(String runtime) throws IOException {
        return Files.readString(built(MODULE.resolve("runtimes/" + runtime + "/target/classpath")));
    }

    static Path buildFolder(String name) throws IOException {
        return Files.createDirectories(MODULE.resolve("target").resolve(name));
    }

    /** A new folder for one cluster's files. */
    static Path newWorkFolder(String name) throws IOException {
        return Files.createTempDirectory(buildFolder("clusters"), name + "-");
    }

    private static Path built(Path path) {
        if (!Files.exists(path)) {
            throw new IllegalStateException(path + " is missing. Run ./dev build.");
        }
        return path;
    }
}
