package dev.freshet.kafka.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.kafka.topic.Deployment;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The golden file has a line for each kind of control record, as it was first written. Its lines never change: a
 * failure here means that a deployment could not be read. For a new kind of record, add a line.
 */
class ControlJsonTest {
    private static final Deployment DEPLOYMENT = new Deployment("", "shop", Map.of());

    @ParameterizedTest
    @MethodSource("lines")
    void aReleasedRecordIsWrittenBackTheSame(String line) {
        assertThat(new String(ControlJson.write(parse(line)), UTF_8)).isEqualTo(line);
    }

    @Test
    void everyKindOfRecordAndOfModelActionHasALine() throws IOException {
        List<ControlRecord> records =
                lines().stream().map(ControlJsonTest::parse).toList();

        assertThat(records)
                .<Class<?>>map(Object::getClass)
                .containsAll(Stream.of(ControlRecord.class, RevisionRecord.class)
                        .flatMap(kinds -> Stream.of(kinds.getPermittedSubclasses()))
                        .filter(Class::isRecord)
                        .toList());
        assertThat(records)
                .filteredOn(ControlRecord.ModelChosen.class::isInstance)
                .map(chosen -> ((ControlRecord.ModelChosen) chosen).action())
                .contains(ModelRegistry.Action.values());
    }

    private static ControlRecord parse(String line) {
        return ControlJson.parse(line.getBytes(UTF_8), DEPLOYMENT);
    }

    static List<String> lines() throws IOException {
        try (InputStream golden = ControlJsonTest.class.getResourceAsStream("control-records.jsonl")) {
            return new String(golden.readAllBytes(), UTF_8).lines().toList();
        }
    }
}
