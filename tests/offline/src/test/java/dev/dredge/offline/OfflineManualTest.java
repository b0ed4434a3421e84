package dev.dredge.offline;

import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.manual.Transcript;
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
    void aFolderOfTheManualsShapeGivesItsOutputs() throws Exception {
        try (Owner owner = new Owner(temp.resolve("db")).open()) {
            owner.main().put(0, 7000, 1).flushTo(1).delete(0, 7000, 3).flush().put(1, 100, 3);
        }

        // The page inspects the folder as it was before the compaction.
        for (String words : List.of("dredge inspect", "--verify")) {
            Transcript example = Transcript.of("offline.md", words);
            example.assertShows(run(example.input()));
        }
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

        Transcript.of("defrag.md", "dredge defrag").assertShows(runExamples("defrag.md"));

        Path small = temp.resolve("small");
        assertThat(Tree.sstBytes(small)).isLessThan(2 * Tree.sstBytes(chain.get(0).folder));
        for (Owner checkpoint : chain) {
            checkpoint.checkRowsIn(small.resolve(checkpoint.folder.getFileName()));
        }
    }

    private String runExamples(String page) throws Exception {
        return run(Files.readString(Path.of("../../docs", page)));
    }

    /** Runs each command in the text, and gives all that they print. */
    private String run(String text) throws Exception {
        StringBuilder printed = new StringBuilder();
        for (String line : text.split("\n")) {
            if (line.startsWith("dredge ")) {
                String[] words = Transcript.words(line);
                List<Object> arguments =
                        Stream.of(words)
                                .skip(2)
                                .map(word -> word.startsWith("-") ? word : temp.resolve(word))
                                .collect(Collectors.toList());
                printed.append(dredge(words[1], arguments).exits(0).out);
            }
        }
        return printed.toString().replace(temp + "/", "");
    }
}
