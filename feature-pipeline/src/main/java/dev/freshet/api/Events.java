package dev.freshet.api;

/**
 * The events that a service describes: a {@link Source}, with any keys that its features need and cannot find.
 *
 * @param <E> the source's record
 */
public sealed interface Events<E> permits Source, JoinedSource {
    /**
     * Says which column holds an entity's key, so that an event can be joined with that entity's features from other
     * sources. It is needed unless the source has features {@link Source#by} that entity, through just one column.
     * The source's own features keep the columns that they were defined by.
     */
    <K> Events<E> joining(Entity<K> entity, Column<E, ? extends K> column);
}
