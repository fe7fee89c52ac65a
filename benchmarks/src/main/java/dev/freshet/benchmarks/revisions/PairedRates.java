package dev.freshet.benchmarks.revisions;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Two builds' rates in the same rounds. Means are geometric, so that neither build is favoured. */
final class PairedRates {
    private record Pair(int start, double ours, double theirs) {
        double ratio() {
            return ours / theirs;
        }
    }

    private final List<Pair> pairs = new ArrayList<>();

    void add(int start, double ours, double theirs) {
        pairs.add(new Pair(start, ours, theirs));
    }

    /** A process keeps what the JIT made of it, so only the starts tell how sure a ratio is. */
    String toCells() {
        return String.format(
                Locale.ROOT,
                "%,.0f | %,.0f | %.3f | %s",
                mean(pairs, Pair::ours),
                mean(pairs, Pair::theirs),
                mean(pairs, Pair::ratio),
                pairs.stream()
                        .collect(Collectors.groupingBy(Pair::start, TreeMap::new, Collectors.toList()))
                        .values()
                        .stream()
                        .map(start -> String.format(Locale.ROOT, "%.3f", mean(start, Pair::ratio)))
                        .collect(Collectors.joining(", ")));
    }

    private static double mean(List<Pair> pairs, ToDoubleFunction<Pair> figure) {
        return Math.exp(
                pairs.stream().mapToDouble(figure).map(Math::log).average().orElseThrow());
    }
}
