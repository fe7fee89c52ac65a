package dev.freshet.engine.simulator;

/** A feature as data, from which the pipeline and the oracle each work it out in their own way. Durations are in milliseconds. */
sealed interface GeneratedFeature {
    /** The events that an aggregate takes. Legs are mapped from payments, pairs join payments to refunds, and moves are the union of legs and then refunds. */
    enum Events {
        PAYMENTS,
        REFUNDS,
        LEGS,
        PAIRS,
        MOVES
    }

    /** A payment's tier is looked up in its card's profile, as of the payment. */
    enum KeyedBy {
        CARD,
        MERCHANT,
        CARD_AND_MERCHANT,
        TIER
    }

    enum Function {
        COUNT,
        SUM,
        MEAN,
        MIN,
        MAX,
        DISTINCT,
        LAST,
        SKEWNESS,
        KURTOSIS,
        ENTROPY,
        MEAN_GAP,
        /** The sum of the amounts at merchant 1, taken from sums by merchant. */
        SUM_AT_ONE,
        /** Whether the last amount is among the three smallest amounts, or the two largest or first. */
        AMONG_SMALLEST,
        AMONG_LARGEST,
        AMONG_FIRST,
        LAG,
        LARGEST_JUMP,
        /** Two amounts that are not large, and then one that is, within {@link Aggregate#SEQUENCE}. */
        SEQUENCES,
        /** The sum of the amounts after the last event at merchant 0. */
        SUM_SINCE
    }

    /** If {@code largeOnly}, it takes only amounts over {@link #LARGE}. */
    record Aggregate(Events events, KeyedBy key, Function function, boolean largeOnly, Window window)
            implements GeneratedFeature {
        static final long LARGE = 50;
        static final long SEQUENCE = 3000;
    }

    /** The sum of an aggregate by card, over the cards that have paid the merchant last within some time. */
    record Linked(long size, int cap, Aggregate ofCard) implements GeneratedFeature {}

    /** The tier in the card's latest profile. */
    record Tier() implements GeneratedFeature {}

    /** How many cards have that tier. */
    record CardsOfTier() implements GeneratedFeature {}

    /** The events that count at an instant. */
    sealed interface Window {}

    record Sliding(long size, long delay, boolean withoutScoredEvent) implements Window {}

    /** A sliding window with a resolution. */
    record Coarse(long size, long step) implements Window {}

    record Tumbling(long size, boolean completed) implements Window {}

    record Session(long gap) implements Window {}

    record Lifetime() implements Window {}

    /** The newest events of another window. */
    record Newest(int events, Window of, boolean withoutScoredEvent) implements Window {}
}
