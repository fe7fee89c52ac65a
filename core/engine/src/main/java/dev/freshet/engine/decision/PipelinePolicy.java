package dev.freshet.engine.decision;

import dev.freshet.definition.ScorerSpec;
import dev.freshet.planner.ScorerPlan;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The thresholds and rules that the pipeline defines. */
public record PipelinePolicy(ScorerPlan scorer) implements Policy {
    @Override
    public int version() {
        return FIRST;
    }

    @Override
    public List<ScorerSpec.Threshold> thresholds() {
        return scorer.spec().thresholds();
    }

    /** The conditions are the last of the features. */
    @Override
    public Findings test(Candidate event, @Nullable Double score) {
        List<ScorerSpec.Rule> rules = scorer.spec().rules();
        if (rules.isEmpty()) {
            return Findings.NONE;
        }
        int first = event.features().length - rules.size();
        return new Findings(
                IntStream.range(0, rules.size())
                        .filter(index -> Boolean.TRUE.equals(event.features()[first + index]))
                        .mapToObj(rules::get)
                        .map(rule -> new Fired(rule.reason(), rule.decision(), rule.overrules()))
                        .toList(),
                List.of(),
                IntStream.range(0, rules.size())
                        .filter(index -> event.features()[first + index] == null)
                        .mapToObj(index -> rules.get(index).reason())
                        .toList());
    }
}
