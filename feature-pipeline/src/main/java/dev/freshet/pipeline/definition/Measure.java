package dev.freshet.pipeline.definition;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Extent;
import dev.freshet.store.value.ValueType;
import org.jspecify.annotations.Nullable;

/** What is read from a key's timeline. Durations are in milliseconds. */
public sealed interface Measure {
    /** What each event contributes, if more than its time. */
    @Nullable
    Expression input();

    ValueType type();

    String describe();

    /** An aggregate over a window. A resolution of 0 is exact. */
    record Windowed(Aggregate function, @Nullable Expression input, Extent extent, long resolution) implements Measure {
        /** An exact one of a built-in function. */
        public static Windowed of(Aggregate.Kind kind, double parameter, @Nullable Expression input, Extent extent) {
            return new Windowed(
                    new Aggregate(kind, -1, input == null ? ValueType.INT64 : input.type(), parameter, null),
                    input,
                    extent,
                    0);
        }

        @Override
        public ValueType type() {
            return function.result();
        }

        @Override
        public String describe() {
            return function.label() + (input == null ? "" : "(" + input.describe() + ")") + " over " + describe(extent)
                    + (resolution == 0 ? "" : " in steps of " + Names.duration(resolution));
        }

        private static String describe(Extent extent) {
            String size = Names.duration(extent.size());
            return switch (extent.shape()) {
                        case SLIDING -> "the last " + size;
                        case LIFETIME -> "all time";
                        case SESSION -> "the session with a gap of " + size;
                        case FIXED ->
                            (extent.completed() ? "the last whole " : "the current ")
                                    + size
                                    + (extent.hop() == extent.size()
                                            ? ""
                                            : " hopping by " + Names.duration(extent.hop()))
                                    + (extent.zone() == null ? "" : " in " + extent.zone());
                    }
                    + (extent.delay() == 0 ? "" : " delayed by " + Names.duration(extent.delay()))
                    + (extent.withoutOwn() ? " without the event" : "");
        }
    }

    /**
     * A value of the latest row.
     *
     * @param timeToLive 0 for ever
     * @param replicated whether every partition has every key
     */
    record Latest(Expression input, long timeToLive, boolean replicated) implements Measure {
        @Override
        public ValueType type() {
            return input.type();
        }

        @Override
        public String describe() {
            return (replicated ? "replicated " : "") + "latest " + input.describe()
                    + (timeToLive == 0 ? "" : " within " + Names.duration(timeToLive));
        }
    }
}
