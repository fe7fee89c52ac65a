package dev.freshet.store.timeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.MemoryStore;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every aggregate over every shape of window equals brute force, through disorder, sealing and pruning. */
class WholeLanguagePropertyTest {
    private static final byte[] KEY = Values.encode(new Object[] {7L});
    private static final long GAP = 6;
    private static final long HALF_LIFE = 40;
    private static final int HISTORY = 30;

    /** Its cells are a number, a word and a vector, any of which may be null; and the lists that some aggregates take. */
    private record Sample(long time, long id, Double number, String word) {
        float[] vector() {
            return number == null ? null : new float[] {(float) (number % 8), id % 5};
        }

        Row row() {
            return new Row(time, Ties.ofId(id), Values.encode(new Object[] {
                number, word, vector(), Arrays.asList(word, number), steps(), Arrays.asList(restarts(), number)
            }));
        }

        List<Boolean> steps() {
            return Arrays.asList(id % 3 == 0, number == null ? null : id % 2 == 0, id % 4 < 2);
        }

        boolean restarts() {
            return id % 37 == 0;
        }
    }

    private static final List<Aggregate> ALL = List.of(
            of(Aggregate.Kind.SESSION_START, -1, GAP),
            of(Aggregate.Kind.SESSIONS, -1, GAP),
            of(Aggregate.Kind.MEAN_SESSION, -1, GAP),
            of(Aggregate.Kind.LONGEST_SESSION, -1, GAP),
            Aggregate.COUNT,
            of(Aggregate.Kind.VARIANCE, 0, 0),
            of(Aggregate.Kind.FIRST, 1, 0),
            of(Aggregate.Kind.LAST, 0, 0),
            of(Aggregate.Kind.LAST_N, 1, 4),
            of(Aggregate.Kind.LAST_N, 1, Integer.MAX_VALUE),
            of(Aggregate.Kind.LAST_DISTINCT, 1, 3),
            of(Aggregate.Kind.DISTINCT, 1, 0),
            of(Aggregate.Kind.APPROXIMATE_DISTINCT, 1, 0),
            of(Aggregate.Kind.PERCENTILE, 0, 0.9),
            of(Aggregate.Kind.TOP, 1, 3),
            of(Aggregate.Kind.COUNTS, 1, 0),
            of(Aggregate.Kind.DECAYED_SUM, -1, HALF_LIFE),
            of(Aggregate.Kind.DECAYED_SUM, 0, HALF_LIFE),
            of(Aggregate.Kind.DECAYED_MEAN, 0, HALF_LIFE),
            of(Aggregate.Kind.VECTOR_MEAN, 2, 0),
            of(Aggregate.Kind.VECTOR_MEAN, 2, HALF_LIFE),
            of(Aggregate.Kind.SINCE_LAST, -1, 0),
            of(Aggregate.Kind.SKEWNESS, 0, 0),
            of(Aggregate.Kind.KURTOSIS, 0, 0),
            of(Aggregate.Kind.ENTROPY, 1, 0),
            of(Aggregate.Kind.FIRST_N, 1, 3),
            of(Aggregate.Kind.LARGEST, 0, 3),
            of(Aggregate.Kind.SMALLEST, 0, 3),
            of(Aggregate.Kind.LAG, 0, 2),
            of(Aggregate.Kind.SUM_BY, 0, 0).of(3),
            of(Aggregate.Kind.MEAN_BY, 0, 0).of(3),
            of(Aggregate.Kind.MEAN_DIFFERENCE, -1, 0),
            of(Aggregate.Kind.DIFFERENCE_VARIANCE, -1, 0),
            of(Aggregate.Kind.MEAN_DIFFERENCE, 0, 0),
            of(Aggregate.Kind.DIFFERENCE_VARIANCE, 0, 0),
            of(Aggregate.Kind.MIN_DIFFERENCE, 0, 0),
            of(Aggregate.Kind.MAX_DIFFERENCE, 0, 0),
            of(Aggregate.Kind.LARGEST_JUMP, 0, 0),
            of(Aggregate.Kind.SEQUENCES, 0, 3).of(4),
            Aggregate.COUNT.restarting(false).of(5),
            of(Aggregate.Kind.LARGEST, 0, 3).restarting(true).of(5));

