package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.within;

import dev.freshet.engine.simulator.GeneratedFeature.Aggregate;
import dev.freshet.engine.simulator.GeneratedFeature.Events;
import dev.freshet.engine.simulator.GeneratedFeature.KeyedBy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works each feature out by brute force from the list of all events, as the docs define it. It shares no code with the engine. */
final class Oracle {
    /** Each once, however often it was sent. */
    final List<SentEvent> events = new ArrayList<>();

    /** By card, the time of its last erasure. */
    final Map<Long, Long> erasedAt = new HashMap<>();

    Stream<SentEvent> of(String source) {
        return events.stream().filter(event -> event.source().equals(source));
    }

    /** The features of a payment. A read is like a payment with the greatest id that counts nowhere. */
    List<Number> featuresOf(GeneratedPipeline pipeline, SentEvent at) {
        Long tier = tierOf(pipeline, at.card(), at.time());
        return pipeline.features().stream()
                .<Number>map(feature -> {
                    if (feature instanceof Aggregate aggregate) {
                        return valueOf(pipeline, aggregate, at, tier);
                    } else if (feature instanceof GeneratedFeature.Linked linked) {
                        return at.merchant() == null
                                ? null
                                : (Number) cardsOf(linked, at).stream()
                                        .limit(linked.cap())
                                        .map(card -> valueOf(
                                                pipeline,
                                                linked.ofCard(),
                                                new SentEvent(at.source(), at.id(), at.time(), card, null, null, false),
                                                null))
                                        .filter(Objects::nonNull)
                                        .mapToLong(Number::longValue)
                                        .sum();
                    } else if (feature instanceof GeneratedFeature.Tier || tier == null) {
                        return tier;
                    }
                    return of("profiles")
                            .map(SentEvent::card)
                            .distinct()
                            .filter(card -> tier.equals(tierOf(pipeline, card, at.time())))
                            .count();
                })
                .toList();
    }

    /** The cards that have paid a payment's merchant, the last first. */
    List<Long> cardsOf(GeneratedFeature.Linked linked, SentEvent at) {
        return of("payments")
                .filter(event -> event.merchant() != null && event.merchant().equals(at.merchant()))
                .filter(event -> event.time() > at.time() - linked.size()
                        && (event.time() < at.time() || (event.time() == at.time() && event.id() <= at.id())))
                .sorted(Comparator.comparingLong(SentEvent::time)
                        .thenComparingLong(SentEvent::id)
                        .reversed())
                .map(SentEvent::card)
                .distinct()
                .toList();
    }

