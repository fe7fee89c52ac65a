package dev.freshet.serving.desk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Times;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.decision.Policy;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.history.Change;
import dev.freshet.policy.history.PolicyHistory;
import dev.freshet.policy.rules.CompiledPolicy;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.policy.rules.PolicyReader;
import dev.freshet.policy.rules.Variables;
import dev.freshet.serving.calls.Rollout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and changes a scorer's policy. */
public record PolicyCalls(Plan plan, PolicyLog log, Appender appender, Rollout rollout, Engine engine) {
    private static final int VERSIONS_SHOWN = 200;

    ScorerPlan scorerOf(String name) {
        ScorerPlan scorer = plan.scorer(name);
        scorer.requireEvents();
        return scorer;
    }

    /** One version, or the latest, as a document that can be set again. */
    public ObjectNode get(String name, @Nullable Long version) {
        ScorerPlan scorer = scorerOf(name);
        return describe(scorer, version == null ? log.history().latestOf(name) : versionOf(name, version));
    }

    /** Who changed it when and why, the newest first, with the names that conditions may use. */
    public ObjectNode history(String name) {
        ObjectNode out = Desk.JSON.createObjectNode();
        out.set("names", Desk.JSON.valueToTree(new Variables(scorerOf(name)).types()));
        List<PolicyHistory.Version> all = log.history().versionsOf(name);
        ArrayNode versions = out.putArray("versions");
        all.stream()
                .skip(Math.max(0, all.size() - VERSIONS_SHOWN))
                .forEach(version -> versions.insertObject(0)
                        .put("version", version.number())
                        .setAll(changeOf(version)));
        return out;
    }

    /** Checks a document, and answers once it holds on this instance. */
    public ObjectNode set(String name, byte[] json, Author author) {
        ScorerPlan scorer = scorerOf(name);
        JsonNode request = PolicyReader.treeOf(json);
        PolicyDocument document = PolicyReader.read(request);
        log.catchUp();
        List<String> warnings = check(scorer, document);
        if (document.rollout() == null
                && log.history().latestOf(name).documentFor(scorer).rollout() != null) {
            warnings.add("the roll-out has ended, so the live model decides for every key");
        }
        if (request.hasNonNull("replaces") && !request.get("replaces").isInt()) {
            throw RequestException.badInput("'replaces' must be the number of a version");
        }
        Change.OfPolicy change = new Change.OfPolicy(
                name,
                Desk.JSON.valueToTree(document),
                author.named(request.path("by").textValue()),
                Author.why(request.path("why").textValue()),
                request.hasNonNull("replaces") ? request.get("replaces").asInt() : null,
                null);
        ObjectNode answer = write(scorer, change);
        warnings.forEach(answer.putArray("warnings")::add);
        return answer;
    }

    private List<String> check(ScorerPlan scorer, PolicyDocument document) {
        List<String> warnings = new ArrayList<>(compile(scorer, document).vet());
        requireWhole(scorer, document);
        for (String model : document.models().keySet()) {
            List<String> stored = rollout.allOf(scorer).stream()
                    .map(ModelRegistry.Stored::name)
                    .toList();
            if (stored.stream().noneMatch(known -> PolicyDocument.names(model, known))) {
                warnings.add("its own thresholds wait for an " + Messages.unknown("model", model, stored));
            }
        }
        PolicyDocument.Rollout share = document.rollout();
        if (share != null && !share.model().equals(shadowOf(scorer))) {
            throw RequestException.badInput("only the shadow model, by its whole name, can be rolled out, and that is '"
                            + shadowOf(scorer) + "'")
                    .at("rollout");
        }
        return warnings;
    }

    CompiledPolicy compile(ScorerPlan scorer, PolicyDocument document) {
        return new CompiledPolicy(0, document, scorer, log.history().lists());
    }

    /** While a revision is backfilled, the features of the one before decide. */
    private void requireWhole(ScorerPlan scorer, PolicyDocument document) {
        // The engine hears of a finished backfill a moment after the control topic has it.
        InForce.Lineup running = engine.inForce().lineupOf(scorer.name());
        try {
            for (ScorerPlan deciding : List.of(rollout.deciding(scorer), running == null ? scorer : running.live())) {
                if (deciding != scorer) {
                    var unused = compile(deciding, document).requireFit();
                }
            }
        } catch (RequestException early) {
            throw early.at("the scorer still decides by its earlier features; 'freshet status' shows why");
        }
    }

    private String shadowOf(ScorerPlan scorer) {
        ModelRegistry.Stored shadow = rollout.shadowToRollOut(scorer);
        if (shadow == null) {
            throw RequestException.badInput("scorer '" + scorer.name()
                    + "' has no shadow model with the live one's features to roll out; deploy one with --shadow");
        }
        return shadow.name();
    }

