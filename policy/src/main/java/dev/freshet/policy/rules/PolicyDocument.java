package dev.freshet.policy.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.common.hash.Hashing;
import dev.freshet.definition.ScorerSpec.Threshold;
import dev.freshet.planner.ScorerPlan;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A scorer's thresholds and rules, as users write them and as they are stored.
 *
 * @param otherwise the decision below every threshold; null only if there are none
 * @param models by a model's whole name or its file's, the thresholds that are its own
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record PolicyDocument(
        @Nullable String otherwise,
        List<Threshold> thresholds,
        List<Rule> rules,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, OfModel> models,
        @Nullable Rollout rollout) {
    /**
     * A decision that a condition brings about.
     *
     * @param when in CEL
     * @param overrule whether it stands whatever the score, and is not only the least that may be decided
     * @param shadow whether it is only logged
     */
    public record Rule(
            String name,
            String when,
            String decision,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean overrule,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean shadow) {}

    /** What is a model's own. */
    public record OfModel(List<Threshold> thresholds) {}

    /**
     * The shadow model decides for a share of the keys.
     *
     * @param model its whole name
     * @param key one of a score's keys
     */
    public record Rollout(String model, double share, String key) {
        /** A key that is in a share is in every larger one. Another model draws other keys. */
        boolean takes(Object value) {
            return Hashing.murmur3_128().hashString(model + " " + value, UTF_8).asLong() >>> 11 < share * (1L << 53);
        }
    }

    /** What a scorer's pipeline defines. */
    public static PolicyDocument of(ScorerPlan scorer) {
        List<Threshold> all = scorer.spec().thresholds();
        return new PolicyDocument(
                all.isEmpty() ? null : all.get(0).decision(),
                all.stream().skip(1).toList(),
                scorer.spec().rules().stream()
                        .map(rule -> new Rule(
                                rule.reason(),
                                Conditions.PIPELINE_RULE + "(\""
                                        + new String(
                                                JsonStringEncoder.getInstance().quoteAsString(rule.reason())) + "\")",
                                rule.decision(),
                                rule.overrules(),
                                false))
                        .toList(),
                Map.of(),
                null);
    }

    /** Some thresholds, after that of the decision below them all. */
    List<Threshold> fromBelow(List<Threshold> some) {
        return Stream.concat(
                        Stream.ofNullable(otherwise).map(decision -> new Threshold(Double.NEGATIVE_INFINITY, decision)),
                        some.stream())
                .toList();
    }

    /** Every decision that it can take, from the mildest of the thresholds' up, and then the overrules' own. */
    public List<String> decisions() {
        return Stream.concat(
                        fromBelow(thresholds).stream().map(Threshold::decision),
                        rules.stream().map(Rule::decision))
                .distinct()
                .toList();
    }

    /** Whether a name in {@link #models} stands for a model. */
    public static boolean names(String name, String model) {
        return model.equals(name) || model.startsWith(name + "@");
    }
}
