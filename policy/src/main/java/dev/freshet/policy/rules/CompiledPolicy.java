package dev.freshet.policy.rules;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Names;
import dev.freshet.definition.ScorerSpec.Threshold;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Policies;
import dev.freshet.engine.decision.Policy;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.lists.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A policy's document, made ready for one scorer. */
public final class CompiledPolicy implements Policy {
    private record Rule(Fired fired, boolean shadow, Condition condition) {}

    private final int version;
    private final PolicyDocument document;
    private final ScorerPlan scorer;
    private final Lists lists;
    private final List<Threshold> thresholds;
    private final Map<String, List<Threshold>> byModel = new ConcurrentHashMap<>();
    private final List<Rule> rules = new ArrayList<>();
    private final Set<String> listsNamed = new TreeSet<>();
    private final List<RequestException> faults = new ArrayList<>();

    /** A rule that does not fit the scorer is among its faults, and is undecided for every event. */
    public CompiledPolicy(int version, PolicyDocument document, ScorerPlan scorer, Lists lists) {
        this.version = version;
        this.document = document;
        this.scorer = scorer;
        this.lists = lists;
        thresholds = document.fromBelow(document.thresholds());
        Conditions conditions = new Conditions(new Variables(scorer));
        for (PolicyDocument.Rule rule : document.rules()) {
            Condition condition = facts -> null;
            try {
                Conditions.Checked checked = conditions.check(rule.when());
                condition = checked.condition();
                listsNamed.addAll(checked.lists());
            } catch (RequestException fault) {
                faults.add(fault.at("rule " + Messages.quote(rule.name())));
            }
            rules.add(new Rule(new Fired(rule.name(), rule.decision(), rule.overrule()), rule.shadow(), condition));
        }
        List<String> keys = scorer.keysOfCalls().names();
        if (document.rollout() != null && !keys.contains(document.rollout().key())) {
            faults.add(RequestException.badInput(
                            Messages.unknown("key", document.rollout().key(), keys))
                    .at("rollout"));
        }
    }

    /** Throws its first fault. */
    public CompiledPolicy requireFit() {
        if (!faults.isEmpty()) {
            throw faults.get(0);
        }
        return this;
    }

    /** Refuses a new policy that cannot be meant, and returns warnings about one that may not be. */
    public List<String> vet() {
        var unused = requireFit();
        if (document.otherwise() == null && !scorer.spec().thresholds().isEmpty()) {
            throw RequestException.badInput(
                    "'otherwise' is required: a policy is whole, with its thresholds, and replaces the one before");
        }
        List<String> warnings = new ArrayList<>();
        Predicate<Threshold> beyond =
                threshold -> Double.isFinite(threshold.from()) && (threshold.from() < 0 || threshold.from() > 1);
        if (thresholds.stream().anyMatch(beyond)
                && scorer.spec().thresholds().stream().noneMatch(beyond)) {
            warnings.add("a threshold is outside 0 to 1, which no probability reaches");
        }
        List<String> known = PolicyDocument.of(scorer).decisions();
        for (String decision : document.decisions().stream()
                .filter(one -> !known.contains(one))
                .toList()) {
            if (known.stream().anyMatch(one -> Names.fold(one).equals(Names.fold(decision)))) {
                throw RequestException.badInput(
                        Messages.unknown("decision", decision, known) + " Callers know it by that spelling");
            }
            warnings.add("the pipeline has no decision " + Messages.quote(decision) + ", so callers may not expect it");
        }
        for (String list : listsNamed) {
            if (Messages.isMisspelled(list, lists.names())) {
                throw RequestException.badInput(
                        Messages.unknown("list", list, lists.names()) + " If it is new, give it an entry first");
            } else if (!lists.names().contains(list)) {
                warnings.add("there is no list '" + list + "', so nothing is on it");
            }
        }
        return warnings;
    }

    /** As if it had always been the scorer's policy. */
    public Policies alone() {
        return new Policies() {
            @Override
            public Policy of(ScorerPlan any, PolicyTime time) {
                return CompiledPolicy.this;
            }
        };
    }

    public PolicyDocument document() {
        return document;
    }

    @Override
    public int version() {
        return version;
    }

    @Override
    public List<Threshold> thresholds() {
        return thresholds;
    }

    /** A whole name goes before a file's. */
    @Override
    public List<Threshold> thresholdsOf(String model) {
        return document.models().isEmpty()
                ? thresholds
                : byModel.computeIfAbsent(
                        model,
                        any -> document.models().entrySet().stream()
                                .filter(own -> PolicyDocument.names(own.getKey(), model))
                                .max(Comparator.comparingInt(own -> own.getKey().length()))
                                .map(own -> document.fromBelow(own.getValue().thresholds()))
                                .orElse(thresholds));
    }

    @Override
    public Findings test(Candidate event, @Nullable Double score) {
        Facts facts = new Facts(event, score, lists, scorer.fields().size());
        Findings findings = new Findings(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Rule rule : rules) {
            Boolean holds = rule.condition().test(facts);
            if (holds == null) {
                findings.undecided().add(rule.fired().name());
            } else if (holds && rule.shadow()) {
                findings.inShadow().add(rule.fired().name());
            } else if (holds) {
                findings.fired().add(rule.fired());
            }
        }
        return findings;
    }

    @Override
    public boolean rollsOut(String model, Candidate event) {
        PolicyDocument.Rollout rollout = document.rollout();
        Object key = rollout == null || !rollout.model().equals(model)
                ? null
                : event.keys().get(rollout.key());
        return key != null && requireNonNull(rollout).takes(key);
    }
}
