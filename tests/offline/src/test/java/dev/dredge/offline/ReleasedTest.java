package dev.dredge.offline;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReleasedTest {
    @Test
    void everyReleasedFlagExitCodeAndJsonFieldIsStillThere(@TempDir Path temp) throws Exception {
        assertThat(Surface.of(Command.PROGRAM, temp)).containsAll(Surface.released());
    }
}