    static LongStream seeds() {
        return LongStream.range(0, 96);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void equalsBruteForce(long seed) {
        Random random = new Random(seed);
        int most = seed < 64 ? 0 : 1 + random.nextInt(random.nextBoolean() ? 4 : 60);
        Layout.Keeps keeps = (most == 0
                        ? List.of(
                                Layout.Keeps.WINDOWS,
                                Layout.Keeps.SESSION,
                                Layout.Keeps.SUMMARY,
                                Layout.Keeps.EVERYTHING)
                        : List.of(
                                Layout.Keeps.CAPPED_WINDOWS,
                                Layout.Keeps.SESSION,
                                Layout.Keeps.NEWEST,
                                Layout.Keeps.NEWEST))
                .get((int) (seed % 4));
        List<Aggregate> aggregates = ALL.stream()
                .filter(aggregate -> keeps != Layout.Keeps.SUMMARY || aggregate.canReplaceRows())
                // Where no aggregate needs order, a late row is added to the partials that its links have.
                .filter(aggregate -> keeps == Layout.Keeps.SESSION || seed % 32 < 20 || !aggregate.needsOrder())
                .toList();
        boolean withoutOwn = random.nextBoolean();
        WindowSpec windowSpec = switch (keeps) {
            case SESSION -> new WindowSpec(WindowSpec.Shape.SESSION, GAP, 0, 0, null, false, withoutOwn, most);
            case SUMMARY, EVERYTHING, NEWEST ->
                new WindowSpec(WindowSpec.Shape.LIFETIME, 0, random.nextInt(2) * 3L, 0, null, false, withoutOwn, most);
            default ->
                seed % 12 == 0
                        ? new WindowSpec(WindowSpec.Shape.SLIDING, 50, 0, 0, null, false, withoutOwn, most)
                        : new WindowSpec(
                                WindowSpec.Shape.FIXED,
                                20L * (1 + random.nextInt(3)),
                                0,
                                20,
                                null,
                                seed % 12 == 4,
                                withoutOwn,
                                most);
        };
        Layout layout =
                new Layout(1, aggregates, keeps, 0, false, new Layout.Cap(most, Math.max(0, windowSpec.size() - 1)));
        Query query = new Query(
                layout,
                List.of(new Query.Window(
                        windowSpec,
                        IntStream.range(0, layout.aggregates().size()).boxed().toList())),
                List.of());
        MemoryStore store = new MemoryStore();
        TimelineWriter writer = new TimelineWriter(
                store,
                new AtomicLong()::getAndIncrement,
                new TimelineWriter.Fanout(2 + random.nextInt(12), 2 + random.nextInt(3)));
        List<Sample> seen = new ArrayList<>();

        long now = -100;
        for (int id = 0; id < 400; id++) {
            now += random.nextInt(25) == 0 ? 14 : random.nextInt(2);
            // A lifetime takes events from long before what has been pruned, too.
            long late = windowSpec.shape() == WindowSpec.Shape.LIFETIME && random.nextInt(10) == 0
                    ? random.nextInt(200)
                    : random.nextInt(5);
            Sample sample = new Sample(
                    now - late,
                    id * 7919L % 401,
                    random.nextInt(6) == 0 ? null : (seed % 3 == 0 ? 1e12 : -20) + random.nextInt(400) / 4.0,
                    random.nextInt(6) == 0
                            ? null
                            : "a rather long word, number " + random.nextInt(1 + random.nextInt(90)));
            seen.add(sample);
            writer.add(layout, layout.headKey(KEY), sample.row());
            if (random.nextInt(25) == 0) {
                writer.prune(layout, layout.headKey(KEY), now - HISTORY - Math.max(1, windowSpec.reach()));
            }
            if (id % 8 == 0) {
                Sample at = random.nextBoolean() && late < 5
                        ? sample
                        : new Sample(now + 8 - random.nextInt(HISTORY), Long.MAX_VALUE, null, null);
                Object[] actual = TimelineReader.read(store, query, KEY, List.of(), at.time, Ties.ofId(at.id));
                List<Sample> rows = rowsOf(windowSpec, seen, at);
                for (int i = 0; i < actual.length; i++) {
                    check(layout.aggregates().get(i), actual[i], rows, at.time);
                }
            }
        }

        writer.prune(layout, layout.headKey(KEY), now + GAP);
        long left = store.scan(new byte[0], new byte[] {-1}, 10_000).stream()
                .flatMap(node -> Item.allOf(node.value()).stream())
                .filter(item -> !item.isLink())
                .count();
        List<Long> times = seen.stream().map(Sample::time).sorted().toList();
        assertThat(left)
                .as("rows left")
                .isEqualTo(
                        switch (keeps) {
                            case EVERYTHING -> 400;
                            case SUMMARY -> 1;
                            case NEWEST -> 400 - times.indexOf(times.get(400 - most));
                            default -> 0;
                        });
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/Brussels, 1, 2024-03-31T21:59:59Z, 2024-03-30T23:00:00Z, 2024-03-31T22:00:00Z",
        "Europe/Brussels, 1, 2024-10-26T22:00:00Z, 2024-10-26T22:00:00Z, 2024-10-27T23:00:00Z",
        "America/Sao_Paulo, 1, 2018-11-04T12:00:00Z, 2018-11-04T03:00:00Z, 2018-11-05T02:00:00Z",
        "Asia/Tokyo, 7, 2024-05-05T14:59:59Z, 2024-04-28T15:00:00Z, 2024-05-05T15:00:00Z"
    })
    void calendarWindowsFollowTheirZone(ZoneId zone, int days, Instant time, Instant start, Instant end) {
        WindowSpec windowSpec = new WindowSpec(
                WindowSpec.Shape.FIXED, days * WindowSpec.DAY, 0, days * WindowSpec.DAY, zone, false, false);

        assertThat(windowSpec.after(time.toEpochMilli()) + 1).isEqualTo(start.toEpochMilli());
        assertThat(windowSpec.closings(time.toEpochMilli())).containsExactly(end.toEpochMilli() - 1);
    }

