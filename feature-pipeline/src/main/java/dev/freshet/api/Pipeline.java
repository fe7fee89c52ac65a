package dev.freshet.api;

/**
 * A set of feature definitions. An implementation needs a constructor without arguments.
 *
 * <p>{@link #define} runs once at start-up and only describes the features. Only the functions that it hands over see
 * events.
 */
public interface Pipeline {
    /** Declares the entities, sources, features, services and scorers. */
    void define(Definitions define);
}
