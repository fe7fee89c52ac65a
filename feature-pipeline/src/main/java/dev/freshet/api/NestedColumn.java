package dev.freshet.api;

import org.jspecify.annotations.Nullable;

record NestedColumn<E, V, W>(Column<E, V> outer, Column<V, W> inner) implements Column<E, W> {
    @Override
    public @Nullable W get(E event) {
        V parent = outer.get(event);
        return parent == null ? null : inner.get(parent);
    }
}
