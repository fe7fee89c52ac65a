package dev.freshet.store.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.MemoryStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The counts of values on a busy key equal brute force, and a read does not go through its rows again. */
class TalliesTest {
    private static final byte[] KEY = Values.encode(new Object[] {7L});
    private static final Layout LAYOUT = new Layout(
            1,
            List.of(
                    new Aggregate(Aggregate.Kind.DISTINCT, 0, ValueType.STRING),
                    new Aggregate(Aggregate.Kind.COUNTS, 0, ValueType.STRING),
                    Aggregate.COUNT),
            Layout.Keeps.WINDOWS,
            0);

    private final MemoryStore store = new MemoryStore();
    private final TimelineWriter writer = new TimelineWriter(store, new AtomicLong()::getAndIncrement);

    /** The least room holds nothing, and the next is outgrown all the time. */
    @ParameterizedTest
    @ValueSource(longs = {0, 150_000, 1 << 24})
    void equalsBruteForceThroughLateRowsPruningAndRowsInHand(long room) {
        Random random = new Random(room);
        RecordReader reader = new Memo(room).over(store);
        List<Row> rows = new ArrayList<>();
        for (int now = 0; now < 20_000; now++) {
            Row row = rowOf(
                    now - (random.nextInt(20) == 0 ? random.nextInt(5000) : 0),
                    now,
                    random.nextInt(9) == 0 ? null : "card " + (now / 100 + random.nextInt(300)));
            rows.add(row);
            writer.add(LAYOUT, LAYOUT.headKey(KEY), row);
            if (now % 3000 == 0) {
                writer.prune(LAYOUT, LAYOUT.headKey(KEY), now - 10_000);
            }
            if (now % 199 == 0) {
                long time = (long) now - random.nextInt(2000);
                int size = 1 + random.nextInt(8000);
                List<Row> inHand = random.nextBoolean()
                        ? List.of()
                        : List.of(rowOf(time - random.nextInt(size), -1, "new " + now));
                List<Row> within = Stream.concat(rows.stream(), inHand.stream())
                        .filter(one -> one.time() > time - size && one.time() <= time)
                        .toList();
                Map<Object, Long> counts = within.stream()
                        .flatMap(one -> Stream.ofNullable(Values.decode(one.cells(), 1)[0]))
                        .collect(Collectors.groupingBy(value -> value, Collectors.counting()));
                assertThat(TimelineReader.read(reader, queryOf(size), KEY, inHand, time, Ties.last()))
                        .containsExactly((long) counts.size(), counts, (long) within.size());
            }
        }
    }

    @Test
    void aLaterReadOpensOnlyTheChunksAtItsEdgesAndOnALateRowsPath() {
        for (int time = 0; time < 100_000; time++) {
            writer.add(LAYOUT, LAYOUT.headKey(KEY), rowOf(time, time, "card " + time % 1000));
        }
        AtomicLong gets = new AtomicLong();
        RecordReader reader = new Memo(1 << 24).over(key -> {
            gets.incrementAndGet();
            return store.get(key);
        });
        assertThat(TimelineReader.read(reader, queryOf(80_000), KEY, List.of(), 99_000, Ties.last())[0])
                .isEqualTo(1000L);
        long atFirst = gets.getAndSet(0);

        writer.add(LAYOUT, LAYOUT.headKey(KEY), rowOf(50_000, -1, "late"));
        assertThat(TimelineReader.read(reader, queryOf(80_000), KEY, List.of(), 99_100, Ties.last())[0])
                .isEqualTo(1001L);
        assertThat(gets.get()).isLessThan(30).isLessThan(atFirst / 10);
    }

    @Test
    void twoStoresShareRoomAndNoEntries() {
        Memo memo = new Memo(1000);
        Memo.Sized entry = () -> 100;
        memo.put("a", entry);
        Memo other = memo.sibling();
        assertThat(other.get("a")).isNull();
        assertThat(memo.get("a")).isSameAs(entry);

        IntStream.range(0, 10).forEach(name -> other.put(name, entry));
        assertThat(memo.get("a")).isNull();
    }

    private static Row rowOf(long time, long id, String value) {
        return new Row(time, Ties.ofId(id), Values.encode(new Object[] {value}));
    }

    private static Query queryOf(int size) {
        return new Query(LAYOUT, List.of(new Query.Window(WindowSpec.sliding(size, 0), List.of(0, 1, 2))), List.of());
    }
}