    /** The final result of each tumbling window that has payments, as card, start and count. */
    List<String> finals() {
        long size = GeneratedPipeline.FINALS_WINDOW;
        return of("payments")
                .collect(Collectors.groupingBy(
                        payment -> payment.card() + " " + Instant.ofEpochMilli(payment.time() / size * size),
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(window -> window.getKey() + " " + window.getValue())
                .toList();
    }

    private Long tierOf(GeneratedPipeline pipeline, long card, long time) {
        return profileOf(pipeline, card, time).map(SentEvent::amount).orElse(null);
    }

    /** A card's row in the table, unless it is deleted, expired or erased. */
    Optional<SentEvent> profileOf(GeneratedPipeline pipeline, long card, long time) {
        return of("profiles")
                .filter(row -> row.card() == card && row.time() <= time && row.time() > erasedAt.getOrDefault(card, 0L))
                .max(Comparator.comparingLong(SentEvent::time).thenComparingLong(SentEvent::id))
                .filter(row ->
                        !row.deleted() && (pipeline.timeToLive() == 0 || time < row.time() + pipeline.timeToLive()));
    }

    private Number valueOf(GeneratedPipeline pipeline, Aggregate feature, SentEvent at, Long tier) {
        KeyedBy key = feature.key();
        boolean byCard = key == KeyedBy.CARD || key == KeyedBy.CARD_AND_MERCHANT;
        boolean byMerchant = key == KeyedBy.MERCHANT || key == KeyedBy.CARD_AND_MERCHANT;
        if ((byMerchant && at.merchant() == null) || (key == KeyedBy.TIER && tier == null)) {
            return null;
        }
        long step = feature.window() instanceof GeneratedFeature.Coarse coarse ? coarse.step() : 1;
        long erasedThrough = (erasedAt.getOrDefault(at.card(), 0L) / step + 1) * step - 1;
        List<SentEvent> timeline = streamOf(feature.events())
                .filter(event -> !byCard || (event.card() == at.card() && event.time() > erasedThrough))
                .filter(event -> !byMerchant || at.merchant().equals(event.merchant()))
                .filter(event -> key != KeyedBy.TIER || tier.equals(tierOf(pipeline, event.card(), event.time())))
                .filter(event -> !feature.largeOnly()
                        || isLarge(event)
                        || (feature.function() == GeneratedFeature.Function.SUM_SINCE && restarts(event)))
                .filter(event -> event.time() < at.time()
                        || (event.time() == at.time()
                                && (event.source().equals("payments")
                                        ? event.id() <= at.id()
                                        // A score does not count the refunds of its time where they follow the
                                        // payments. A read does.
                                        : feature.events() != Events.MOVES || at.id() == Long.MAX_VALUE)))
                .sorted(Comparator.comparingLong(SentEvent::time).thenComparingLong(SentEvent::id))
                .toList();
        List<SentEvent> counted = within(feature.window(), timeline, at);
        List<Long> amounts =
                counted.stream().map(SentEvent::amount).filter(Objects::nonNull).toList();
        LongSummaryStatistics all = amounts.stream().mapToLong(Long::longValue).summaryStatistics();
        return switch (feature.function()) {
            case COUNT -> Long.valueOf(counted.size());
            case SUM -> Long.valueOf(all.getSum());
            case DISTINCT -> Long.valueOf(Set.copyOf(amounts).size());
            case MEAN -> amounts.isEmpty() ? null : (Number) all.getAverage();
            case MIN -> amounts.isEmpty() ? null : (Number) all.getMin();
            case MAX -> amounts.isEmpty() ? null : (Number) all.getMax();
            case LAST -> amounts.isEmpty() ? null : (Number) amounts.get(amounts.size() - 1);
            case SKEWNESS ->
                moment(amounts, 2) == 0 ? null : (Number) (moment(amounts, 3) / Math.pow(moment(amounts, 2), 1.5));
            case KURTOSIS ->
                moment(amounts, 2) == 0 ? null : (Number) (moment(amounts, 4) / Math.pow(moment(amounts, 2), 2) - 3);
            case ENTROPY ->
                amounts.isEmpty()
                        ? null
                        : (Number) amounts.stream()
                                .collect(Collectors.averagingDouble(amount ->
                                        Math.log((double) amounts.size() / Collections.frequency(amounts, amount))
                                                / Math.log(2)));
            case MEAN_GAP ->
                counted.size() < 2
                        ? null
                        : (Number) ((counted.get(counted.size() - 1).time()
                                        - counted.get(0).time())
                                / 1000.0
                                / (counted.size() - 1));
            case SUM_AT_ONE ->
                counted.stream()
                        .filter(event -> Objects.equals(event.merchant(), 1L))
                        .map(SentEvent::amount)
                        .filter(Objects::nonNull)
                        .reduce(Long::sum)
                        .orElse(null);
            case AMONG_SMALLEST -> holdsLast(amounts, amounts.stream().sorted().limit(3));
            case AMONG_LARGEST ->
                holdsLast(
                        amounts,
                        amounts.stream().sorted(Comparator.reverseOrder()).limit(2));
            case AMONG_FIRST -> holdsLast(amounts, amounts.stream().limit(2));
            case LAG -> counted.size() < 3 ? null : (Number) counted.get(0).amount();
            case LARGEST_JUMP ->
                IntStream.range(1, amounts.size())
                        .mapToObj(i -> Math.abs(amounts.get(i) - amounts.get(i - 1)))
                        .max(Long::compare)
                        .orElse(null);
            case SEQUENCES ->
                Long.valueOf(IntStream.range(0, counted.size())
                        .filter(i -> isLarge(counted.get(i))
                                && counted.subList(0, i).stream()
                                                .filter(event -> event.amount() != null
                                                        && !isLarge(event)
                                                        && counted.get(i).time() - event.time() <= Aggregate.SEQUENCE)
                                                .count()
                                        >= 2)
                        .count());
            case SUM_SINCE ->
                counted.stream()
                        .skip(counted.stream().map(Oracle::restarts).toList().lastIndexOf(true) + 1L)
                        .map(SentEvent::amount)
                        .filter(Objects::nonNull)
                        .reduce(0L, Long::sum);
        };
    }

    private static boolean isLarge(SentEvent event) {
        return event.amount() != null && event.amount() > Aggregate.LARGE;
    }

    private static boolean restarts(SentEvent event) {
        return Objects.equals(event.merchant(), 0L);
    }

    private static Number holdsLast(List<Long> amounts, Stream<Long> some) {
        return amounts.isEmpty()
                ? null
                : Integer.valueOf(some.anyMatch(amounts.get(amounts.size() - 1)::equals) ? 1 : 0);
    }

    private static double moment(List<Long> amounts, int order) {
        double mean = amounts.stream().collect(Collectors.averagingLong(amount -> amount));
        return amounts.stream().collect(Collectors.averagingDouble(amount -> Math.pow(amount - mean, order)));
    }

    private Stream<SentEvent> streamOf(Events kind) {
        return switch (kind) {
            case PAYMENTS -> of("payments");
            case REFUNDS -> of("refunds");
            case MOVES -> Stream.concat(streamOf(Events.LEGS), of("refunds"));
            case LEGS ->
                of("payments")
                        .flatMap(payment -> Stream.of(
                                payment, payment.withAmount(payment.amount() == null ? null : payment.amount() / 2)));
            // A pair is dated at the end of its payment's bound.
            case PAIRS ->
                of("payments")
                        .flatMap(payment -> of("refunds")
                                .filter(refund -> refund.card() == payment.card()
                                        && refund.time() >= payment.time() - GeneratedPipeline.JOIN_BEFORE
                                        && refund.time() <= payment.time() + GeneratedPipeline.JOIN_AFTER)
                                .map(refund -> new SentEvent(
                                        "pairs",
                                        0,
                                        payment.time() + GeneratedPipeline.JOIN_AFTER,
                                        payment.card(),
                                        null,
                                        null,
                                        false)));
        };
    }

    private static List<SentEvent> within(GeneratedFeature.Window window, List<SentEvent> timeline, SentEvent at) {
        if (window instanceof GeneratedFeature.Newest newest) {
            List<SentEvent> all = within(newest.of(), timeline, at);
            return all.stream()
                    .skip(Math.max(0, all.size() - newest.events()))
                    .filter(event -> !(newest.withoutScoredEvent() && event.id() == at.id()))
                    .toList();
        }
        return timeline.stream().filter(windowOf(window, timeline, at)).toList();
    }

    /** Which of a timeline's events, none of them after the payment, a window has. */
    private static Predicate<SentEvent> windowOf(
            GeneratedFeature.Window window, List<SentEvent> timeline, SentEvent at) {
        long time = at.time();
        if (window instanceof GeneratedFeature.Sliding sliding) {
            return between(time - sliding.delay() - sliding.size() + 1, time - sliding.delay() + 1)
                    .and(event -> !(sliding.withoutScoredEvent() && event.id() == at.id()));
        } else if (window instanceof GeneratedFeature.Coarse coarse) {
            long end = time / coarse.step() * coarse.step();
            return between(end - coarse.size(), end);
        } else if (window instanceof GeneratedFeature.Tumbling tumbling) {
            long start = (time / tumbling.size() - (tumbling.completed() ? 1 : 0)) * tumbling.size();
            return between(start, start + tumbling.size());
        } else if (window instanceof GeneratedFeature.Session session) {
            long start = time + 1;
            for (int index = timeline.size() - 1;
                    index >= 0 && Math.min(start, time) - timeline.get(index).time() < session.gap();
                    index--) {
                start = timeline.get(index).time();
            }
            return between(start, time + 1);
        }
        return event -> true;
    }

    private static Predicate<SentEvent> between(long first, long end) {
        return event -> first <= event.time() && event.time() < end;
    }
}
