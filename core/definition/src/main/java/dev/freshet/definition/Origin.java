package dev.freshet.definition;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a source is made from others. Durations are in milliseconds. Its last column is its time. */
public sealed interface Origin {
    /** The sources from whose events it is made as they are admitted, with no lookup. */
    default List<String> parents() {
        return this instanceof Mapped mapped
                ? List.of(mapped.parent())
                : this instanceof Union union ? union.members() : List.of();
    }

    /** By a user's function, which is given an event's values and returns records. */
    record Mapped(String parent, int version, Function<@Nullable Object[], List<?>> function) implements Origin {}

    /** By taking the events of several that have its record. Of events with the same time, an earlier member's come first. */
    record Union(List<String> members) implements Origin {}

    /** By pairing each left event with the right ones from {@code before} it to {@code after} it. */
    record Joined(Side left, Side right, long before, long after) implements Origin {}

    /**
     * One side of a join.
     *
     * @param columns those that a pair takes from it
     * @param keepsUnmatched whether an event without a partner makes a pair alone
     */
    record Side(Scope scope, List<Expression> columns, boolean keepsUnmatched) {}

    /** From a table: a row with the sign 1 when it comes, and with -1 when it is replaced, deleted or expires. */
    record Changes(Scope table, List<Expression> columns, long timeToLive) implements Origin {}
}