    /** Makes an earlier version the latest again. Without one, it goes back by one, again and again. */
    public ObjectNode rollBack(
            String name, @Nullable Long to, Author author, @Nullable String by, @Nullable String why) {
        ScorerPlan scorer = scorerOf(name);
        log.catchUp();
        PolicyHistory.Version latest = log.history().latestOf(name);
        PolicyHistory.Version origin = latest;
        while (origin.change().restores() != null) {
            origin = versionOf(name, origin.change().restores());
        }
        if (to == null && origin.number() == Policy.FIRST) {
            throw RequestException.badInput("scorer '" + name + "' has no earlier policy to go back to");
        }
        PolicyHistory.Version earlier = versionOf(name, to != null ? to : origin.number() - 1);
        var unused = compile(scorer, earlier.documentFor(scorer)).requireFit();
        requireWhole(scorer, earlier.documentFor(scorer));
        return write(
                scorer,
                new Change.OfPolicy(
                        name,
                        earlier.change().document(),
                        author.named(by),
                        Author.why(why),
                        latest.number(),
                        earlier.number()));
    }

    /**
     * Gives the shadow model a share of the keys, or none with 0.
     *
     * @param key null for the one so far, or else the first
     */
    public ObjectNode rollOut(
            String name, double share, @Nullable String key, Author author, @Nullable String by, @Nullable String why) {
        ScorerPlan scorer = scorerOf(name);
        log.catchUp();
        PolicyHistory.Version latest = log.history().latestOf(name);
        PolicyDocument.Rollout before = latest.documentFor(scorer).rollout();
        ObjectNode request = Desk.JSON
                .<ObjectNode>valueToTree(latest.documentFor(scorer))
                .put("replaces", latest.number())
                .put("by", by);
        request.put(
                        "why",
                        why != null
                                ? why
                                : share == 0 ? "The roll-out ends." : "The shadow model gets a share of " + share + ".")
                .remove("rollout");
        if (share != 0) {
            String usual = before != null
                    ? before.key()
                    : scorer.keysOfCalls().names().stream().findFirst().orElse("none");
            request.putObject("rollout")
                    .put("model", shadowOf(scorer))
                    .put("share", share)
                    .put("key", key != null ? key : usual);
        }
        return set(name, request.toString().getBytes(UTF_8), author);
    }

    /** Call it when the models have changed. A share that was left behind would hold again if its model became the shadow again. */
    public void endStaleRollout(String name, Author author) {
        ScorerPlan scorer = plan.scorer(name);
        log.catchUp();
        PolicyDocument.Rollout share =
                log.history().latestOf(name).documentFor(scorer).rollout();
        ModelRegistry.Stored shadow = rollout.shadowToRollOut(scorer);
        if (share != null && (shadow == null || !shadow.name().equals(share.model()))) {
            var unused = rollOut(
                    name,
                    0,
                    null,
                    author,
                    null,
                    "The roll-out ends, since " + share.model() + " is no longer the shadow.");
        }
    }

    private ObjectNode write(ScorerPlan scorer, Change.OfPolicy change) {
        long offset = log.write(appender, List.of(change));
        return log.history().versionsOf(scorer.name()).stream()
                .filter(version -> version.offset() == offset)
                .map(version -> describe(scorer, version))
                .findAny()
                .orElseThrow(() -> new RequestException(
                        RequestException.Kind.CONFLICT,
                        "this was to replace version " + change.replaces() + ", but the policy is at version "
                                + log.history().latestOf(scorer.name()).number() + ", so nothing has changed"));
    }

    private PolicyHistory.Version versionOf(String name, long number) {
        List<PolicyHistory.Version> all = log.history().versionsOf(name);
        if (number < 1 || number > all.size()) {
            throw new RequestException(
                    RequestException.Kind.UNKNOWN_NAME,
                    "the policy of scorer '" + name + "' has the versions 1 to " + all.size());
        }
        return all.get((int) number - 1);
    }

    private static ObjectNode describe(ScorerPlan scorer, PolicyHistory.Version version) {
        ObjectNode out = Desk.JSON.createObjectNode().put("version", version.number());
        out.set("changed", changeOf(version));
        return out.setAll(Desk.JSON.<ObjectNode>valueToTree(version.documentFor(scorer)));
    }

    private static ObjectNode changeOf(PolicyHistory.Version version) {
        return Desk.JSON
                .createObjectNode()
                .put("by", version.change().by())
                .put("at", version.at() == 0 ? null : Times.format(version.at()))
                .put("why", version.change().why())
                .put("restores", version.change().restores());
    }
}
