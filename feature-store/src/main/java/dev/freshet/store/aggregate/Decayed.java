package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A sum or a mean of numbers or vectors, in which a row's weight halves with each half-life of its age. Weights are
 * kept as of the newest row, so they neither overflow nor all vanish.
 */
final class Decayed implements Accumulator {
    private final Aggregate aggregate;
    private long newest;
    private double weight;
    private double[] sums = {};

    Decayed(Aggregate aggregate) {
        this.aggregate = aggregate;
    }

    @Override
    public void add(Cells row, Place place) {
        Object value = aggregate.column() < 0 ? (Object) 1.0 : Values.read(row.at(aggregate.column()));
        if (value instanceof Number number) {
            take(place.time(), 1, new double[] {number.doubleValue()});
        } else if (value instanceof float[] vector) {
            double[] elements = new double[vector.length];
            Arrays.setAll(elements, index -> vector[index]);
            take(place.time(), 1, elements);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        double[] more = new double[partial.readCount()];
        Arrays.setAll(more, index -> partial.readDouble());
        if (more.length > 0) {
            take(partial.readSigned(), partial.readDouble(), more);
        }
    }

    private void take(long time, double moreWeight, double[] more) {
        if (sums.length == 0) {
            sums = new double[more.length];
            newest = time;
        }
        double own = factor(Math.max(0, time - newest));
        double theirs = factor(Math.max(0, newest - time));
        newest = Math.max(newest, time);
        weight = weight * own + moreWeight * theirs;
        for (int i = 0; i < sums.length; i++) {
            sums[i] = sums[i] * own + more[i] * theirs;
        }
    }

    private double factor(long age) {
        return age == 0 || aggregate.parameter() == 0 ? 1 : Math.pow(0.5, (double) age / aggregate.parameter());
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(sums.length);
        Arrays.stream(sums).forEach(out::writeDouble);
        if (sums.length > 0) {
            out.writeSigned(newest).writeDouble(weight);
        }
    }

    @Override
    public @Nullable Object finish(long now) {
        if (aggregate.kind() == Aggregate.Kind.DECAYED_SUM) {
            return Numbers.finite(sums.length == 0 ? 0 : sums[0] * factor(now - newest));
        } else if (sums.length == 0) {
            return null;
        } else if (aggregate.kind() == Aggregate.Kind.DECAYED_MEAN) {
            return Numbers.finite(sums[0] / weight);
        }
        float[] mean = new float[sums.length];
        for (int i = 0; i < mean.length; i++) {
            mean[i] = (float) (sums[i] / weight);
        }
        return mean;
    }
}