    private static List<Sample> rowsOf(WindowSpec windowSpec, List<Sample> seen, Sample at) {
        List<Sample> known = seen.stream()
                .filter(s -> s.time < at.time || (s.time == at.time && s.id <= at.id))
                .sorted(Comparator.comparingLong(Sample::time).thenComparingLong(Sample::id))
                .toList();
        long end = Math.floorDiv(at.time, 20) * 20 + (windowSpec.completed() ? 0 : 20);
        List<Sample> open = sessions(known).stream()
                .filter(session -> at.time - session.get(session.size() - 1).time < GAP)
                .findAny()
                .orElse(List.of());
        List<Sample> within = known.stream()
                .filter(s -> switch (windowSpec.shape()) {
                    case SLIDING -> s.time > at.time - windowSpec.size();
                    case FIXED -> s.time >= end - windowSpec.size() && s.time < end;
                    case SESSION -> open.contains(s);
                    case LIFETIME -> s.time <= at.time - windowSpec.delay();
                })
                .toList();
        return within.stream()
                .skip(windowSpec.most() == 0 ? 0 : Math.max(0, within.size() - windowSpec.most()))
                .filter(s -> !(windowSpec.withoutOwn() && s.equals(at)))
                .toList();
    }

    private static void check(Aggregate aggregate, Object actual, List<Sample> rows, long now) {
        Object expected = bruteForce(aggregate, rows, now);
        if (expected == null) {
            assertThat(actual).as(aggregate.toString()).isNull();
        } else if (expected instanceof Double number) {
            double error = switch (aggregate.kind()) {
                case PERCENTILE -> 0.0101;
                case APPROXIMATE_DISTINCT -> 0.04;
                default -> 1e-9;
            };
            assertThat(((Number) actual).doubleValue())
                    .as(aggregate.toString())
                    .isCloseTo(number, within(error * Math.max(1, Math.abs(number))));
        } else if (expected instanceof float[] vector) {
            assertThat((float[]) actual).containsExactly(vector, within(1e-5f));
        } else {
            assertThat(actual).as(aggregate.toString()).isEqualTo(expected);
        }
    }

