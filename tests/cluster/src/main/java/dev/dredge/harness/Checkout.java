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

    private static final Path MODULE = ROOT.resolve("tests/cluster");

    private Checkout() {}

    /** One of the jars of runtimes/extras, which only the tests download. */
    static Path extraJar(String name) {
        return runtimeFile("extras", name);
    }

    static Path runtimeFile(String runtime, String name) {
        return built(MODULE.resolve("runtimes/" + runtime + "/target").resolve(name));
    }

    /** The harness's own classes, then one jar that has all it needs. */
    static String classPath(Path jar) {
        return built(MODULE.resolve("target/classes")) + File.pathSeparator + jar;
    }

    /** The runtime's jars come first, as a {@link ClassArchive} needs them to. */
    static String classPath(String runtimeJars, List<Path> jars) {
        List<String> entries = new ArrayList<>(List.of(runtimeJars));
        jars.forEach(jar -> entries.add(jar.toString()));
        entries.add(built(MODULE.resolve("target/classes")).toString());
        return String.join(File.pathSeparator, entries);
    }

    /** The class path of one module in runtimes/. */
    static String runtimeJars(String runtime) throws IOException {
        return Files.readString(runtimeFile(runtime, "classpath"));
    }

    static Path buildFolder(String name) throws IOException {
        return Files.createDirectories(MODULE.resolve("target").resolve(name));
    }

    /** A new folder for one cluster's files. */
    static Path newWorkFolder(String name) throws IOException {
        return Files.createTempDirectory(buildFolder("clusters"), name + "-");
    }

    static Path built(Path path) {
        if (!Files.exists(path)) {
            throw new IllegalStateException(path + " is missing. Run ./dev build.");
        }
        return path;
    }
}
