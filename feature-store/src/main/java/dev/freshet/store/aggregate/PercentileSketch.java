package dev.freshet.store.aggregate;

import com.datadoghq.sketch.ddsketch.DDSketch;
import com.datadoghq.sketch.ddsketch.mapping.IndexMapping;
import com.datadoghq.sketch.ddsketch.mapping.LogarithmicMapping;
import com.datadoghq.sketch.ddsketch.store.Bin;
import com.datadoghq.sketch.ddsketch.store.SparseStore;
import com.datadoghq.sketch.ddsketch.store.Store;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Estimates a percentile with a DDSketch, to within 1% of its value. The estimate depends only on the values. */
final class PercentileSketch implements Accumulator {
    /** Stored bins depend on this, so it never changes. */
    private static final IndexMapping BINS = new LogarithmicMapping(0.01);

    private final int column;
    private final double fraction;
    private final DDSketch sketch = new DDSketch(BINS, SparseStore::new);

    PercentileSketch(int column, double fraction) {
        this.column = column;
        this.fraction = fraction;
    }

    @Override
    public void add(Cells row, Place place) {
        if (Values.read(row.at(column)) instanceof Number number) {
            double value = number.doubleValue();
            sketch.accept(Math.copySign(Math.min(Math.abs(value), BINS.maxIndexableValue()), value));
        }
    }

    @Override
    public void merge(ByteReader partial) {
        sketch.accept(0, (double) partial.readUnsigned());
        for (Store side : sides()) {
            for (int left = partial.readCount(); left > 0; left--) {
                side.add((int) partial.readSigned(), partial.readUnsigned());
            }
        }
    }

    @Override
    public void writePartial(ByteWriter out) {
        double zeros = sketch.getCount()
                - sides().stream().mapToDouble(Store::getTotalCount).sum();
        out.writeUnsigned((long) zeros);
        for (Store side : sides()) {
            List<Bin> bins = side.getStream().toList();
            out.writeUnsigned(bins.size());
            bins.forEach(bin -> out.writeSigned(bin.getIndex()).writeUnsigned((long) bin.getCount()));
        }
    }

    private List<Store> sides() {
        return List.of(sketch.getNegativeValueStore(), sketch.getPositiveValueStore());
    }

    @Override
    public @Nullable Object finish(long now) {
        return sketch.isEmpty() ? null : sketch.getValueAtQuantile(fraction);
    }
}
