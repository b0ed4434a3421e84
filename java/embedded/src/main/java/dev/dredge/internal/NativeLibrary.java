package dev.dredge.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native library out of the jar. */
public final class NativeLibrary {
    /** The name of the system property, or of the server setting, that chooses the folder. */
    public static final String FOLDER_SETTING = "dredge.native-dir";

    private static boolean loaded;

    private NativeLibrary() {}

    /**
     * Unpacks the library into a private folder inside {@code folder}, loads it and removes it.
     * After one success, further calls do nothing.
     */
    public static synchronized void load(String folder) {
        if (loaded) {
            return;
        }
        String parent = folderOrDefault(folder);
        String platform =
                System.getProperty("os.name").toLowerCase(Locale.ROOT)
                        + "-"
                        + System.getProperty("os.arch");
        String resource = "/native/" + platform + "/libdredge.so";
        try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new Failure(
                        "UNSUPPORTED",
                        "This Dredge jar has no native library for "
                                + platform
                                + ". Dredge runs on Linux: build it with ./dev build on a machine"
                                + " of this architecture.");
            }
            unpackAndLoad(library, Path.of(parent));
            loaded = true;
        } catch (IOException | IllegalArgumentException | UnsatisfiedLinkError e) {
            throw new Failure(
                    "UNSUPPORTED",
                    String.format(
                            "Cannot load Dredge's native library from %s: %s. Set %s to an existing"
                                    + " folder that is writable and not mounted noexec. The library also"
                                    + " needs glibc 2.28 or later, and libgcc_s.",
                            parent, e, FOLDER_SETTING));
        }
    }

    /** Null stands for the system property, or else the JVM's temporary folder. */
    public static String folderOrDefault(String folder) {
        return folder != null
                ? folder
                : System.getProperty(FOLDER_SETTING, System.getProperty("java.io.tmpdir"));
    }

    private static void unpackAndLoad(InputStream library, Path parent) throws IOException {
        Path folder = Files.createTempDirectory(parent, "dredge").toAbsolutePath();
        Path file = folder.resolve("libdredge.so");
        try {
            Files.copy(library, file);
            System.load(file.toString());
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }
}
