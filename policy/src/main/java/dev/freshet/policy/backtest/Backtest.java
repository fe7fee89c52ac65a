package dev.freshet.policy.backtest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Times;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Decider;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.decision.Policies;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.policy.quality.Figures;
import dev.freshet.policy.quality.QualityReport;
import dev.freshet.policy.quality.Tally;
import dev.freshet.policy.rules.CompiledPolicy;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.policy.rules.Variables;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides past events again, with the {@link Decider} that the stream and calls use, and compares. It is for one thread. */
public final class Backtest {
    private static final String AMOUNT = "amount";
    private static final int EXAMPLES = 5;

    /** The events whose decision goes from one to another. */
    private static final class Changed {
        final Tally tally = new Tally();
        final Deque<ObjectNode> examples = new ArrayDeque<>();
    }

    /** One rule's events. */
    private static final class OfRule {
        final Tally fired = new Tally();
        long changed;
        long undecided;
    }

    private final ScorerPlan scorer;
    private final CompiledPolicy policy;
    private final Models.@Nullable Named model;
    private final Variables.@Nullable Variable amount;
    private final Policies tried;
    private final Tally before = new Tally();
    private final Tally after = new Tally();
    private final Map<List<String>, Changed> changes = new TreeMap<>(Comparator.comparing(List::toString));
    private final Map<String, OfRule> rules = new LinkedHashMap<>();
    private final NavigableMap<Double, Tally> byScore = new TreeMap<>();
    private @Nullable Long matureBefore;
    private long partial;
    private long unscored;
    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    /**
     * One without events.
     *
     * @param model null to take the scores that the events have
     * @param amount the feature or field that is money, if any
     */
    public Backtest(ScorerPlan scorer, CompiledPolicy policy, Models.@Nullable Named model, @Nullable String amount) {
        this.scorer = scorer;
        this.policy = policy;
        this.model = model;
        Variables variables = new Variables(scorer);
        this.amount = amount == null
                ? null
                : variables
                        .find(amount)
                        .filter(variable -> variable.type().isNumber())
                        .orElseThrow(() -> RequestException.badInput(
                                        variables.find(amount).isPresent()
                                                ? "it is not a number"
                                                : variables.complaintAbout(amount))
                                .at("the amount"));
        tried = policy.alone();
        policy.document().rules().forEach(rule -> rules.put(rule.name(), new OfRule()));
    }

    /** The labels that events carry in a feature or a field. */
    public static Function<Candidate, Truth> labelsIn(ScorerPlan scorer, String name) {
        Variables variables = new Variables(scorer);
        Variables.Variable label = variables
                .find(name)
                .orElseThrow(() -> RequestException.badInput(variables.complaintAbout(name))
                        .at("the label"));
        return event -> {
            Object value = label.of(event);
            try {
                return value == null || value.toString().isBlank() ? Truth.UNKNOWN : Truth.parse(value.toString());
            } catch (RequestException refused) {
                throw refused.at("the event " + Messages.quote(String.valueOf(event.id())));
            }
        };
    }

    /**
     * Takes an event that has no label after some days for a negative, and leaves out the days since, whose labels are still
     * to come. Call it before any is added.
     */
    public void takeUnlabelledForGenuine(long afterDays, long now) {
        matureBefore =
                QualityReport.matureBefore(afterDays, now) * Duration.ofDays(1).toMillis();
    }

    /** Takes some events, and returns what is now decided for each. */
    public List<Outcome> add(List<PastEvent> events, Function<Candidate, Truth> labels) {
        List<Outcome> outcomes = model != null
                ? new Decider(scorer, model, tried)
                        .decide(events.stream().map(PastEvent::event).toList())
                : events.stream().map(this::byItsScore).toList();
        for (int i = 0; i < events.size(); i++) {
            Candidate event = events.get(i).event();
            Truth truth = labels.apply(event);
            if (matureBefore == null || event.time() < matureBefore) {
                count(
                        events.get(i),
                        outcomes.get(i),
                        matureBefore != null && truth == Truth.UNKNOWN ? Truth.NEGATIVE : truth);
            }
        }
        return outcomes;
    }

    private Outcome byItsScore(PastEvent past) {
        Candidate event = past.event();
        Outcome.Shadow live = past.rollout() && past.shadow() != null ? past.shadow() : past.answer();
        Outcome.Shadow trial = past.rollout() ? past.answer() : past.shadow();
        Outcome.Shadow answer =
                trial != null && trial.score() != null && policy.rollsOut(trial.model(), event) ? trial : live;
        Decider decider = new Decider(scorer, new Models.Named(answer.model(), null), tried);
        if (answer.score() != null) {
            // Only a float meets a threshold that it is the nearest to, and a score that a float can hold was one.
            return decider.withScore(event, answer.score(), threshold -> (float) threshold);
        }
        return answer.error() != null
                ? decider.withoutScore(event, answer.error())
                : decider.decide(List.of(event)).get(0);
    }

