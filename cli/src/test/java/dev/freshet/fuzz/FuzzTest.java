package dev.freshet.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays the fuzzer's seeds and findings. */
class FuzzTest {
    static List<Path> inputs() throws IOException {
        try (Stream<Path> all = Files.walk(Path.of("src/test/fuzz"))) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("inputs")
    @Timeout(20)
    void aSeedIsReadAndAFindingIsRefused(Path input) throws IOException {
        assertThat(Target.named(input.getParent().getFileName().toString()).takes(Files.readAllBytes(input)))
                .isEqualTo(!input.getFileName().toString().startsWith("crash-"));
    }
}
