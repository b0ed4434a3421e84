package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The native library in JVMs of its own. */
class BridgeTest {
    @TempDir Path folder;

    /** Returns from main in the middle of a run, without closing anything. */
    static final class Program {
        public static void main(String[] arguments) throws Exception {
            Store store = new Store(Path.of(arguments[0]), options -> {});
            store.fillLevels();
            try {
                System.out.println(store.dredge().diskBudget("1mb").threads(2).reclaim().await());
            } catch (DredgeException e) {
                System.out.println(e.code() + ": " + e.getMessage());
                return;
            }
            store.delete(0, 20_000, 2);
            Compaction endless = store.dredge().rate("1b").reclaim();
            while (endless.progress().waitingReason().isEmpty()) {
                Thread.sleep(1);
            }
        }
    }

    @Test
    void jniUseIsCleanTheJvmCanExitAndNoFileIsLeft() throws Exception {
        Path libraries = Files.createDirectory(folder.resolve("libraries"));
        String output = run("-Xcheck:jni", "-Ddredge.native-dir=" + libraries);
        assertThat(output).contains("RECLAIM: ");
        // RocksJava's own native methods hold more references than they reserve.
        assertThat(output.replaceAll("WARNING.*\\s+at org\\.rocksdb\\.", ""))
                .doesNotContain("WARNING", "FATAL");
        assertThat(libraries).isEmptyDirectory();
    }

    @Test
    void unusableFolderNamesTheSetting() throws Exception {
        assertThat(run("-Ddredge.native-dir=" + folder.resolve("absent")))
                .contains("UNSUPPORTED", "absent", "Set dredge.native-dir");
    }

    @Test
    void missingArchitectureIsNamed() throws Exception {
        // RocksJava takes any 64-bit name that it does not know for x86.
        assertThat(run("-Dos.arch=other64")).contains("no native library for linux-other64");
    }

    @Test
    void jarHoldsNothingOutsideItsOwnPackages() throws Exception {
        Path jar =
                Path.of(Dredge.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            assertThat(zip.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName))
                    .allMatch(name -> name.matches("(dev/dredge|native|META-INF)/.*"));
        }
    }

    private String run(String... jvmOptions) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(jvmOptions));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp"));
        command.add(System.getProperty("java.class.path"));
        command.addAll(List.of(Program.class.getName(), folder.resolve("db").toString()));
        Path log = folder.resolve("output");
        Process process =
                new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start();
        try {
            assertThat(process.waitFor()).as(() -> contentOf(log.toFile())).isZero();
        } finally {
            process.destroyForcibly();
        }
        return contentOf(log.toFile());
    }
}
