package dev.freshet.offline.training;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.store.value.ValueType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column of a training set.
 *
 * @param type null for text from a user's file, whose type shows in its values
 * @param width the elements of an embedding, each of which gets a column in a file
 * @param echo whether it is a feature that is the event's field of the same name
 */
public record OutputColumn(String name, @Nullable ValueType type, int width, boolean echo) {

    public OutputColumn(String name, @Nullable ValueType type, int width) {
        this(name, type, width, false);
    }

    public static OutputColumn of(FeatureSpec feature) {
        return new OutputColumn(
                feature.name(),
                feature.expression().type(),
                feature.expression().width(),
                feature.expression() instanceof Expression.Field field
                        && field.name().equals(feature.name()));
    }

    static OutputColumn ofText(String name) {
        return new OutputColumn(name, null, 1);
    }

    /** Its columns in a file. */
    Stream<OutputColumn> expanded() {
        return type == ValueType.VECTOR
                ? IntStream.range(0, width).mapToObj(index -> new OutputColumn(name + "_" + index, ValueType.DOUBLE, 1))
                : Stream.of(this);
    }

    /** This, with a prefix if one of some others has its name. */
    OutputColumn apartFrom(List<OutputColumn> others, String prefix) {
        return others.stream().anyMatch(other -> other.name.equalsIgnoreCase(name))
                ? new OutputColumn(prefix + "_" + name, type, width).apartFrom(others, prefix)
                : this;
    }
}
