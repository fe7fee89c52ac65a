package dev.freshet.api;

/** The features that describe each event of a source, which a {@link Scorer} can take. */
public final class Service {
    final String name;

    Service(String name) {
        this.name = name;
    }
}
