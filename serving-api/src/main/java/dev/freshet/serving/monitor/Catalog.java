package dev.freshet.serving.monitor;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a pipeline defines, for the console. */
public record Catalog(
        List<String> sources,
        List<Column> entities,
        List<OfFeature> features,
        List<OfService> services,
        List<OfScorer> scorers) {
    /** A key, or a field of an event. */
    public record Column(String name, String type, boolean required) {
        static Column of(ColumnSpec column) {
            return new Column(column.label(), Signature.typeOf(column), column.required());
        }
    }

    /** A feature, with its sources, its services, and the scorers whose rules use it. */
    public record OfFeature(
            String name,
            String type,
            String definition,
            String description,
            List<String> sources,
            List<String> services,
            List<String> ruled) {}

    /** A service and its features. */
    public record OfService(String name, List<String> features) {}

    /**
     * A scorer.
     *
     * @param event the fields of a Score call; none for one that only ranks
     */
    public record OfScorer(
            String name, String service, List<Threshold> thresholds, List<Rule> rules, List<Column> event) {}

    /** The decision from a score on. The first is for every score below the second. */
    public record Threshold(@Nullable Double from, String decision) {}

    /** A rule, with its condition in words. */
    public record Rule(String reason, String condition, String decision, boolean overrules) {}

    static Catalog of(Plan plan) {
        return new Catalog(
                plan.topicSources().stream()
                        .filter(plan::defines)
                        .map(SourcePlan::name)
                        .toList(),
                plan.entities().stream().map(Column::of).toList(),
                plan.features().stream().map(feature -> describe(plan, feature)).toList(),
                plan.services().stream()
                        .map(service -> new OfService(service.name(), namesOf(service)))
                        .toList(),
                plan.scorers().stream().map(Catalog::describe).toList());
    }

    private static OfFeature describe(Plan plan, FeatureSpec feature) {
        Selection selection = plan.select(List.of(feature));
        return new OfFeature(
                feature.name(),
                Signature.typeOf(feature.expression()),
                Signature.of(feature.expression()),
                plan.descriptionOf(feature),
                Stream.concat(
                                selection.sourcesRead(),
                                selection.fields().stream().map(field -> plan.source(field.source())))
                        .flatMap(SourcePlan::topicSources)
                        .map(SourcePlan::name)
                        .distinct()
                        .toList(),
                plan.services().stream()
                        .filter(service -> namesOf(service).contains(feature.name()))
                        .map(ServiceSpec::name)
                        .toList(),
                plan.scorers().stream()
                        .filter(scorer -> scorer.spec().rules().stream()
                                .anyMatch(rule -> uses(rule.condition(), feature.expression())))
                        .map(ScorerPlan::name)
                        .toList());
    }

    private static boolean uses(Expression whole, Expression part) {
        return whole.equals(part) || whole.operands().stream().anyMatch(operand -> uses(operand, part));
    }

    private static OfScorer describe(ScorerPlan scorer) {
        ScorerSpec spec = scorer.spec();
        return new OfScorer(
                scorer.name(),
                spec.service(),
                spec.thresholds().stream()
                        .map(step -> new Threshold(Double.isFinite(step.from()) ? step.from() : null, step.decision()))
                        .toList(),
                spec.rules().stream()
                        .map(rule -> new Rule(
                                rule.reason(), Signature.of(rule.condition()), rule.decision(), rule.overrules()))
                        .toList(),
                scorer.hasEvents()
                        ? scorer.source().declared().spec().columns().stream()
                                .map(Column::of)
                                .toList()
                        : List.of());
    }

    private static List<String> namesOf(ServiceSpec service) {
        return service.features().stream().map(FeatureSpec::name).toList();
    }
}
