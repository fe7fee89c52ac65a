package dev.freshet.store.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.MemoryStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Values;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SummaryCacheTest {
    private static final byte[] KEY = Values.encode(new Object[] {7L});
    private static final Layout LAYOUT = new Layout(1, List.of(Aggregate.COUNT), Layout.Keeps.WINDOWS, 0);
    private static final Query QUERY =
            new Query(LAYOUT, List.of(new Query.Window(WindowSpec.sliding(50_000, 0), List.of(0))), List.of());

    private final MemoryStore store = new MemoryStore();
    private final TimelineWriter writer = new TimelineWriter(store, new AtomicLong()::getAndIncrement);
    private int fetched;

    @ParameterizedTest
    @CsvSource({"1000000, true", "100, false"})
    void aLongTimelineNeedsOnlyItsHeadAndItsEdgesIfThereIsRoom(long capacity, boolean fits) {
        LongStream.range(0, 100_000).forEach(time -> add(time, 0));
        SummaryCache cache = new SummaryCache(
                key -> {
                    fetched++;
                    return store.get(key);
                },
                capacity);
        assertThat(count(cache)).isEqualTo(50_000);

        fetched = 0;
        assertThat(count(cache)).isEqualTo(50_000);
        assertThat(fetched == 3).as("%d records were fetched", fetched).isEqualTo(fits);

        add(20_005, 1);
        assertThat(count(cache)).as("with a late row at the edge").isEqualTo(50_001);
    }

    private void add(long time, long id) {
        writer.add(LAYOUT, LAYOUT.headKey(KEY), new Row(time, Ties.ofId(id), new byte[0]));
    }

    private static long count(RecordReader records) {
        return (Long) TimelineReader.read(records, QUERY, KEY, List.of(), 70_001, Ties.last())[0];
    }
}