    private void count(PastEvent past, Outcome outcome, Truth truth) {
        Candidate event = past.event();
        Map<String, Double> amounts = amount != null && amount.of(event) instanceof Number number
                ? Map.of(AMOUNT, number.doubleValue())
                : Map.of();
        Outcome.Shadow now = Outcome.Shadow.of("", outcome);
        first = Math.min(first, event.time());
        last = Math.max(last, event.time());
        partial += past.whole() ? 0 : 1;
        before.add(past.answer().decision(), past.answer().score(), truth, amounts, 1);
        after.add(now.decision(), now.score(), truth, amounts, 1);
        if (now.score() != null) {
            byScore.computeIfAbsent(stepBelow(now.score()), any -> new Tally()).add(null, null, truth, amounts, 1);
        }
        boolean changed = !Objects.equals(past.answer().decision(), now.decision());
        List<String> fired = List.of();
        if (outcome instanceof Outcome.Score score) {
            fired = score.ruling().rules();
            Stream.concat(fired.stream(), score.ruling().shadowRules().stream())
                    .forEach(name -> ruleOf(name).fired.add(null, null, truth, amounts, 1));
            fired.forEach(name -> ruleOf(name).changed += changed ? 1 : 0);
            score.ruling().undecidedRules().forEach(name -> ruleOf(name).undecided++);
        } else {
            unscored++;
        }
        if (changed) {
            Changed alike = changes.computeIfAbsent(
                    List.of(
                            Objects.requireNonNullElse(past.answer().decision(), ""),
                            Objects.requireNonNullElse(now.decision(), "")),
                    any -> new Changed());
            alike.tally.add(null, null, truth, amounts, 1);
            if (alike.examples.size() < EXAMPLES) {
                ObjectNode example = JsonNodeFactory.instance
                        .objectNode()
                        .put("id", String.valueOf(event.id()))
                        .put("event_time", Times.format(event.time()))
                        .put("score", now.score())
                        .put("label", truth.number())
                        .put(AMOUNT, amounts.get(AMOUNT));
                fired.forEach(example.putArray("rules")::add);
                alike.examples.add(example);
            }
        }
    }

    private OfRule ruleOf(String name) {
        return requireNonNull(rules.get(name));
    }

    /** The threshold at or just below a score: a whole hundredth, or outside 0 to 1 a number of two digits. */
    private static double stepBelow(double score) {
        if (score < 0 || score > 1) {
            return BigDecimal.valueOf(score)
                    .round(new MathContext(2, RoundingMode.FLOOR))
                    .doubleValue();
        }
        double nearest = Math.rint(score * 100);
        return (nearest / 100 <= score || (float) (nearest / 100) == score ? nearest : nearest - 1) / 100;
    }

    public ObjectNode report() {
        Figures figures =
                Figures.under(List.of(PolicyDocument.of(scorer), policy.document()), amount == null ? null : AMOUNT);
        ObjectNode out = figures.of(after);
        ObjectNode none = figures.counts(new Tally());
        policy.document()
                .decisions()
                .forEach(decision -> out.withObjectProperty("decisions").putIfAbsent(decision, none));
        out.put("first_event", first > last ? null : Times.format(first))
                .put("last_event", first > last ? null : Times.format(last));
        out.put("unscored", unscored).put("lacking_inputs", partial);
        out.set("before", figures.of(before));
        ArrayNode changed = out.putArray("changes");
        changes.forEach((decisions, alike) -> changed.addObject()
                .put("from", decisions.get(0))
                .put("to", decisions.get(1))
                .<ObjectNode>setAll(figures.counts(alike.tally))
                .putArray("examples")
                .addAll(alike.examples));
        out.put(
                "changed",
                changed.valueStream()
                        .mapToLong(change -> change.get("events").asLong())
                        .sum());
        ObjectNode byRule = out.putObject("rules");
        for (PolicyDocument.Rule rule : policy.document().rules()) {
            OfRule counted = ruleOf(rule.name());
            byRule.set(
                    rule.name(),
                    figures.of(counted.fired, after, figures.declines().test(rule.decision()))
                            .put("changed", counted.changed)
                            .put("undecided", counted.undecided));
        }
        ArrayNode thresholds = out.putArray("thresholds");
        Tally above = new Tally();
        byScore.descendingMap().forEach((from, tally) -> {
            above.add(tally);
            ObjectNode step = figures.of(above, after, true).remove(List.of("auc", "average_precision", "events"));
            thresholds.insertObject(0).put("from", from).setAll(step);
        });
        return out;
    }
}
