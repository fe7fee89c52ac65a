package dev.freshet.policy.rules;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Names;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.error.Messages;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names that a scorer's conditions may use. A feature goes before a field of its name, and the score before both. */
public final class Variables {
    static final String SCORE = "score";

    /** Where a value is. */
    public enum Origin {
        SCORE,
        FEATURE,
        FIELD
    }

    /** A value, by its place among the features that the scorer reads, or among the event's cells. */
    public record Variable(Origin origin, int place, ValueType type) {
        public @Nullable Object of(Candidate event) {
            return origin == Origin.FEATURE
                    ? event.features()[place]
                    : Values.decodeUpTo(event.cells(), place + 1)[place];
        }
    }

    private final ScorerPlan scorer;
    private final Map<String, Variable> byName = new LinkedHashMap<>();
    private final Map<String, Variable> pipelineRules = new LinkedHashMap<>();

    public Variables(ScorerPlan scorer) {
        this.scorer = scorer;
        byName.put(SCORE, new Variable(Origin.SCORE, 0, ValueType.DOUBLE));
        List<FeatureSpec> features = scorer.selection().features();
        int firstRule = features.size() - scorer.spec().rules().size();
        for (int place = 0; place < features.size(); place++) {
            Variable feature = new Variable(
                    Origin.FEATURE, place, features.get(place).expression().type());
            if (place < firstRule) {
                add("feature.", features.get(place).name(), feature);
            } else {
                pipelineRules.put(scorer.spec().rules().get(place - firstRule).reason(), feature);
            }
        }
        for (int place = 0; place < scorer.fields().size(); place++) {
            ColumnSpec field = scorer.fields().get(place);
            add("event.", field.name(), new Variable(Origin.FIELD, place, field.type()));
        }
    }

    private void add(String prefix, String name, Variable variable) {
        if (variable.type().isScalar()) {
            byName.putIfAbsent(name, variable);
            byName.put(prefix + name, variable);
        }
    }

    Map<String, Variable> byName() {
        return byName;
    }

    /** By the name of a rule that the pipeline defines, its condition. */
    Map<String, Variable> pipelineRules() {
        return pipelineRules;
    }

    /** The type of each, by its shortest name. */
    public Map<String, String> types() {
        Map<String, String> types = new LinkedHashMap<>();
        Set<Variable> seen = new HashSet<>();
        byName.forEach((name, variable) -> {
            if (seen.add(variable)) {
                types.put(name, variable.type().label());
            }
        });
        return types;
    }

    /** A feature or a field, whatever the case and the separators of its name. */
    public Optional<Variable> find(String name) {
        return Stream.concat(
                        Stream.of(name),
                        byName.keySet().stream()
                                .filter(known -> Names.fold(known).equals(Names.fold(name))))
                .flatMap(known -> Stream.ofNullable(byName.get(known)))
                .filter(variable -> variable.origin() != Origin.SCORE)
                .findFirst();
    }

    /** Why a name cannot be used. */
    public String complaintAbout(String name) {
        if (scorer.selection().names().contains(name)
                || scorer.fields().stream().anyMatch(field -> field.name().equals(name))) {
            return "'" + name + "' has several values, and a condition takes single ones";
        } else if (scorer.pipeline().features().stream()
                .anyMatch(feature -> feature.name().equals(name))) {
            return "scorer '" + scorer.name() + "' does not read the feature '" + name
                    + "'; add it with alsoReads(...) in the pipeline";
        }
        return Messages.unknown("name", name, name.contains(".") ? byName.keySet() : types().keySet());
    }
}
