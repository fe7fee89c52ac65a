package dev.freshet.serving.index;

import dev.freshet.decoding.Json;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.decoding.Times;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.history.PolicyHistory;
import dev.freshet.policy.rules.PolicyDocument;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A search for decisions. All that is given must hold.
 *
 * @param keys by entity, as text
 * @param labelled whether they must have a label, or must lack one
 * @param from the earliest event time
 * @param to the event time that all are before
 * @param before where an earlier page has ended
 */
record DecisionQuery(
        String scorer,
        @Nullable String id,
        Map<String, String> keys,
        @Nullable String outcome,
        @Nullable String rule,
        @Nullable Boolean labelled,
        @Nullable Long from,
        @Nullable Long to,
        @Nullable String before,
        int limit) {
    static final int LONGEST_PAGE = 1000;
    private static final int USUAL_PAGE = 50;
    private static final List<String> PARAMETERS =
            List.of("id", "key.ENTITY", "outcome", "rule", "labelled", "from", "to", "before", "limit");
    private static final String KEY = "key.";

    /** From the parameters of an address, with each value as the records spell it. */
    static DecisionQuery of(Plan plan, PolicyHistory policies, String name, Map<String, List<String>> parameters) {
        ScorerPlan scorer = plan.scorer(name);
        List<PolicyDocument> documents = policies.versionsOf(name).stream()
                .map(version -> version.documentFor(scorer))
                .toList();
        ColumnSpec idColumn = scorer.idColumn();
        List<String> entities = scorer.keys().entities();
        Map<String, String> given = new HashMap<>();
        Map<String, String> keys = new TreeMap<>();
        parameters.forEach((parameter, values) -> {
            if (!parameter.startsWith(KEY) && !PARAMETERS.contains(parameter)) {
                throw RequestException.badInput(Messages.unknown(
                        "parameter", parameter, entities.contains(parameter) ? List.of(KEY + parameter) : PARAMETERS));
            } else if (values.size() > 1) {
                throw RequestException.badInput(Messages.quote(parameter) + " is given twice");
            } else if (values.stream().allMatch(String::isEmpty)) {
                // Passing over a caller's unset variable would answer with other keys' decisions.
                throw RequestException.badInput(Messages.quote(parameter) + " is empty");
            }
            given.put(parameter, values.get(0));
        });
        given.forEach((parameter, value) -> {
            if (parameter.startsWith(KEY)) {
                String entity = parameter.substring(KEY.length());
                if (!entities.contains(entity)) {
                    throw RequestException.badInput(Messages.unknown("key", entity, entities));
                }
                keys.put(entity, spelled(plan.entity(entity), value));
            }
        });
        String id = given.get("id");
        Long from = timeOf("from", given);
        Long to = timeOf("to", given);
        if (from != null && to != null && from >= to) {
            throw RequestException.badInput("'from' must be before 'to'");
        }
        return new DecisionQuery(
                name,
                id == null ? null : spelled(idColumn, id),
                keys,
                oneOf("outcome", documents.stream().flatMap(policy -> policy.decisions().stream()), given),
                oneOf(
                        "rule",
                        documents.stream()
                                .flatMap(policy -> policy.rules().stream())
                                .map(PolicyDocument.Rule::name),
                        given),
                given.containsKey("labelled")
                        ? Boolean.valueOf(oneOf("labelled", Stream.of("true", "false"), given))
                        : null,
                from,
                to,
                given.get("before"),
                limitOf(given.get("limit")));
    }

    private static String spelled(ColumnSpec column, String text) {
        byte[] json = Json.write(out -> Json.writeValue(out, Map.of(column.label(), text)));
        return String.valueOf(new ObjectDecoder(List.of(column), ZoneOffset.UTC, any -> true).decode(json)[0]);
    }

    private static @Nullable String oneOf(String parameter, Stream<String> choices, Map<String, String> given) {
        String text = given.get(parameter);
        List<String> known = choices.distinct().toList();
        return text == null || known.contains(text)
                ? text
                : known.stream()
                        .filter(text.strip()::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(() -> RequestException.badInput(
                                "unknown " + parameter + " " + Messages.quote(text) + "; the scorer has " + known));
    }

    private static @Nullable Long timeOf(String parameter, Map<String, String> given) {
        String text = given.get(parameter);
        try {
            return text == null
                    ? null
                    : Times.parse(text.strip(), ZoneOffset.UTC).toEpochMilli();
        } catch (RequestException refused) {
            throw refused.at("'" + parameter + "'");
        }
    }

    private static int limitOf(@Nullable String text) {
        int limit = text == null ? USUAL_PAGE : text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (limit < 1 || limit > LONGEST_PAGE) {
            throw RequestException.badInput("'limit' must be from 1 to " + LONGEST_PAGE);
        }
        return limit;
    }

    /** The lists that an event must be in. */
    List<byte[]> lists() {
        List<byte[]> lists = new ArrayList<>();
        if (id != null) {
            lists.add(DecisionKeys.byId(scorer, id));
        }
        keys.forEach((entity, key) -> lists.add(DecisionKeys.byKey(scorer, entity, key)));
        if (outcome != null) {
            lists.add(DecisionKeys.byOutcome(scorer, outcome));
        }
        if (rule != null) {
            lists.add(DecisionKeys.byRule(scorer, rule));
        }
        return lists.isEmpty() ? List.of(DecisionKeys.records(scorer)) : lists;
    }
}
