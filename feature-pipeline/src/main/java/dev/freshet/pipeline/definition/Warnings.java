package dev.freshet.pipeline.definition;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What is wrong with some features of a row, beyond their having no value.
 *
 * @param byFeature by its index in the row
 */
public record Warnings(Map<Integer, Kind> byFeature) {
    public static final Warnings NONE = new Warnings(Map.of());

    /** A feature's status, from the least grave. */
    public enum Kind {
        MISSING,
        WARMING,
        EXPIRED,
        LAGGING,
        UNAVAILABLE
    }

    /** These, with one more. The graver of two stands. */
    public Warnings with(int feature, Kind kind) {
        return with(new int[] {feature}, kind);
    }

    /** These, with one more for each of some features. */
    public Warnings with(int[] features, Kind kind) {
        Map<Integer, Kind> more = new HashMap<>(byFeature);
        for (int feature : features) {
            more.merge(feature, kind, BinaryOperator.maxBy(Comparator.naturalOrder()));
        }
        return new Warnings(more);
    }

    /** The gravest, if any says that a value may be wrong or is unknown. */
    public @Nullable Kind outage() {
        return byFeature.containsValue(Kind.UNAVAILABLE)
                ? Kind.UNAVAILABLE
                : byFeature.containsValue(Kind.LAGGING) ? Kind.LAGGING : null;
    }

    public boolean isEmpty() {
        return byFeature.isEmpty();
    }

    /** The status of a feature that has this value, or null if it needs none. */
    public @Nullable Kind statusOf(int feature, @Nullable Object value) {
        Kind kind = isEmpty() ? null : byFeature.get(feature);
        return value == null && (kind == null || kind == Kind.WARMING) ? Kind.MISSING : kind;
    }
}
