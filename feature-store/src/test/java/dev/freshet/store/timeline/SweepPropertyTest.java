package dev.freshet.store.timeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.MemoryStore;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A sweep gives what the read function gives. */
class SweepPropertyTest {
    private static final byte[] KEY = Values.encode(new Object[] {7L});
    private static final List<ValueType> COLUMNS = List.of(ValueType.INT64, ValueType.DOUBLE, ValueType.DECIMAL);
    private static final List<Aggregate> AGGREGATES = Stream.concat(
                    Stream.of(Aggregate.COUNT),
                    Stream.of(
                                    Aggregate.Kind.SUM,
                                    Aggregate.Kind.MEAN,
                                    Aggregate.Kind.MIN,
                                    Aggregate.Kind.MAX,
                                    Aggregate.Kind.VARIANCE)
                            .flatMap(kind -> IntStream.range(0, COLUMNS.size())
                                    .mapToObj(column -> new Aggregate(kind, column, COLUMNS.get(column)))))
            .toList();
    private static final Layout LAYOUT = new Layout(1, AGGREGATES, Layout.Keeps.WINDOWS, 0);

    static LongStream seeds() {
        return LongStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void equalsTheReadFunction(long seed) {
        Random random = new Random(seed);
        List<Query> queries = List.of(query(random), query(random));
        assertThat(queries).allMatch(Sweep::canAnswer);
        Sweep sweep = new Sweep(new Sweep.Shared(queries));
        MemoryStore store = new MemoryStore();
        TimelineWriter writer = new TimelineWriter(store, new AtomicLong()::getAndIncrement);

        // As in a replay, all the rows of a time come before its reads. Some reads are rare, and skip whole windows.
        for (long time = -100; time < 300; time += 1 + (random.nextInt(50) == 0 ? random.nextInt(90) : 0)) {
            int ties = random.nextInt(4);
            for (long id = 0; id < ties; id++) {
                Row row = new Row(time, Ties.ofId(id), cells(random));
                sweep.add(row);
                writer.add(LAYOUT, LAYOUT.headKey(KEY), row);
            }
            for (long id = 0; id <= ties; id++) {
                Query query = queries.get(random.nextInt(12) == 0 ? 1 : 0);
                Position at = id == ties ? Position.after(time) : Position.of(time, Ties.ofId(id));
                Object[] swept = new Object[query.width()];
                sweep.read(query, at, swept, 0);
                compare(swept, TimelineReader.read(store, query, KEY, List.of(), at, ReadBudget.unlimited()));
            }
        }
    }

    @Test
    void itHoldsOnlyWhatItsWindowsReach() {
        Query query = new Query(LAYOUT, List.of(new Query.Window(WindowSpec.sliding(100, 20), List.of(0))), List.of());
        Sweep sweep = new Sweep(new Sweep.Shared(List.of(query)));
        Random random = new Random(1);
        LongStream.range(0, 10_000).forEach(time -> sweep.add(new Row(time, Ties.ofId(time), cells(random))));

        assertThat(sweep.rows().map(Row::time)).hasSizeLessThan(200).isSorted().contains(9880L, 9999L);
        assertThatThrownBy(() -> sweep.add(new Row(5, Ties.ofId(5L), cells(random))))
                .hasMessageContaining("back in time");
    }

    private static void compare(Object[] swept, Object[] read) {
        for (int i = 0; i < read.length; i++) {
            if (read[i] instanceof Double number) {
                assertThat((Double) swept[i]).isCloseTo(number, within(1e-12 * Math.abs(number)));
            } else if (read[i] instanceof BigDecimal number) {
                assertThat((BigDecimal) swept[i]).isEqualByComparingTo(number);
            } else {
                assertThat(swept[i]).isEqualTo(read[i]);
            }
        }
    }

    private static Query query(Random random) {
        List<Integer> all = IntStream.range(0, AGGREGATES.size()).boxed().toList();
        long hop = 1L + random.nextInt(20);
        return new Query(
                LAYOUT,
                List.of(
                        new Query.Window(
                                WindowSpec.sliding(
                                        1 + random.nextInt(60), random.nextInt(2) * (long) random.nextInt(30)),
                                all),
                        new Query.Window(
                                new WindowSpec(
                                        WindowSpec.Shape.FIXED,
                                        hop * (1 + random.nextInt(3)),
                                        0,
                                        hop,
                                        null,
                                        random.nextBoolean(),
                                        false),
                                all.subList(0, 1 + random.nextInt(all.size())))),
                List.of());
    }

    /** A huge value that has left a window must leave no trace in it. */
    private static byte[] cells(Random random) {
        List<Number> values = Arrays.asList(
                random.nextInt(10) == 0 ? random.nextLong() : random.nextInt(100) - 50L,
                random.nextInt(40) == 0 ? Math.pow(10, 20 + random.nextInt(20)) : random.nextInt(9999) / 64.0,
                BigDecimal.valueOf(random.nextInt(20000) - 5000, random.nextInt(4)));
        values.replaceAll(value -> random.nextInt(5) == 0 ? null : value);
        return Values.encode(values.toArray());
    }
}
