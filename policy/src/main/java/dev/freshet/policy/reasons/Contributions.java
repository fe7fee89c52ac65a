package dev.freshet.policy.reasons;

import dev.freshet.engine.decision.Model;
import dev.freshet.error.RequestException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Each feature's Shapley value: the mean change in the score as it goes from its baseline to the event's value, over every
 * order in which the features may do so. The model is only asked for scores, so any will do.
 *
 * @param baseline the score of the baseline's features
 * @param parts by feature. With the baseline, they add up to the event's score
 * @param standardError of the least certain part, or 0 if all are exact
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Contributions(double baseline, double[] parts, double standardError) {
    /** Up to this many features that differ from the baseline, every subset is scored. */
    private static final int MOST_EXACT = 12;

    private static final int ROWS = 1 << MOST_EXACT;
    private static final int FEWEST_PAIRS = 4;

    /**
     * Explains a score.
     *
     * @param score as it was published
     * @throws ModelException if the model fails on a mixture of the two rows
     */
    public static Contributions of(Model model, @Nullable Object[] row, @Nullable Object[] baseline, double score) {
        int[] differing = IntStream.range(0, row.length)
                .filter(i -> !Objects.deepEquals(row[i], baseline[i]))
                .toArray();
        Game game = new Game(model, row, baseline, differing, score);
        Contributions found = differing.length <= MOST_EXACT ? game.exact() : game.sampled();
        if (!Double.isFinite(found.baseline + Arrays.stream(found.parts).sum())) {
            throw RequestException.badInput(
                    "the model has no finite score for some mixture of the event and the baseline");
        }
        return found;
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Game(
            Model model, @Nullable Object[] row, @Nullable Object[] baseline, int[] players, double score) {
        Contributions exact() {
            int count = players.length;
            List<@Nullable Object[]> rows = new ArrayList<>();
            for (int subset = 0; subset < 1 << count; subset++) {
                @Nullable Object[] mixed = baseline.clone();
                for (int i = 0; i < count; i++) {
                    mixed[players[i]] = (subset >> i & 1) == 0 ? baseline[players[i]] : row[players[i]];
                }
                rows.add(mixed);
            }
            double[] scores = model.score(rows);
            scores[scores.length - 1] = score;
            // By a subset's size, the share of the orders in which just that subset comes before a feature.
            double[] weights = new double[count];
            Arrays.setAll(weights, size -> size == 0 ? 1.0 / count : weights[size - 1] * size / (count - size));
            double[] parts = new double[row.length];
            for (int subset = 0; subset < scores.length; subset++) {
                for (int i = 0; i < count; i++) {
                    if ((subset >> i & 1) == 0) {
                        parts[players[i]] +=
                                weights[Integer.bitCount(subset)] * (scores[subset | 1 << i] - scores[subset]);
                    }
                }
            }
            return new Contributions(scores[0], parts, 0);
        }

        /** Each order is taken with its reverse, which cancels the error of all that involves only two features. */
        Contributions sampled() {
            double start = model.score(Collections.singletonList(baseline))[0];
            int pairs = Math.max(FEWEST_PAIRS, ROWS / (2 * players.length));
            List<Integer> order = new ArrayList<>(Arrays.stream(players).boxed().toList());
            Random random = new Random(1);
            double[] means = new double[row.length];
            double[] squares = new double[row.length];
            for (int pair = 0; pair < pairs; pair++) {
                Collections.shuffle(order, random);
                double[] forth = walk(order, start);
                Collections.reverse(order);
                double[] back = walk(order, start);
                for (int player : players) {
                    double part = (forth[player] + back[player]) / 2;
                    means[player] += part / pairs;
                    squares[player] += part * part / pairs;
                }
            }
            double variance = Arrays.stream(players)
                    .mapToDouble(i -> squares[i] - means[i] * means[i])
                    .max()
                    .orElseThrow();
            return new Contributions(start, means, Math.sqrt(Math.max(0, variance) / (pairs - 1)));
        }

        private double[] walk(List<Integer> order, double start) {
            List<@Nullable Object[]> rows = new ArrayList<>();
            @Nullable Object[] mixed = baseline;
            for (int player : order) {
                mixed = mixed.clone();
                mixed[player] = row[player];
                rows.add(mixed);
            }
            double[] scores = model.score(rows);
            scores[scores.length - 1] = score;
            double[] steps = new double[row.length];
            for (int i = 0; i < scores.length; i++) {
                steps[order.get(i)] = scores[i] - (i == 0 ? start : scores[i - 1]);
            }
            return steps;
        }
    }
}
