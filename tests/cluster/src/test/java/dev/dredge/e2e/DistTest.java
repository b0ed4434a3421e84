package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.Checkout;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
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
        try (JarFile jar = new JarFile(Checkout.distJar(name).toFile())) {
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
        }
    }
}
