package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The values at one end of a run: the first or the last, the first few or the last few from that end, or one further in. Each keeps its place, so rows may
 * come in any order.
 */
final class Ends implements Accumulator {
    @SuppressWarnings("ArrayRecordComponent") // Compared only through the order below.
    private record Placed(long time, byte[] tie, @Nullable Object value) {
        long bytes() {
            return BYTES_PER_ENTRY + tie.length + Values.roughSize(value);
        }
    }

    private static final int BYTES_PER_ENTRY = 128;

    private static final Comparator<Placed> OLDEST_FIRST =
            Comparator.comparingLong(Placed::time).thenComparing(Placed::tie, Arrays::compareUnsigned);

    private final Aggregate aggregate;
    private final int most;
    private final NavigableSet<Placed> kept;
    private final Map<@Nullable Object, Placed> byValue = new HashMap<>();
    private long held;

    Ends(Aggregate aggregate) {
        this.aggregate = aggregate;
        most = (int)
                (aggregate.kind() == Aggregate.Kind.LAG
                        ? aggregate.parameter() + 1
                        : Math.max(1, aggregate.parameter()));
        boolean fromOldest = aggregate.kind() == Aggregate.Kind.FIRST || aggregate.kind() == Aggregate.Kind.FIRST_N;
        kept = new TreeSet<>(fromOldest ? OLDEST_FIRST : OLDEST_FIRST.reversed());
    }

    @Override
    public void add(Cells row, Place place) {
        Object value = Values.read(row.at(aggregate.column()));
        if (value != null || aggregate.kind() == Aggregate.Kind.LAG) {
            take(new Placed(place.time(), place.tie(), value == null ? null : Values.canonical(value)));
        }
    }

    @Override
    public void merge(ByteReader partial) {
        for (int left = partial.readCount(); left > 0; left--) {
            take(new Placed(partial.readSigned(), partial.readSized(), Values.read(partial)));
        }
    }

    private void take(Placed next) {
        if (aggregate.kind() == Aggregate.Kind.LAST_DISTINCT) {
            Placed same = byValue.get(next.value());
            if (same != null && OLDEST_FIRST.compare(same, next) > 0) {
                return;
            } else if (same != null) {
                kept.remove(same);
                held -= same.bytes();
            }
            byValue.put(next.value(), next);
        }
        kept.add(next);
        held += next.bytes();
        if (kept.size() > most) {
            Placed dropped = requireNonNull(kept.pollLast());
            byValue.remove(dropped.value());
            held -= dropped.bytes();
        }
    }

    @Override
    public long heldBytes() {
        return held;
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(kept.size());
        kept.forEach(placed -> Values.write(out.writeSigned(placed.time()).writeSized(placed.tie()), placed.value()));
    }

    @Override
    public @Nullable Object finish(long now) {
        if (aggregate.kind() == Aggregate.Kind.FIRST || aggregate.kind() == Aggregate.Kind.LAST) {
            return kept.isEmpty() ? null : kept.first().value();
        } else if (aggregate.kind() == Aggregate.Kind.LAG) {
            return kept.size() < most ? null : kept.last().value();
        }
        return kept.stream().map(Placed::value).toList();
    }
}
