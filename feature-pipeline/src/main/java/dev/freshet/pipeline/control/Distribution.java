package dev.freshet.pipeline.control;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How some values fall into bins. A value is a double, a text, or null where it is missing.
 *
 * @param edges for numbers: each bin ends with one, and a last bin is above them all
 * @param categories for texts: each has a bin, and a last bin has the others
 * @param counts of each bin, and then of the missing values
 */
public record Distribution(List<Double> edges, List<String> categories, List<Long> counts) {
    private static final int BINS = 10;
    private static final int LONGEST_CATEGORY = 100;

    /** A rarer text gets no bin, so that no one person's is stored. */
    private static final int LEAST_IN_CATEGORY = 10;

    /** Keeps an empty bin from making the index infinite. */
    private static final double SMOOTHING = 0.5;

    /** With bins at the values' own deciles, or for their commonest texts. */
    public static Distribution of(List<@Nullable Object> values) {
        double[] numbers = values.stream()
                .filter(Double.class::isInstance)
                .mapToDouble(Double.class::cast)
                .sorted()
                .toArray();
        // The first bin is empty, and shows values that come to be less than any of these.
        List<Double> edges = numbers.length == 0
                ? List.of()
                : DoubleStream.concat(
                                DoubleStream.of(Math.nextDown(numbers[0])),
                                IntStream.rangeClosed(1, BINS)
                                        .mapToDouble(decile -> numbers[(numbers.length * decile - 1) / BINS]))
                        .distinct()
                        .boxed()
                        .toList();
        List<String> categories = values.stream()
                .filter(String.class::isInstance)
                .map(String.class::cast)
                .collect(Collectors.groupingBy(text -> text, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .filter(category -> category.getValue() >= LEAST_IN_CATEGORY
                        && category.getKey().length() <= LONGEST_CATEGORY)
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(BINS)
                .map(Map.Entry::getKey)
                .toList();
        return new Distribution(edges, edges.isEmpty() ? categories : List.of(), List.of()).counting(values);
    }

    /** Other values, in the same bins. */
    public Distribution counting(List<@Nullable Object> values) {
        long[] found = new long[edges.size() + categories.size() + 2];
        values.forEach(value -> found[value == null ? found.length - 1 : binOf(value)]++);
        return new Distribution(edges, categories, Arrays.stream(found).boxed().toList());
    }

    private int binOf(Object value) {
        if (value instanceof Double number && !edges.isEmpty()) {
            return (int) edges.stream().filter(edge -> edge < number).count();
        }
        return categories.contains(value) ? categories.indexOf(value) : edges.size() + categories.size();
    }

    public long total() {
        return counts.stream().mapToLong(Long::longValue).sum();
    }

    /** The share of the values that are missing. */
    public double missing() {
        return (double) counts.get(counts.size() - 1) / (double) Math.max(1, total());
    }

    /** The population stability index against others in the same bins. */
    public double driftFrom(Distribution reference) {
        return IntStream.range(0, counts.size())
                .filter(bin -> counts.get(bin) + reference.counts.get(bin) > 0)
                .mapToDouble(bin ->
                        (shareOf(bin) - reference.shareOf(bin)) * Math.log(shareOf(bin) / reference.shareOf(bin)))
                .sum();
    }

    private double shareOf(int bin) {
        return Math.max(SMOOTHING, (double) counts.get(bin)) / (double) Math.max(1, total());
    }
}
