package dev.freshet.planner;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Measure;
import java.util.List;
import java.util.stream.Stream;

/** What a pipeline does with a source, which decides whether its files can do without times. */
public enum SourceKind {
    /** It is aggregated, joined or scored, so each row needs its own time. */
    EVENTS,
    /** Only its latest rows are looked up. */
    TABLE,
    /** The same, but they have a time to live. */
    EXPIRING_TABLE;

    public static SourceKind of(Plan plan, SourcePlan source) {
        List<SourcePlan> family = familyOf(source).toList();
        List<TimelinePlan> timelines =
                family.stream().flatMap(member -> member.timelines.stream()).toList();
        List<Action> actions = plan.triggers().stream()
                .filter(trigger -> trigger.triggeringSources().stream().anyMatch(family::contains))
                .map(Trigger::action)
                .toList();
        if (timelines.isEmpty()
                || !timelines.stream().allMatch(timeline -> timeline.layout().keepsLatest())
                || actions.stream()
                        .anyMatch(action -> action instanceof Action.Score
                                || action instanceof Action.Join
                                || action instanceof Action.PublishEvent)) {
            return EVENTS;
        }
        Stream<FeatureSpec> features = Stream.concat(
                plan.features().stream(),
                plan.triggers().stream().flatMap(trigger -> trigger.selection().features().stream()));
        boolean expires = Expression.stored(
                                features.flatMap(feature -> feature.expression().deepLeaves()))
                        .anyMatch(value -> value.measure() instanceof Measure.Latest latest
                                && latest.timeToLive() > 0
                                && family.contains(plan.source(value.scope().source())))
                || actions.stream()
                        .anyMatch(action -> action instanceof Action.Changes changes && changes.timeToLive() > 0);
        return expires ? EXPIRING_TABLE : TABLE;
    }

    /** A source with its levels, its backfills, and those that are mapped from it. */
    private static Stream<SourcePlan> familyOf(SourcePlan source) {
        return Stream.concat(
                source.levels.stream(),
                Stream.concat(source.children.stream(), source.backfills.stream())
                        .flatMap(SourceKind::familyOf));
    }
}
