package dev.freshet.api;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Names a column of a source. Write it as a reference to the record's accessor, such as {@code Payment::amount}, or for
 * a nested record as {@code Column.of(Payment::card).then(Card::id)}. A lambda is refused at start-up, since Freshet
 * reads the name and never calls the function.
 *
 * @param <E> the source's record
 * @param <V> the column's type
 */
@FunctionalInterface
public interface Column<E, V> extends Serializable {
    /** The column's value in an event. */
    @Nullable
    V get(E event);

    /** The start of a path into nested records. */
    static <E, V> Column<E, V> of(Column<E, V> column) {
        return column;
    }

    /** A column of the record that this column holds. */
    default <W> Column<E, W> then(Column<V, W> next) {
        return new NestedColumn<>(this, next);
    }

    /**
     * A column that holds a number. It lets the compiler offer arithmetic on the feature made from it.
     *
     * @param <E> the source's record
     */
    @FunctionalInterface
    interface OfNumber<E> extends Column<E, Number> {}
}
