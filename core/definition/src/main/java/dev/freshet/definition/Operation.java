package dev.freshet.definition;

import dev.freshet.store.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A function of values. Two of one name and type are the same.
 *
 * @param takesMissing whether it is called with missing arguments; if not, the result is missing too
 */
public record Operation(String name, ValueType type, boolean takesMissing, Guard guard, Body body) {
    /** Tells from the first argument whether a later one is needed, so that a condition can keep code from running. */
    public interface Guard {
        Guard NONE = (first, index) -> true;

        boolean needs(@Nullable Object first, int index);
    }

    /** Its code. */
    public interface Body {
        @Nullable
        Object on(@Nullable Object[] arguments);
    }

    /** Whether it is a user's function, whose name ends with its version. */
    public boolean isUsers() {
        return name.contains("@");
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
