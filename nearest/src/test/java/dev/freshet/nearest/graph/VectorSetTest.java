package dev.freshet.nearest.graph;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.definition.IndexSpec.Metric;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Searches against brute force. */
class VectorSetTest {
    private static final int TOP = 10;

    private final Random random = new Random(7);
    private final Map<Integer, float[]> table = new HashMap<>();
    private Metric metric = Metric.DISTANCE;
    private VectorSet<Integer, Integer> set = new VectorSet<>(metric, any -> 0, Long.MAX_VALUE);

    @ParameterizedTest
    @EnumSource
    void aSmallSetIsExactThroughChanges(Metric chosen) {
        use(chosen);
        for (int step = 0; step < 5000; step++) {
            int key = random.nextInt(300);
            if (random.nextInt(4) == 0) {
                remove(key);
            } else {
                put(key, vector(37));
            }
            if (step % 50 == 0) {
                set.improve();
                assertThat(recall(() -> vector(37), any -> true, 1)).isEqualTo(1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGraphFindsNearlyAllWhileItIsLinkedAndReplaced(Metric chosen) {
        use(chosen);
        IntStream.range(0, 3000).forEach(key -> put(key, vector(33)));
        assertThat(set.unlinked()).isEqualTo(3000);
        assertThat(recall(() -> vector(33), any -> true, 10)).isGreaterThan(0.95);
        IntStream.range(0, 1500).forEach(step -> set.improve());
        assertThat(recall(() -> vector(33), any -> true, 10)).isGreaterThan(0.95);
        settle();
        assertThat(set.unlinked()).isZero();
        assertThat(recall(() -> vector(33), key -> key % 10 != 0, 20)).isGreaterThan(0.95);
        assertThat(recall(() -> vector(33), key -> key % 50 == 0, 10))
                .as("few rows are scanned")
                .isEqualTo(1);

        for (int key = 0; key < 2000; key++) {
            put(key, vector(33));
            set.improve();
        }
        assertThat(recall(() -> vector(33), any -> true, 10)).isGreaterThan(0.95);
        IntStream.range(0, 500).forEach(this::remove);
        settle();
        set.forgetRemoved();
        settle();

        assertThat(set.vectors()).isEqualTo(2500);
        assertThat(recall(() -> vector(33), any -> true, 20)).isGreaterThan(0.95);
    }

    /** One byte for a number cannot tell these apart. */
    @Test
    void vectorsThatDifferLittleBesideTheirRangeAreStillFound() {
        Supplier<float[]> offset = () -> {
            float[] vector = vector(32);
            vector[0] += 50_000;
            return vector;
        };
        IntStream.range(0, 2500).forEach(key -> put(key, offset.get()));
        settle();

        assertThat(recall(offset, any -> true, 20)).isGreaterThan(0.95);
    }

    @Test
    void manyEqualVectorsTrapNoWalk() {
        IntStream.range(0, 7500).forEach(key -> put(key, key % 3 == 0 ? vector(8) : new float[8]));
        settle();

        assertThat(set.vectors()).isEqualTo(2501);
        assertThat(recall(() -> vector(8), any -> true, 20)).isGreaterThan(0.95);
        assertThat(set.nearest(new float[8], 1000, 0, 1, any -> true))
                .hasSize(1000)
                .allMatch(key -> key % 3 != 0);
    }

    @Test
    void changesThatOutrunTheLinkingTakeBoundedHeap() {
        set = new VectorSet<>(metric, any -> 0, 600_000);
        IntStream.range(0, 20_000).forEach(step -> put(step % 100, vector(4)));

        assertThat(set.vectors()).isLessThan(1100);
        assertThat(recall(() -> vector(4), any -> true, 5)).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void theLargestAndSmallestFloatsHaveAnOrder(Metric chosen) {
        use(chosen);
        put(1, new float[] {Float.MAX_VALUE, Float.MAX_VALUE});
        put(2, new float[] {Float.MAX_VALUE, -Float.MAX_VALUE});
        put(3, new float[] {-Float.MIN_VALUE, -Float.MIN_VALUE});

        assertThat(set.nearest(new float[] {Float.MAX_VALUE, Float.MAX_VALUE}, 3, 0, 1, any -> true))
                .hasSize(3)
                .startsWith(1);
    }

    @ParameterizedTest
    @ValueSource(floats = {3e38f, Float.MIN_VALUE})
    void productsBeyondTheRangeOfAFloatKeepTheirOrder(float size) {
        use(Metric.DOT_PRODUCT);
        IntStream.range(0, 300).forEach(key -> put(key, vector(4)));

        assertThat(recall(() -> new float[] {size, size, size, size}, any -> true, 1))
                .isEqualTo(1);
    }

    private void use(Metric chosen) {
        metric = chosen;
        set = new VectorSet<>(metric, any -> 0, Long.MAX_VALUE);
    }

    private void put(int key, float[] vector) {
        table.put(key, vector);
        set.update(List.of(), List.of(new VectorSet.Put<>(key, key, vector)));
    }

    private void remove(int key) {
        table.remove(key);
        set.update(List.of(key), List.of());
    }

    private void settle() {
        while (set.improve()) {}
    }

    private float[] vector(int dimension) {
        float[] vector = new float[dimension];
        IntStream.range(0, dimension).forEach(i -> vector[i] = (float) random.nextGaussian());
        return vector;
    }

    /** The share of what is found that is as near as the last of the truly nearest. All must be wanted, and enough. */
    private double recall(Supplier<float[]> queries, Predicate<Integer> wanted, int count) {
        int right = 0;
        int all = 0;
        for (int i = 0; i < count; i++) {
            float[] query = queries.get();
            double[] best = table.keySet().stream()
                    .filter(wanted)
                    .mapToDouble(key -> farness(query, table.get(key)))
                    .sorted()
                    .limit(TOP)
                    .toArray();
            List<Integer> found = set.nearest(query, TOP, 0, 100, wanted);
            assertThat(found).hasSize(best.length).doesNotHaveDuplicates().allMatch(wanted.and(table::containsKey));
            right += (int) found.stream()
                    .filter(key -> farness(query, table.get(key)) <= best[best.length - 1])
                    .count();
            all += best.length;
        }
        return all == 0 ? 1 : (double) right / all;
    }

    private double farness(float[] query, float[] vector) {
        double product = 0;
        double length = 0;
        double distance = 0;
        for (int i = 0; i < query.length; i++) {
            product += (double) query[i] * vector[i];
            length += (double) vector[i] * vector[i];
            distance += ((double) query[i] - vector[i]) * ((double) query[i] - vector[i]);
        }
        return switch (metric) {
            case COSINE -> -product / Math.sqrt(length);
            case DOT_PRODUCT -> -product;
            case DISTANCE -> distance;
        };
    }
}
