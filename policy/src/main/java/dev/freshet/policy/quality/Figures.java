package dev.freshet.policy.quality;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.policy.rules.PolicyDocument;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns a tally into what people ask of it. Events without a label are in no ratio.
 *
 * @param flags whether a decision stops an event, at least for a look
 * @param declines whether it stops it for good
 * @param amount the name of the money, if any
 */
public record Figures(
        Predicate<String> flags,
        Predicate<String> declines,
        @Nullable String amount) {
    private static final String FIRED = "fired";

    /**
     * Under some policies, the oldest first. Every decision but their {@code otherwise} flags. That of the first one's last
     * threshold declines, as does any that a later one puts above it.
     */
    public static Figures under(List<PolicyDocument> policies, @Nullable String amount) {
        Set<String> mild = new HashSet<>(Set.of(Tally.NO_DECISION));
        Set<String> grave = new HashSet<>();
        for (PolicyDocument policy : policies) {
            Optional.ofNullable(policy.otherwise()).ifPresent(mild::add);
            List<String> steps = policy.thresholds().stream()
                    .map(ScorerSpec.Threshold::decision)
                    .toList();
            grave.addAll(steps.stream()
                    .dropWhile(decision -> !grave.contains(decision))
                    .toList());
            if (grave.isEmpty() && !steps.isEmpty()) {
                grave.add(steps.get(steps.size() - 1));
            }
        }
        Predicate<String> flags = decision -> !mild.contains(decision);
        return new Figures(flags, grave.isEmpty() ? flags : grave::contains, amount);
    }

    public ObjectNode of(Tally tally) {
        ObjectNode out = counts(tally, any -> true, "events");
        long events = out.get("events").asLong();
        out.put("labelled_share", ratio(out.get("labelled").asLong(), events));
        out.put("flagged", tally.count(flags, Truth.values()));
        writeRatios(tally, out);
        ObjectNode decisions = out.putObject("decisions");
        tally.decisions().stream()
                .filter(decision -> !decision.equals(Tally.NO_DECISION))
                .forEach(decision -> decisions.set(decision, counts(tally, decision::equals, "events")));
        return out;
    }

    /** Of a rule or a threshold, given the events for which it held, and all that it was tried on. */
    public ObjectNode of(Tally fired, Tally all, boolean declining) {
        Tally both = fired.against(all, FIRED, Tally.NO_DECISION);
        ObjectNode out = counts(both, FIRED::equals, FIRED).put("events", all.count(any -> true, Truth.values()));
        new Figures(FIRED::equals, decision -> declining && decision.equals(FIRED), amount).writeRatios(both, out);
        return out;
    }

    /** Only how many there are, and their amount. */
    public ObjectNode counts(Tally tally) {
        return counts(tally, any -> true, "events");
    }

    private ObjectNode counts(Tally tally, Predicate<String> decisions, String name) {
        ObjectNode out = JsonNodeFactory.instance
                .objectNode()
                .put(name, tally.count(decisions, Truth.values()))
                .put("labelled", tally.count(decisions, Truth.NEGATIVE, Truth.POSITIVE))
                .put("positives", tally.count(decisions, Truth.POSITIVE));
        return amount == null ? out : out.put("amount", tally.sum(amount, decisions, Truth.values()));
    }

    private void writeRatios(Tally tally, ObjectNode out) {
        long caught = tally.count(flags, Truth.POSITIVE);
        // Where only fraud is ever reported, whatever is flagged would seem right.
        boolean oneSided = tally.count(any -> true, Truth.NEGATIVE) == 0 && tally.count(flags, Truth.UNKNOWN) > 0;
        out.put("precision", oneSided ? null : ratio(caught, tally.count(flags, Truth.NEGATIVE, Truth.POSITIVE)));
        out.put("recall", ratio(caught, tally.count(any -> true, Truth.POSITIVE)));
        tally.ranking().writeTo(out);
        if (amount != null) {
            out.putObject("money")
                    .put("caught", tally.sum(amount, flags, Truth.POSITIVE))
                    .put("missed", tally.sum(amount, flags.negate(), Truth.POSITIVE))
                    .put("wrongly_flagged", tally.sum(amount, flags, Truth.NEGATIVE))
                    .put("wrongly_declined", tally.sum(amount, declines, Truth.NEGATIVE))
                    .put("events_without_amount", tally.countWithout(amount));
        }
    }

    private static @Nullable Double ratio(long part, long whole) {
        return whole == 0 ? null : (double) part / whole;
    }
}
