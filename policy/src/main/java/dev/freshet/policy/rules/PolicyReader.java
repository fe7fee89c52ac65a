package dev.freshet.policy.rules;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.definition.ScorerSpec.Threshold;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads a policy's JSON, and refuses what is wrong whatever the scorer, naming the place. */
public final class PolicyReader {
    public static final int LARGEST_BYTES = 512 << 10;

    private static final int MOST_RULES = 500;
    private static final int MOST_THRESHOLDS = 100;
    private static final int LONGEST_NAME = 100;

    /** What a request says of the change, and what an answer adds. An answer can so be sent back as it is. */
    private static final List<String> BESIDE = List.of("why", "by", "replaces", "version", "changed", "warnings");

    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private PolicyReader() {}

    /** The tree of an object. */
    public static JsonNode treeOf(byte[] json) {
        if (json.length > LARGEST_BYTES) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE, "a policy has at most " + LARGEST_BYTES + " bytes");
        }
        try {
            return JSON.readTree(json);
        } catch (IOException malformed) {
            RequestException refused = RequestException.badInput(Json.complaint(malformed));
            throw malformed instanceof JsonProcessingException placed && placed.getLocation() != null
                    ? refused.at("line " + placed.getLocation().getLineNr() + ", column "
                            + placed.getLocation().getColumnNr())
                    : refused;
        }
    }

    public static PolicyDocument read(JsonNode json) {
        requireOnly(
                json,
                Stream.concat(Stream.of("otherwise", "thresholds", "rules", "models", "rollout"), BESIDE.stream())
                        .toList());
        Map<String, PolicyDocument.OfModel> models = new TreeMap<>();
        if (json.hasNonNull("models") && !json.get("models").isObject()) {
            throw RequestException.badInput("'models' must be an object, by the names of the models");
        }
        json.path("models")
                .forEachEntry((name, own) -> models.put(name, at("model " + Messages.quote(name), () -> {
                    requireOnly(own, List.of("thresholds"));
                    return new PolicyDocument.OfModel(thresholdsOf(own));
                })));
        PolicyDocument document = new PolicyDocument(
                json.hasNonNull("otherwise") ? nameOf(json, "otherwise") : null,
                thresholdsOf(json),
                itemsOf(json, "rules", MOST_RULES, PolicyReader::ruleOf),
                models,
                json.hasNonNull("rollout") ? at("rollout", () -> rolloutOf(json.get("rollout"))) : null);
        checkDecisions(document);
        return document;
    }

    private static void checkDecisions(PolicyDocument document) {
        if (document.otherwise() == null && !document.thresholds().isEmpty()) {
            throw RequestException.badInput("'otherwise' is required: the decision below every threshold");
        }
        List<String> known = document.fromBelow(document.thresholds()).stream()
                .map(Threshold::decision)
                .distinct()
                .toList();
        Set<String> names = new HashSet<>();
        for (PolicyDocument.Rule rule : document.rules()) {
            String place = "rule " + Messages.quote(rule.name());
            if (!names.add(rule.name())) {
                throw RequestException.badInput("two rules have this name").at(place);
            } else if (!known.contains(rule.decision())
                    && (!rule.overrule() || known.stream().anyMatch(rule.decision()::equalsIgnoreCase))) {
                throw RequestException.badInput(Messages.unknown("decision", rule.decision(), known)
                                + " Only a rule with \"overrule\": true has a decision that no threshold has")
                        .at(place);
            }
        }
        document.models()
                .forEach((name, own) -> own.thresholds().stream()
                        .filter(threshold -> !known.contains(threshold.decision()))
                        .forEach(threshold -> {
                            throw RequestException.badInput(Messages.unknown("decision", threshold.decision(), known))
                                    .at("model " + Messages.quote(name));
                        }));
    }

    private static List<Threshold> thresholdsOf(JsonNode parent) {
        List<Threshold> thresholds = itemsOf(parent, "thresholds", MOST_THRESHOLDS, json -> {
            requireOnly(json, List.of("from", "decision"));
            return new Threshold(numberOf(json, "from"), nameOf(json, "decision"));
        });
        for (int i = 1; i < thresholds.size(); i++) {
            if (thresholds.get(i).from() <= thresholds.get(i - 1).from()) {
                throw RequestException.badInput(
                        "thresholds must rise, but " + thresholds.get(i).from() + " does not");
            }
        }
        return thresholds;
    }

    private static PolicyDocument.Rule ruleOf(JsonNode json) {
        requireOnly(json, List.of("name", "when", "decision", "overrule", "shadow"));
        return new PolicyDocument.Rule(
                nameOf(json, "name"),
                textOf(json, "when"),
                nameOf(json, "decision"),
                flagOf(json, "overrule"),
                flagOf(json, "shadow"));
    }

    private static PolicyDocument.Rollout rolloutOf(JsonNode json) {
        requireOnly(json, List.of("model", "share", "key"));
        double share = numberOf(json, "share");
        if (share < 0 || share > 1) {
            throw RequestException.badInput("'share' must be from 0 to 1");
        }
        return new PolicyDocument.Rollout(textOf(json, "model"), share, textOf(json, "key"));
    }

    private static <T> List<T> itemsOf(JsonNode parent, String field, int most, Function<JsonNode, T> item) {
        JsonNode items = parent.path(field);
        if (parent.hasNonNull(field) && !items.isArray()) {
            throw RequestException.badInput("'" + field + "' must be an array");
        } else if (items.size() > most) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "there are " + items.size() + " " + field + ", and the limit is " + most);
        }
        return IntStream.range(0, items.size())
                .mapToObj(index -> at(
                        field.substring(0, field.length() - 1) + " " + (index + 1), () -> item.apply(items.get(index))))
                .toList();
    }

    private static void requireOnly(JsonNode json, List<String> known) {
        if (!json.isObject()) {
            throw RequestException.badInput("expected a JSON object");
        }
        json.forEachEntry((field, value) -> {
            if (!known.contains(field)) {
                throw RequestException.badInput(Messages.unknown("field", field, known));
            }
        });
    }

    private static String textOf(JsonNode json, String field) {
        if (!json.path(field).isTextual() || json.get(field).asText().isBlank()) {
            throw RequestException.badInput("'" + field + "' is required, as text");
        }
        return json.get(field).asText();
    }

    private static String nameOf(JsonNode json, String field) {
        String name = textOf(json, field).strip();
        if (name.length() > LONGEST_NAME || !Messages.printable(name).equals(name)) {
            throw RequestException.badInput("'" + field + "' has up to " + LONGEST_NAME + " printable characters");
        }
        return name;
    }

    private static double numberOf(JsonNode json, String field) {
        if (!json.path(field).isNumber() || !Double.isFinite(json.get(field).asDouble())) {
            throw RequestException.badInput("'" + field + "' is required, as a number");
        }
        return json.get(field).asDouble();
    }

    private static boolean flagOf(JsonNode json, String field) {
        if (json.hasNonNull(field) && !json.get(field).isBoolean()) {
            throw RequestException.badInput("'" + field + "' must be true or false");
        }
        return json.path(field).asBoolean();
    }

    private static <T> T at(String place, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (RequestException refused) {
            throw refused.at(place);
        }
    }
}
