package dev.freshet.policy.reasons;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.engine.decision.Model;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContributionsTest {
    /** A logistic model with products of two and of three features, and a step. */
    private static final class Tangled implements Model {
        static double of(Object[] row) {
            double[] x = Stream.of(row).mapToDouble(value -> (Double) value).toArray();
            double sum = IntStream.range(0, x.length)
                    .mapToDouble(i -> x[i] * (i % 3 - 0.8) / 3)
                    .sum();
            return 1 / (1 + Math.exp(-sum - x[0] * x[1] - x[2] * x[3] * x[4] - (x[5] > 0.5 ? 1 : 0)));
        }

        @Override
        public String name() {
            return "tangled";
        }

        @Override
        public String objectionTo(Object[] features) {
            return null;
        }

        @Override
        public double[] score(List<Object[]> rows) {
            return rows.stream().mapToDouble(Tangled::of).toArray();
        }

        @Override
        public void close() {}
    }

    /** Shapley's formula, over every subset. */
    private static double[] bruteForce(Object[] row, Object[] baseline) {
        int count = row.length;
        double[] scores = IntStream.range(0, 1 << count)
                .mapToDouble(subset -> Tangled.of(IntStream.range(0, count)
                        .mapToObj(i -> ((subset >> i & 1) == 1 ? row : baseline)[i])
                        .toArray()))
                .toArray();
        double[] factorials = new double[count + 1];
        Arrays.setAll(factorials, n -> n == 0 ? 1 : n * factorials[n - 1]);
        return IntStream.range(0, count)
                .mapToDouble(i -> IntStream.range(0, 1 << count)
                        .filter(subset -> (subset >> i & 1) == 0)
                        .mapToDouble(subset -> factorials[Integer.bitCount(subset)]
                                * factorials[count - 1 - Integer.bitCount(subset)]
                                / factorials[count]
                                * (scores[subset | 1 << i] - scores[subset]))
                        .sum())
                .toArray();
    }

    @ParameterizedTest
    @CsvSource({"7, 1e-12", "13, 1e-12", "16, 0.01"})
    void agreeWithBruteForceAndAddUp(int features, double error) {
        Random random = new Random(features);
        for (int round = 0; round < 8; round++) {
            Object[] row = random.doubles(features, -1, 1.5).boxed().toArray();
            Object[] baseline = random.doubles(features, -0.5, 0.5).boxed().toArray();
            baseline[6] = row[6];
            Contributions found = Contributions.of(new Tangled(), row, baseline, Tangled.of(row));
            double[] exact = bruteForce(row, baseline);
            assertThat(found.parts()).containsExactly(exact, Offset.offset(error));
            assertThat(found.parts()).containsExactly(exact, Offset.offset(1e-12 + 4 * found.standardError()));
            assertThat(found.parts()[6]).isZero();
            assertThat(found.baseline()).isEqualTo(Tangled.of(baseline));
            assertThat(found.baseline() + Arrays.stream(found.parts()).sum())
                    .isCloseTo(Tangled.of(row), Offset.offset(1e-12));
        }
    }
}