    private static Object bruteForce(Aggregate aggregate, List<Sample> rows, long now) {
        if (aggregate.inner() != null) {
            int last = rows.stream().map(Sample::restarts).toList().lastIndexOf(true);
            return bruteForce(aggregate.inner(), rows.subList(last + 1, rows.size()), now);
        }
        List<Sample> numbered = rows.stream().filter(s -> s.number != null).toList();
        List<Double> numbers = numbered.stream().map(Sample::number).toList();
        List<String> newestFirst = new ArrayList<>(
                rows.stream().map(Sample::word).filter(Objects::nonNull).toList());
        Collections.reverse(newestFirst);
        Map<String, Long> counts =
                newestFirst.stream().collect(Collectors.groupingBy(word -> word, Collectors.counting()));
        List<List<Sample>> sessions = sessions(rows);
        LongSummaryStatistics lengths = sessions.stream()
                .mapToLong(session -> session.get(session.size() - 1).time - session.get(0).time)
                .summaryStatistics();
        ToDoubleFunction<Sample> weight =
                s -> aggregate.parameter() == 0 ? 1 : Math.pow(2, (double) (s.time - now) / HALF_LIFE);
        ToDoubleFunction<ToDoubleFunction<Sample>> weighted = value -> numbered.stream()
                .mapToDouble(s -> weight.applyAsDouble(s) * value.applyAsDouble(s))
                .sum();
        double weights = weighted.applyAsDouble(s -> 1);
        List<Double> changes = aggregate.column() < 0
                ? differences(rows.stream().map(s -> (double) s.time).toList()).stream()
                        .map(gap -> gap / 1000)
                        .toList()
                : differences(numbers);
        Stream<Sample> categorized = numbered.stream().filter(s -> s.word != null);
        Object none = null;
        return switch (aggregate.kind()) {
            case COUNT -> (long) rows.size();
            case VARIANCE -> variance(numbers);
            case SKEWNESS -> moment(numbers, 2) == 0 ? none : moment(numbers, 3) / Math.pow(moment(numbers, 2), 1.5);
            case KURTOSIS -> moment(numbers, 2) == 0 ? none : moment(numbers, 4) / Math.pow(moment(numbers, 2), 2) - 3;
            case ENTROPY ->
                counts.isEmpty()
                        ? none
                        : newestFirst.stream()
                                .mapToDouble(
                                        word -> -Math.log((double) counts.get(word) / newestFirst.size()) / Math.log(2))
                                .average()
                                .orElseThrow();
            case FIRST_N ->
                rows.stream()
                        .map(Sample::word)
                        .filter(Objects::nonNull)
                        .limit(3)
                        .toList();
            case LARGEST ->
                numbers.stream().sorted(Comparator.reverseOrder()).limit(3).toList();
            case SMALLEST -> numbers.stream().sorted().limit(3).toList();
            case LAG -> rows.size() < 3 ? none : rows.get(rows.size() - 3).number;
            case SUM_BY ->
                categorized.collect(Collectors.groupingBy(Sample::word, Collectors.summingDouble(Sample::number)));
            case MEAN_BY ->
                categorized.collect(Collectors.groupingBy(Sample::word, Collectors.averagingDouble(Sample::number)));
            case MEAN_DIFFERENCE ->
                changes.isEmpty() ? none : changes.stream().collect(Collectors.averagingDouble(x -> x));
            case DIFFERENCE_VARIANCE -> variance(changes);
            case MIN_DIFFERENCE -> changes.stream().min(Double::compare).orElse(null);
            case MAX_DIFFERENCE -> changes.stream().max(Double::compare).orElse(null);
            case LARGEST_JUMP ->
                changes.stream().map(Math::abs).max(Double::compare).orElse(null);
            case SEQUENCES ->
                IntStream.range(0, rows.size())
                        .filter(row -> ends(rows, row, 2, rows.get(row).time - 3))
                        .count();
            case FIRST -> newestFirst.isEmpty() ? none : newestFirst.get(newestFirst.size() - 1);
            case LAST -> numbers.isEmpty() ? none : numbers.get(numbers.size() - 1);
            case LAST_N ->
                newestFirst.stream().limit((long) aggregate.parameter()).toList();
            case LAST_DISTINCT -> newestFirst.stream().distinct().limit(3).toList();
            case DISTINCT -> (long) counts.size();
            case APPROXIMATE_DISTINCT -> (double) counts.size();
            case PERCENTILE ->
                numbers.isEmpty() ? none : numbers.stream().sorted().toList().get((int) (0.9 * (numbers.size() - 1)));
            case TOP ->
                counts.keySet().stream()
                        .sorted()
                        .sorted(Comparator.comparingLong(word -> -counts.get(word)))
                        .limit(3)
                        .toList();
            case COUNTS -> counts;
            case DECAYED_SUM ->
                aggregate.column() < 0
                        ? rows.stream().mapToDouble(weight).sum()
                        : weighted.applyAsDouble(Sample::number);
            case DECAYED_MEAN -> numbers.isEmpty() ? none : weighted.applyAsDouble(Sample::number) / weights;
            case VECTOR_MEAN ->
                numbers.isEmpty()
                        ? none
                        : new float[] {
                            (float) (weighted.applyAsDouble(s -> s.vector()[0]) / weights),
                            (float) (weighted.applyAsDouble(s -> s.vector()[1]) / weights)
                        };
            case SINCE_LAST -> rows.isEmpty() ? none : now - rows.get(rows.size() - 1).time;
            case SESSIONS -> lengths.getCount();
            case MEAN_SESSION -> rows.isEmpty() ? none : lengths.getAverage();
            case LONGEST_SESSION -> rows.isEmpty() ? none : lengths.getMax();
            case SESSION_START ->
                rows.isEmpty() ? none : sessions.get(sessions.size() - 1).get(0).time;
            default -> throw new IllegalArgumentException(aggregate.toString());
        };
    }

