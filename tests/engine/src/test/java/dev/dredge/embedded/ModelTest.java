package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A few seeds of what {@code ./dev bench soak} runs for an hour. */
class ModelTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void rowsSurviveRandomWork(long seed, @TempDir Path folder) throws Exception {
        assertThat(ModelRun.run(seed, folder)).isPositive();
    }
}
