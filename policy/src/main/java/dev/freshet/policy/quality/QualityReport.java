package dev.freshet.policy.quality;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.error.RequestException;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.policy.rules.PolicyDocument;
import java.time.Duration;
import java.time.LocalDate;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds tallies up for the whole, and for each day, model, shadow, policy and rule. */
public final class QualityReport {
    /** Some events, by day. */
    private final class Series {
        final NavigableMap<Long, Tally> days = new TreeMap<>();

        void add(long day, Tally tally) {
            days.computeIfAbsent(day, any -> new Tally())
                    .add(
                            tally,
                            truth -> truth == Truth.UNKNOWN && matureBefore != null && day < matureBefore
                                    ? Truth.NEGATIVE
                                    : truth);
        }

        Tally total() {
            Tally total = new Tally();
            days.headMap(Objects.requireNonNullElse(matureBefore, Long.MAX_VALUE))
                    .values()
                    .forEach(day -> total.add(day, truth -> truth));
            return total;
        }
    }

    private final Figures figures;
    private final List<PolicyDocument> policies;
    private final @Nullable Long matureBefore;
    private final Series all = new Series();
    private final Map<Group.Kind, Map<String, Series>> named = new EnumMap<>(Group.Kind.class);
    private final Map<Integer, Series> byPolicy = new TreeMap<>();
    private final Map<List<Object>, Set<Integer>> firedUnder = new HashMap<>();
    private long assumed;

    /**
     * One without tallies.
     *
     * @param policies every version, in order
     * @param matureBefore if given, the events before this day that have no label count as negatives, and later days are in no total
     */
    public QualityReport(Figures figures, List<PolicyDocument> policies, @Nullable Long matureBefore) {
        this.figures = figures;
        this.policies = policies;
        this.matureBefore = matureBefore;
    }

    /** The first day that is left out, where labels take some days to come. */
    public static long matureBefore(long days, long now) {
        if (days < 0 || days > 10_000) {
            throw RequestException.badInput("an event is genuine after 0 to 10000 days");
        }
        return Duration.ofMillis(now).toDays() - days;
    }

    void add(Group group, Tally tally) {
        seriesOf(group.kind())
                .computeIfAbsent(group.name(), any -> new Series())
                .add(group.day(), tally);
        if (group.kind() == Group.Kind.MODEL) {
            all.add(group.day(), tally);
            byPolicy.computeIfAbsent(group.policy(), any -> new Series()).add(group.day(), tally);
            assumed += matureBefore != null && group.day() < matureBefore ? tally.count(any -> true, Truth.UNKNOWN) : 0;
        }
        firedUnder
                .computeIfAbsent(List.of(group.kind(), group.name()), any -> new HashSet<>())
                .add(group.policy());
    }

    private Map<String, Series> seriesOf(Group.Kind kind) {
        return named.computeIfAbsent(kind, any -> new TreeMap<>());
    }

    /** The whole always has its days, and with {@code byDay} so does each part. */
    public ObjectNode toJson(boolean byDay) {
        ObjectNode out = of(all, true);
        if (matureBefore != null) {
            out.put("mature_before", LocalDate.ofEpochDay(matureBefore).toString())
                    .put("assumed_genuine", assumed);
        }
        ObjectNode models = out.putObject("models");
        seriesOf(Group.Kind.MODEL).forEach((name, series) -> models.set(name, of(series, byDay)));
        ObjectNode shadows = out.putObject("shadows");
        seriesOf(Group.Kind.SHADOW).forEach((name, series) -> shadows.set(name, of(series, byDay)));
        ObjectNode versions = out.putObject("policies");
        byPolicy.forEach((version, series) -> versions.set(version.toString(), of(series, byDay)));
        writeRules(Group.Kind.RULE, out.putObject("rules"), byDay);
        writeRules(Group.Kind.SHADOW_RULE, out.putObject("shadow_rules"), byDay);
        return out;
    }

    private ObjectNode of(Series series, boolean byDay) {
        ObjectNode out = figures.of(series.total());
        if (byDay) {
            ArrayNode days = out.putArray("days");
            series.days.forEach((day, tally) -> days.add(dated(day, figures.of(tally))));
        }
        return out;
    }

    /** A rule is measured on the events of the policies that had it. */
    private void writeRules(Group.Kind kind, ObjectNode out, boolean byDay) {
        Map<String, Set<Integer>> versions = new TreeMap<>();
        Map<String, String> decisions = new HashMap<>();
        seriesOf(kind)
                .keySet()
                .forEach(name -> versions.put(name, requireNonNull(firedUnder.get(List.of(kind, name)))));
        byPolicy.keySet().stream()
                .filter(version -> version <= policies.size())
                .forEach(version -> policies.get(version - 1).rules().stream()
                        .filter(rule -> rule.shadow() == (kind == Group.Kind.SHADOW_RULE))
                        .forEach(rule -> {
                            versions.computeIfAbsent(rule.name(), any -> new HashSet<>())
                                    .add(version);
                            decisions.put(rule.name(), rule.decision());
                        }));
        Map<Integer, Series> unranked = new HashMap<>();
        byPolicy.forEach((version, series) -> series.days.forEach((day, tally) ->
                unranked.computeIfAbsent(version, any -> new Series()).add(day, tally.withoutScores())));
        versions.forEach((name, under) -> {
            Series tried = new Series();
            under.stream()
                    .flatMap(version -> Stream.ofNullable(unranked.get(version)))
                    .forEach(series -> series.days.forEach(tried::add));
            Series fired = seriesOf(kind).getOrDefault(name, new Series());
            boolean declining = figures.declines().test(decisions.getOrDefault(name, Tally.NO_DECISION));
            ObjectNode rule = figures.of(fired.total(), tried.total(), declining);
            if (byDay) {
                ArrayNode days = rule.putArray("days");
                tried.days.forEach((day, tally) ->
                        days.add(dated(day, figures.of(fired.days.getOrDefault(day, new Tally()), tally, declining))));
            }
            out.set(name, rule);
        });
    }

    private ObjectNode dated(long day, ObjectNode figured) {
        ObjectNode out = JsonNodeFactory.instance
                .objectNode()
                .put("day", LocalDate.ofEpochDay(day).toString());
        if (matureBefore != null) {
            out.put("mature", day < matureBefore);
        }
        return out.setAll(figured);
    }
}