    /** Whether a row can be some step of a sequence that began no earlier than a time. */
    private static boolean ends(List<Sample> rows, int row, int step, long earliest) {
        return rows.get(row).time >= earliest
                && Boolean.TRUE.equals(rows.get(row).steps().get(step))
                && (step == 0 || IntStream.range(0, row).anyMatch(before -> ends(rows, before, step - 1, earliest)));
    }

    private static List<Double> differences(List<Double> values) {
        return IntStream.range(1, values.size())
                .mapToObj(i -> values.get(i) - values.get(i - 1))
                .toList();
    }

    private static Double variance(List<Double> values) {
        return values.size() < 2 ? null : moment(values, 2) * values.size() / (values.size() - 1);
    }

    private static double moment(List<Double> values, int order) {
        double mean =
                values.stream().mapToDouble(x -> x - values.get(0)).average().orElse(0);
        return values.stream()
                .mapToDouble(x -> Math.pow(x - values.get(0) - mean, order))
                .average()
                .orElse(0);
    }

    private static List<List<Sample>> sessions(List<Sample> rows) {
        List<List<Sample>> sessions = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            if (i == 0 || rows.get(i).time - rows.get(i - 1).time >= GAP) {
                sessions.add(new ArrayList<>());
            }
            sessions.get(sessions.size() - 1).add(rows.get(i));
        }
        return sessions;
    }

    private static Aggregate of(Aggregate.Kind kind, int column, double parameter) {
        return new Aggregate(
                kind,
                column,
                List.of(ValueType.DOUBLE, ValueType.STRING, ValueType.VECTOR).get(Math.max(0, column)),
                parameter,
                null);
    }
}
