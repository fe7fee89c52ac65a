package dev.freshet.policy.quality;

import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts and amounts of some decisions, by decision and label. An event can be taken out again, as when its label is corrected. */
@SuppressWarnings("EnumOrdinal") // The order of the labels is stored.
public final class Tally {
    /** Stands for the decision of a scorer that has no thresholds. */
    public static final String NO_DECISION = "";

    private record Cell(String decision, Truth truth) {}

    /** By the name of an amount, its sum and how many events have it. */
    private static final class Sums {
        long events;
        final Map<String, double[]> amounts = new HashMap<>(4);

        void add(String name, double sum, double count) {
            double[] held = amounts.computeIfAbsent(name, any -> new double[2]);
            held[0] += sum;
            held[1] += count;
        }
    }

    private final Map<Cell, Sums> cells = new HashMap<>();
    private final Ranking ranking = new Ranking();

    /** Adds an event with a sign of 1, or takes it out with -1. */
    public void add(
            @Nullable String decision, @Nullable Double score, Truth truth, Map<String, Double> amounts, int sign) {
        Sums sums = sumsOf(Objects.requireNonNullElse(decision, NO_DECISION), truth);
        sums.events += sign;
        amounts.forEach((name, amount) -> sums.add(name, sign * amount, sign));
        if (score != null) {
            ranking.add(score, truth, sign);
        }
    }

    /** Adds another's events, each under the label that it is taken to have. */
    void add(Tally other, UnaryOperator<Truth> taken) {
        other.cells.forEach((cell, sums) -> add(cell.decision(), taken.apply(cell.truth()), sums, 1));
        ranking.add(other.ranking, taken);
    }

    private void add(String decision, Truth truth, Sums more, int sign) {
        Sums sums = sumsOf(decision, truth);
        sums.events += sign * more.events;
        more.amounts.forEach((name, sum) -> sums.add(name, sign * sum[0], sign * sum[1]));
    }

    private Sums sumsOf(String decision, Truth truth) {
        return cells.computeIfAbsent(new Cell(decision, truth), any -> new Sums());
    }

    /** These events and the rest of some, as those of a model that scores 1 for these and 0 for the rest. */
    Tally against(Tally all, String mine, String others) {
        Tally both = new Tally();
        all.cells.forEach((cell, sums) -> both.add(others, cell.truth(), sums, 1));
        cells.forEach((cell, sums) -> {
            both.add(mine, cell.truth(), sums, 1);
            both.add(others, cell.truth(), sums, -1);
        });
        both.cells.forEach(
                (cell, sums) -> both.ranking.add(cell.decision().equals(mine) ? 1 : 0, cell.truth(), sums.events));
        return both;
    }

    /** Its counts and amounts, which are quicker to add up. */
    Tally withoutScores() {
        Tally copy = new Tally();
        cells.forEach((cell, sums) -> copy.add(cell.decision(), cell.truth(), sums, 1));
        return copy;
    }

    /** Adds another's events. */
    public void add(Tally other) {
        add(other, truth -> truth);
    }

    Ranking ranking() {
        return ranking;
    }

    SortedSet<String> decisions() {
        return cells.entrySet().stream()
                .filter(cell -> cell.getValue().events != 0)
                .map(cell -> cell.getKey().decision())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    long count(Predicate<String> decisions, Truth... truths) {
        return matching(decisions, truths).mapToLong(sums -> sums.events).sum();
    }

    /** Rounded, since adding and taking out leaves a trace in the last digits. */
    double sum(String amount, Predicate<String> decisions, Truth... truths) {
        return Math.rint(1e6 * part(amount, 0, matching(decisions, truths))) / 1e6 + 0.0;
    }

    long countWithout(String amount) {
        return count(any -> true, Truth.values()) - (long) part(amount, 1, cells.values().stream());
    }

    private static double part(String amount, int place, Stream<Sums> some) {
        return some.flatMap(sums -> Stream.ofNullable(sums.amounts.get(amount)))
                .mapToDouble(held -> held[place])
                .sum();
    }

    private Stream<Sums> matching(Predicate<String> decisions, Truth... truths) {
        return cells.entrySet().stream()
                .filter(cell -> decisions.test(cell.getKey().decision())
                        && List.of(truths).contains(cell.getKey().truth()))
                .map(Map.Entry::getValue);
    }

    boolean isEmpty() {
        return cells.values().stream().allMatch(sums -> sums.events == 0);
    }

    byte[] toBytes() {
        cells.values().removeIf(sums -> sums.events == 0);
        ByteWriter out = new ByteWriter(256).writeUnsigned(cells.size());
        cells.forEach((cell, sums) -> {
            out.writeString(cell.decision())
                    .writeByte(cell.truth().ordinal())
                    .writeSigned(sums.events)
                    .writeUnsigned(sums.amounts.size());
            sums.amounts.forEach(
                    (name, sum) -> out.writeString(name).writeDouble(sum[0]).writeDouble(sum[1]));
        });
        ranking.writeTo(out);
        return out.toBytes();
    }

    /** Adds the events of one that has been stored. */
    Tally plus(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        for (int left = in.readCount(); left > 0; left--) {
            Sums sums = sumsOf(in.readString(), Truth.values()[in.readByte()]);
            sums.events += in.readSigned();
            for (int amounts = in.readCount(); amounts > 0; amounts--) {
                sums.add(in.readString(), in.readDouble(), in.readDouble());
            }
        }
        ranking.addFrom(in);
        return this;
    }
}
