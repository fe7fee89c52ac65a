package dev.freshet.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.decoding.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventSorterTest {
    private record Sample(long time, int source, long id, int row) {}

    @ParameterizedTest
    @ValueSource(longs = {3000, 100_000, Long.MAX_VALUE})
    void sortsByTimeSourceIdAndRowWithAnyMemory(long memory) throws IOException {
        Random random = new Random(7);
        List<Sample> samples = IntStream.range(0, 3000)
                .mapToObj(row -> {
                    int source = random.nextInt(2);
                    return new Sample(random.nextInt(40) - 20, source, source * (random.nextInt(600) - 300L), row);
                })
                .toList();
        List<String> sorted = new ArrayList<>();

        try (EventSorter sorter = new EventSorter(memory)) {
            samples.forEach(s -> sorter.add(
                    s.source,
                    new Event(s.time, s.source == 0 ? null : s.id, new byte[0]),
                    s.toString().getBytes(UTF_8)));
            sorter.forEach(item -> sorted.add(new String(item.content(), UTF_8)));
        }

        assertThat(sorted)
                .isEqualTo(samples.stream()
                        .sorted(Comparator.comparingLong(Sample::time)
                                .thenComparingInt(Sample::source)
                                .thenComparingLong(Sample::id))
                        .map(Sample::toString)
                        .toList());
    }

    @Test
    void oneWithinAHeapRefusesWhatItCouldNotMergeThere() {
        // Room for the blocks of 8 runs, each of 64 KiB.
        try (EventSorter sorter = EventSorter.within(1 << 20)) {
            Runnable addRun = () -> sorter.add(0, new byte[0], new byte[64 << 10]);
            IntStream.range(0, 8).forEach(run -> addRun.run());
            assertThatThrownBy(addRun::run).isInstanceOf(FileException.class).hasMessageContaining("share of the heap");
        }
    }
}
