package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;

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
        Path page = Path.of(System.getProperty("dredge.checkout"), "docs/embedded.md");
        String[] importsAndBody = Files.readString(page).split("```(java)?\n")[1].split("\n\n", 2);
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

        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
            loader.loadClass("Example").getMethod("run", RocksDB.class).invoke(null, store.db);
        }

        assertThat(store.entries()).isLessThan(before).isEqualTo(store.rows.size());
    }
}
