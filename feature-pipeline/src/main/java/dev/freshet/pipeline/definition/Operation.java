package dev.freshet.pipeline.definition;

import dev.freshet.store.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A function of values. Two of one name and type are the same.
 *
 * @param takesMissing whether it is called with missing arguments; if not, the result is missing too
 */
public record Operation(String name, ValueType type, boolean takesMissing, Body body) {
    /** Its code. */
    public interface Body {
        @Nullable
        Object on(@Nullable Object[] arguments);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Operation operation && name.equals(operation.name) && type == operation.type;
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }
}
