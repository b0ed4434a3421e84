package dev.dredge.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.harness.Dist;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DistTest {
    private static final int JAVA_11 = 55;

    @ParameterizedTest
    @CsvSource({
        "dredge-fluss.jar, true",
        "dredge-embedded.jar, true",
        "dredge-flink.jar, false",
        "dredge-client.jar, false"
    })
    void aJarHoldsOnlyDredgeAndRunsOnJava11(String name, boolean isNative) throws IOException {
        try (JarFile jar = new JarFile(Dist.CURRENT.file(name).toFile())) {
            List<JarEntry> classes =
                    jar.stream()
                            .filter(entry -> entry.getName().endsWith(".class"))
                            .collect(Collectors.toList());

            assertThat(classes)
                    .isNotEmpty()
                    .allMatch(entry -> entry.getName().startsWith("dev/dredge/"));
            for (JarEntry entry : classes) {
                DataInputStream bytes = new DataInputStream(jar.getInputStream(entry));
                // The magic number and the minor version come first.
                bytes.skipBytes(6);
                assertThat(bytes.readUnsignedShort())
                        .as(entry.getName())
                        .isLessThanOrEqualTo(JAVA_11);
            }
            assertThat(jar.stream().anyMatch(entry -> entry.getName().endsWith("/libdredge.so")))
                    .isEqualTo(isNative);
            assertThat(text(jar, "META-INF/LICENSE")).contains("Apache License");
            if (isNative) {
                assertThat(text(jar, "META-INF/dredge-NOTICES.txt"))
                        .contains("Gson", "tokio v", "Copyright (c) Tokio Contributors");
            }
        }
    }

    private static String text(JarFile jar, String name) throws IOException {
        assertThat(jar.getEntry(name)).as(name).isNotNull();
        return new String(jar.getInputStream(jar.getEntry(name)).readAllBytes(), UTF_8);
    }

    @Test
    void everyFileHasItsChecksum() throws Exception {
        Path sums = Dist.CURRENT.file("SHA256SUMS");
        List<String> expected = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(sums.getParent())) {
            for (Path file : files) {
                if (!file.equals(sums)) {
                    expected.add(sha256(file) + "  " + file.getFileName());
                }
            }
        }
        assertThat(Files.readAllLines(sums)).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static String sha256(Path file) throws Exception {
        byte[] sum = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file));
        return String.format("%064x", new BigInteger(1, sum));
    }

    @Test
    void onAnotherArchitectureTheJarSaysWhatToDo() throws Exception {
        URL[] jar = {Dist.CURRENT.file("dredge-fluss.jar").toUri().toURL()};
        String real = System.setProperty("os.arch", "riscv64");
        try (URLClassLoader loader = new URLClassLoader(jar, null)) {
            Method load =
                    loader.loadClass("dev.dredge.internal.NativeLibrary")
                            .getMethod("load", String.class);

            assertThatThrownBy(() -> load.invoke(null, (Object) null))
                    .cause()
                    .hasMessageContainingAll("no native library for linux-riscv64", "./dev build");
        } finally {
            System.setProperty("os.arch", real);
        }
    }
}
