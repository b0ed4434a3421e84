package dev.dredge.offline;

import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the manual's examples for closed folders. */
class OfflineManualTest {
    @TempDir Path temp;

    @Test
    void theFolderIsCompacted() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        long before = Tree.sstBytes(owner.folder);

        runExamples("offline.md");

        assertThat(Tree.sstBytes(owner.folder)).isLessThan(before);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void theChainShrinks() throws Exception {
        List<Owner> chain = new ArrayList<>();
        try (Owner live = new Owner(temp.resolve("live")).filled().open()) {
            for (String day : List.of("monday", "tuesday", "wednesday")) {
                live.main().put(chain.size(), 3000, 100).compactFully();
                chain.add(live.checkpoint(temp.resolve(day)));
            }
        }

        runExamples("defrag.md");

        Path small = temp.resolve("small");
        assertThat(Tree.sstBytes(small)).isLessThan(2 * Tree.sstBytes(chain.get(0).folder));
        for (Owner checkpoint : chain) {
            checkpoint.checkRowsIn(small.resolve(checkpoint.folder.getFileName()));
        }
    }

    private void runExamples(String page) throws Exception {
        for (String line : Files.readAllLines(Path.of("../../docs", page))) {
            if (line.startsWith("dredge ")) {
                String[] words = line.split(" ");
                List<Object> arguments =
                        Stream.of(words)
                                .skip(2)
                                .map(word -> word.startsWith("-") ? word : temp.resolve(word))
                                .collect(Collectors.toList());
                dredge(words[1], arguments).exits(0);
            }
        }
    }
}
