package dev.freshet.policy.quality;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * Counts of scores by label, in bins, from which AUC and average precision follow. A bin is at most 0.4% as wide as its
 * distance from 0, or above a half from 1, and the scores in one count as tied.
 */
@SuppressWarnings("EnumOrdinal") // The order of the labels is stored.
final class Ranking {
    private static final int DROPPED_BITS = 44;
    private static final int UPPER_HALF = 1 << 21;

    private final Map<Integer, long[]> bins = new HashMap<>();

    private static int binOf(double score) {
        long bits = Double.doubleToLongBits((score < 0.5 ? score : score - 1) + 0.0);
        return (int) ((bits < 0 ? bits ^ Long.MAX_VALUE : bits) >> DROPPED_BITS) + (score < 0.5 ? 0 : UPPER_HALF);
    }

    void add(double score, Truth truth, long count) {
        countsOf(binOf(score))[truth.ordinal()] += count;
    }

    /** Adds another's counts, each under the label that it is taken to have. */
    void add(Ranking other, UnaryOperator<Truth> taken) {
        for (Truth truth : Truth.values()) {
            int to = taken.apply(truth).ordinal();
            other.bins.forEach((bin, counts) -> countsOf(bin)[to] += counts[truth.ordinal()]);
        }
    }

    private long[] countsOf(int bin) {
        return bins.computeIfAbsent(bin, any -> new long[3]);
    }

    /** Both are null unless it has both labels. */
    void writeTo(ObjectNode out) {
        double positives = 0;
        double negatives = 0;
        double ordered = 0;
        double precisions = 0;
        for (long[] counts : new TreeMap<>(bins).descendingMap().values()) {
            long positive = counts[Truth.POSITIVE.ordinal()];
            long negative = counts[Truth.NEGATIVE.ordinal()];
            ordered += negative * (positives + positive / 2.0);
            positives += positive;
            negatives += negative;
            precisions += positive == 0 ? 0 : positive * positives / (positives + negatives);
        }
        boolean both = positives > 0 && negatives > 0;
        out.put("auc", both ? ordered / (positives * negatives) : null);
        out.put("average_precision", both ? precisions / positives : null);
    }

    void writeTo(ByteWriter out) {
        bins.values().removeIf(counts -> counts[0] == 0 && counts[1] == 0 && counts[2] == 0);
        out.writeUnsigned(bins.size());
        bins.forEach((bin, counts) -> out.writeSigned(bin)
                .writeSigned(counts[0])
                .writeSigned(counts[1])
                .writeSigned(counts[2]));
    }

    void addFrom(ByteReader in) {
        for (int left = in.readCount(); left > 0; left--) {
            long[] counts = countsOf((int) in.readSigned());
            Arrays.setAll(counts, truth -> counts[truth] + in.readSigned());
        }
    }
}
