package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.manual.Transcript;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;

class EmbeddedManualTest extends StoreTest {
    @Test
    void theExampleCompacts(@TempDir Path classes) throws Exception {
        Transcript example = Transcript.of("embedded.md", "Dredge.on(db)");
        String[] importsAndBody = example.input().split("\n\n", 2);
        Path source = classes.resolve("Example.java");
        Files.writeString(
                source,
                importsAndBody[0]
                        + "public class Example {"
                        + " public static void run(org.rocksdb.RocksDB db) throws Exception {"
                        + importsAndBody[1]
                        + "}}");
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
                .isZero();
        open();
        store.fillLevels();
        long before = store.entries();

        PrintStream out = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
            loader.loadClass("Example").getMethod("run", RocksDB.class).invoke(null, store.db);
        } finally {
            System.setOut(out);
        }

        example.assertShows(printed.toString(UTF_8));
        assertThat(store.entries()).isLessThan(before).isEqualTo(store.rows.size());
    }
}
