package dev.freshet.api;

import org.jspecify.annotations.Nullable;

record NestedColumn<E, V extends @Nullable Object, W extends @Nullable Object>(Column<E, V> outer, Column<V, W> inner)
        implements Column<E, W> {
    @Override
    public W get(E event) {
        return inner.get(outer.get(event));
    }
}
