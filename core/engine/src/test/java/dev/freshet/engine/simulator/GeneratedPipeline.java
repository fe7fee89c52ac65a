package dev.freshet.engine.simulator;

import static java.time.Duration.ofMillis;

import dev.freshet.api.Column;
import dev.freshet.api.Condition;
import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Entity;
import dev.freshet.api.Feature;
import dev.freshet.api.Features;
import dev.freshet.api.Keyed;
import dev.freshet.api.NumberFeature;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import dev.freshet.api.Window;
import dev.freshet.api.Windows;
import dev.freshet.engine.simulator.GeneratedFeature.Aggregate;
import dev.freshet.engine.simulator.GeneratedFeature.Events;
import dev.freshet.engine.simulator.GeneratedFeature.Function;
import dev.freshet.engine.simulator.GeneratedFeature.KeyedBy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A random pipeline that scores payments. Its windows are seconds long, so that a short run prunes many times over.
 * Durations are in milliseconds.
 *
 * @param timeToLive of a profile, or 0
 * @param indexed whether the profiles have an index for each metric
 * @param also the events whose source it has even if no feature uses them
 */
record GeneratedPipeline(
        Kind kind,
        long grace,
        long history,
        long timeToLive,
        boolean replicated,
        boolean indexed,
        List<GeneratedFeature> features,
        Set<Events> also)
        implements Pipeline {
    static final String SERVICE = "risk";
    static final String FINALS = "finals";
    static final long FINALS_WINDOW = 5000;
    static final long JOIN_BEFORE = 3000;
    static final long JOIN_AFTER = 2000;

    /** Each has all that those before it have, and gives fewer promises about late and erased events. */
    enum Kind {
        DIRECT,
        WITH_LOOKED_UP_KEYS,
        WITH_TIMERS
    }

    record Payment(long id, Instant at, long card, @Nullable Long merchant, Long amount) {}

    record Refund(Instant at, long card, @Nullable Long merchant, Long amount) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Profile(
            long id,
            Instant at,
            long card,
            Long tier,
            @Dimension(3) float @Nullable [] taste) {}

    /** A payment makes two: one with its amount, and one with half of that. */
    record Leg(long card, @Nullable Long merchant, Long amount) {}

    record Pair(Payment payment, Refund refund) {}

    static GeneratedPipeline random(World world) {
        return new GeneratedPipeline(
                        world.oneOf(Kind.DIRECT, Kind.DIRECT, Kind.WITH_LOOKED_UP_KEYS, Kind.WITH_TIMERS),
                        world.oneOf(0L, 1000L, 2500L),
                        world.oneOf(2000L, 10_000L),
                        0,
                        false,
                        world.indexed,
                        List.of(),
                        world.oneIn(3) ? Set.of() : Set.of(Events.REFUNDS))
                .withOtherFeatures(world);
    }

    /** The next revision: more features, or others. It keeps its sources, so that its scorer can go on meanwhile. */
    GeneratedPipeline revised(World world) {
        GeneratedPipeline other = withOtherFeatures(world);
        List<GeneratedFeature> more = new ArrayList<>(features);
        more.addAll(other.features);
        Collections.shuffle(more, world.random);
        return (world.oneIn(3)
                        ? other
                        : new GeneratedPipeline(
                                kind,
                                grace,
                                history,
                                timeToLive,
                                replicated,
                                indexed,
                                more.stream().distinct().toList(),
                                also))
                .withSourcesOf(this);
    }

    GeneratedPipeline withSourcesOf(GeneratedPipeline other) {
        return new GeneratedPipeline(
                kind,
                grace,
                history,
                timeToLive,
                replicated,
                indexed,
                features,
                Stream.of(Events.REFUNDS, Events.LEGS, Events.MOVES)
                        .filter(events -> uses(events) || other.uses(events))
                        .collect(Collectors.toCollection(TreeSet::new)));
    }

    /** Another version, with the same sources. */
    GeneratedPipeline withOtherFeatures(World world) {
        List<GeneratedFeature> chosen = new ArrayList<>(List.of(randomAggregate(world, Events.PAYMENTS, KeyedBy.CARD)));
        for (int left = world.random.nextInt(5); left > 0; left--) {
            chosen.add(
                    world.oneIn(5)
                            ? new GeneratedFeature.Tier()
                            : randomAggregate(
                                    world,
                                    world.wholeLanguage && also.contains(Events.REFUNDS) && world.oneIn(3)
                                            ? Events.MOVES
                                            : world.oneOf(
                                                    Events.PAYMENTS, Events.PAYMENTS, Events.REFUNDS, Events.LEGS),
                                    world.oneOf(KeyedBy.CARD, KeyedBy.MERCHANT, KeyedBy.CARD_AND_MERCHANT)));
        }
        if (kind == Kind.WITH_LOOKED_UP_KEYS || (kind == Kind.WITH_TIMERS && world.oneIn(3))) {
            chosen.add(
                    world.oneIn(3)
                            ? new GeneratedFeature.CardsOfTier()
                            : randomAggregate(world, Events.PAYMENTS, KeyedBy.TIER));
        }
        if (world.wholeLanguage && kind != Kind.DIRECT) {
            chosen.add(new GeneratedFeature.Linked(
                    world.oneOf(2000L, 12_000L),
                    world.oneOf(2, 100),
                    new Aggregate(
                            Events.PAYMENTS,
                            KeyedBy.CARD,
                            world.oneOf(Function.COUNT, Function.MAX),
                            world.oneIn(2),
                            world.oneOf(
                                    new GeneratedFeature.Sliding(4000, 0, false), new GeneratedFeature.Lifetime()))));
        }
        if (kind == Kind.WITH_TIMERS) {
            chosen.add(new Aggregate(
                    Events.PAIRS,
                    KeyedBy.CARD,
                    Function.COUNT,
                    false,
                    new GeneratedFeature.Sliding(world.oneOf(4000L, 12_000L), 0, false)));
        }
        return new GeneratedPipeline(
                kind, grace, history, world.oneOf(0L, 15_000L), world.oneIn(3), indexed, chosen, also);
    }

    private static Aggregate randomAggregate(World world, Events events, KeyedBy key) {
        long size = world.oneOf(2000L, 4000L, 12_000L);
        GeneratedFeature.Window window = world.oneOf(
                new GeneratedFeature.Sliding(size, 0, false),
                new GeneratedFeature.Sliding(size, 0, events == Events.PAYMENTS),
                new GeneratedFeature.Sliding(size, world.oneOf(500L, 6000L), false),
                new GeneratedFeature.Coarse(size, 2000),
                new GeneratedFeature.Tumbling(size, world.oneIn(2)),
                new GeneratedFeature.Session(size / 2),
                new GeneratedFeature.Lifetime());
        if (world.wholeLanguage
                && (events == Events.PAYMENTS || events == Events.LEGS)
                && !(window instanceof GeneratedFeature.Coarse)
                && world.oneIn(2)) {
            window = new GeneratedFeature.Newest(
                    world.oneOf(1, 2, 5),
                    window instanceof GeneratedFeature.Sliding sliding && sliding.withoutScoredEvent()
                            ? new GeneratedFeature.Lifetime()
                            : window,
                    events == Events.PAYMENTS && world.oneIn(3));
        }
        // Only payments have ids, which order the events of one time.
        Function function = world.oneOf(
                Function.COUNT,
                Function.COUNT,
                Function.SUM,
                Function.SUM,
                Function.MEAN,
                Function.MIN,
                Function.MAX,
                window instanceof GeneratedFeature.Coarse ? Function.SUM : Function.DISTINCT,
                events == Events.PAYMENTS ? Function.LAST : Function.SUM);
        if (world.wholeLanguage
                && events == Events.PAYMENTS
                && !(window instanceof GeneratedFeature.Coarse)
                && world.oneIn(2)) {
            function = world.anyOf(List.copyOf(EnumSet.range(Function.SKEWNESS, Function.SUM_SINCE)));
            if (function == Function.LAG) {
                window = new GeneratedFeature.Newest(3, new GeneratedFeature.Lifetime(), false);
            } else if (window instanceof GeneratedFeature.Newest newest
                    && Set.of(Function.MEAN_GAP, Function.LARGEST_JUMP, Function.SEQUENCES)
                            .contains(function)) {
                // A smaller window could never hold these, and is refused.
                window = new GeneratedFeature.Newest(
                        Math.max(3, newest.events()), newest.of(), newest.withoutScoredEvent());
            } else if (function == Function.SUM_SINCE) {
                window = world.oneOf(new GeneratedFeature.Lifetime(), new GeneratedFeature.Sliding(size, 0, false));
            }
        }
        return new Aggregate(events, key, function, world.oneIn(4), window);
    }

    @Override
    public void define(Definitions define) {
        var card = define.entity("card", Long.class);
        var merchant = define.entity("merchant", Long.class);
        var tier = define.entity("tier", Long.class);
        var payments =
                timed(define.source("payments", Payment.class).at(Payment::at).id(Payment::id));
        var refunds = uses(Events.REFUNDS)
                ? timed(define.source("refunds", Refund.class).at(Refund::at))
                : null;
        var profiles = timed(
                        define.source("profiles", Profile.class).at(Profile::at).id(Profile::id))
                .deletable();
        var latest = profiles.by(card, Profile::card).latest();
        var table = timeToLive == 0 ? latest : latest.expiringAfter(ofMillis(timeToLive));
        var rows = replicated ? table.replicated() : table;
        var tierOf = rows.get(Profile::tier);
        if (indexed) {
            var taste = rows.get(Profile::taste);
            define.index("cosine", taste).filteredBy(tierOf);
            define.index("product", taste).byDotProduct().filteredBy(tierOf);
            define.index("distance", taste).byDistance().filteredBy(tierOf);
        }
        Source<Leg> legs = uses(Events.LEGS)
                ? payments.flatMap("legs", 1, Leg.class, GeneratedPipeline::legsOf)
                        .history(ofMillis(history))
                : null;

        Source<Pair> pairs = uses(Events.PAIRS)
                ? define.join("pairs", Pair.class, payments.by(card, Payment::card), refunds.by(card, Refund::card))
                        .within(ofMillis(JOIN_BEFORE), ofMillis(JOIN_AFTER))
                        .inner()
                        .history(ofMillis(history))
                : null;
        Source<Leg> moves = uses(Events.MOVES)
                ? define.union(
                                "moves",
                                legs,
                                refunds.map(
                                                "returns",
                                                1,
                                                Leg.class,
                                                refund -> new Leg(refund.card(), refund.merchant(), refund.amount()))
                                        .history(ofMillis(history)))
                        .history(ofMillis(history))
                : null;
        List<Features> served = new ArrayList<>();
        for (GeneratedFeature feature : features) {
            NumberFeature value;
            if (feature instanceof Aggregate of) {
                value = switch (of.events()) {
                    case PAYMENTS ->
                        aggregate(
                                of,
                                of.key() == KeyedBy.TIER
                                        ? payments.by(tier, tierOf)
                                        : keyed(of.key(), payments, card, Payment::card, merchant, Payment::merchant),
                                payments.field(Payment::amount),
                                payments.field(Payment::merchant));
                    case REFUNDS ->
                        aggregate(
                                of,
                                keyed(of.key(), refunds, card, Refund::card, merchant, Refund::merchant),
                                refunds.field(Refund::amount),
                                refunds.field(Refund::merchant));
                    case LEGS ->
                        aggregate(
                                of,
                                keyed(of.key(), legs, card, Leg::card, merchant, Leg::merchant),
                                legs.field(Leg::amount),
                                legs.field(Leg::merchant));
                    case MOVES ->
                        aggregate(
                                of,
                                keyed(of.key(), moves, card, Leg::card, merchant, Leg::merchant),
                                moves.field(Leg::amount),
                                moves.field(Leg::merchant));
                    case PAIRS ->
                        pairs.by(card, Column.of(Pair::payment).then(Payment::card))
                                .count("pairs" + served.size(), windowOf(of.window()));
                };
            } else if (feature instanceof GeneratedFeature.Linked linked) {
                value = payments.by(merchant, Payment::merchant)
                        .linkedTo(card, Payment::card, Windows.last(ofMillis(linked.size())))
                        .atMost(linked.cap())
                        .sum(
                                "linked" + served.size(),
                                aggregate(
                                        "inner" + served.size(),
                                        linked.ofCard(),
                                        payments.by(card, Payment::card),
                                        payments.field(Payment::amount),
                                        null));
            } else {
                value = feature instanceof GeneratedFeature.Tier
                        ? tierOf
                        : table.by(tier, Profile::tier)
                                .count("cards" + served.size())
                                .forKey(tier, tierOf);
            }
            served.add(value.named("f" + served.size()));
        }
        define.scorer(SERVICE, define.service(SERVICE, payments, served.toArray(Features[]::new)));
        if (kind == Kind.WITH_TIMERS) {
            var perCard = payments.by(card, Payment::card);
            Window closing = Windows.tumbling(ofMillis(FINALS_WINDOW));
            // The second differs from one revision to the next, so that the publication changes over too.
            define.publishFinals(
                    FINALS,
                    perCard.count("paid", closing).named("paid"),
                    perCard.where(payments.field(Payment::amount).moreThan(features.size()))
                            .count("some", closing));
        }
    }

    boolean takesLastEvents() {
        return features.stream()
                .anyMatch(feature -> feature instanceof Aggregate of
                        && of.window() instanceof GeneratedFeature.Newest newest
                        && newest.of() instanceof GeneratedFeature.Lifetime);
    }

    boolean uses(Events events) {
        return also.contains(events)
                || ((events == Events.LEGS || events == Events.REFUNDS) && uses(Events.MOVES))
                || (events == Events.REFUNDS && kind == Kind.WITH_TIMERS)
                || features.stream().anyMatch(feature -> feature instanceof Aggregate of && of.events() == events);
    }

    private <E> Source<E> timed(Source<E> source) {
        return source.grace(ofMillis(grace)).history(ofMillis(history));
    }

    private static List<Leg> legsOf(Payment payment) {
        Long amount = payment.amount();
        return List.of(
                new Leg(payment.card(), payment.merchant(), amount),
                new Leg(payment.card(), payment.merchant(), amount == null ? null : amount / 2));
    }

    private static <E> Keyed<E> keyed(
            KeyedBy key,
            Source<E> source,
            Entity<Long> card,
            Column<E, Long> cardOf,
            Entity<Long> merchant,
            Column<E, Long> merchantOf) {
        return key == KeyedBy.MERCHANT
                ? source.by(merchant, merchantOf)
                : key == KeyedBy.CARD
                        ? source.by(card, cardOf)
                        : source.by(card, cardOf).and(merchant, merchantOf);
    }

    private NumberFeature aggregate(Aggregate of, Keyed<?> all, NumberFeature amount, Feature merchant) {
        return aggregate("of" + features.indexOf(of), of, all, amount, merchant);
    }

    private static NumberFeature aggregate(
            String name, Aggregate of, Keyed<?> all, NumberFeature amount, Feature merchant) {
        Condition large = amount.moreThan(Aggregate.LARGE);
        Keyed<?> events = of.largeOnly() ? all.where(large) : all;
        Window window = windowOf(of.window());
        Supplier<Feature> last = () -> events.of(amount).last(name + "_last", window);
        return switch (of.function()) {
            case COUNT -> events.count(name, window);
            case SUM -> events.of(amount).sum(name, window);
            case MEAN -> events.of(amount).mean(name, window);
            case MIN -> events.of(amount).min(name, window);
            case MAX -> events.of(amount).max(name, window);
            case DISTINCT -> events.of(amount).distinct(name, window);
            case LAST -> events.of(amount).last(name, window);
            case SKEWNESS -> events.of(amount).skewness(name, window);
            case KURTOSIS -> events.of(amount).kurtosis(name, window);
            case ENTROPY -> events.of(amount).entropy(name, window);
            case MEAN_GAP -> events.gaps().mean(name, window);
            case SUM_AT_ONE -> events.of(amount).sumBy(name, merchant, window).numberOf(1);
            case AMONG_SMALLEST ->
                events.of(amount).smallest(name, 3, window).contains(last.get()).asNumber();
            case AMONG_LARGEST ->
                events.of(amount).largest(name, 2, window).contains(last.get()).asNumber();
            case AMONG_FIRST ->
                events.of(amount).first(name, 2, window).contains(last.get()).asNumber();
            case LAG -> events.of(amount).lag(name, 2);
            case LARGEST_JUMP -> events.of(amount).differences().largestJump(name, window);
            case SEQUENCES ->
                events.sequence(ofMillis(Aggregate.SEQUENCE), large.not(), large.not(), large)
                        .count(name, window);
            case SUM_SINCE -> events.of(amount).sum(name, window.since(merchant.is(0)));
        };
    }

    private static Window windowOf(GeneratedFeature.Window window) {
        if (window instanceof GeneratedFeature.Sliding sliding) {
            Window last = Windows.last(ofMillis(sliding.size())).delayedBy(ofMillis(sliding.delay()));
            return sliding.withoutScoredEvent() ? last.withoutScoredEvent() : last;
        } else if (window instanceof GeneratedFeature.Newest newest) {
            Window capped = windowOf(newest.of()).atMost(newest.events());
            return newest.withoutScoredEvent() ? capped.withoutScoredEvent() : capped;
        } else if (window instanceof GeneratedFeature.Coarse coarse) {
            return Windows.last(ofMillis(coarse.size())).withResolution(ofMillis(coarse.step()));
        } else if (window instanceof GeneratedFeature.Tumbling tumbling) {
            Window current = Windows.tumbling(ofMillis(tumbling.size()));
            return tumbling.completed() ? current.completed() : current;
        }
        return window instanceof GeneratedFeature.Session session
                ? Windows.session(ofMillis(session.gap()))
                : Windows.lifetime();
    }
}
