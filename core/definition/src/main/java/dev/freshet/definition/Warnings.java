package dev.freshet.definition;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is wrong with some features of a row, beyond their having no value.
 *
 * @param kinds in the order of the row, as far as the last feature that has one
 */
public record Warnings(List<@Nullable Kind> kinds) {
    public static final Warnings NONE = new Warnings(List.of());

    /** A feature's status, from the least grave. */
    public enum Kind {
        MISSING,
        WARMING,
        TRUNCATED,
        EXPIRED,
        LAGGING,
        BACKFILLING,
        UNAVAILABLE
    }

    /** These, with one more. The graver of two stands. */
    public Warnings with(int feature, Kind kind) {
        return with(new int[] {feature}, kind);
    }

    /** These, with one more for each of some features. */
    public Warnings with(int[] features, Kind kind) {
        int size = kinds.size();
        for (int feature : features) {
            size = Math.max(size, feature + 1);
        }
        @Nullable Kind[] more = kinds.toArray(new Kind[size]);
        for (int feature : features) {
            Kind held = more[feature];
            more[feature] = held != null && held.compareTo(kind) > 0 ? held : kind;
        }
        return new Warnings(Arrays.asList(more));
    }

    /** Those of the features at some places. */
    public Warnings narrowedTo(int[] places) {
        @Nullable Kind[] some = new Kind[kinds.isEmpty() ? 0 : places.length];
        Arrays.setAll(some, index -> places[index] < kinds.size() ? kinds.get(places[index]) : null);
        return new Warnings(Arrays.asList(some));
    }

    /** The gravest, if any says that a value may be wrong or is unknown. */
    public @Nullable Kind outage() {
        return kinds.contains(Kind.UNAVAILABLE) ? Kind.UNAVAILABLE : kinds.contains(Kind.LAGGING) ? Kind.LAGGING : null;
    }

    /** The status of a feature that has this value, or null if it needs none. */
    public @Nullable Kind statusOf(int feature, @Nullable Object value) {
        Kind kind = feature < kinds.size() ? kinds.get(feature) : null;
        return value == null && (kind == null || kind == Kind.WARMING || kind == Kind.TRUNCATED) ? Kind.MISSING : kind;
    }
}
