package dev.freshet.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.error.Messages;
import dev.freshet.files.EventSorter;
import dev.freshet.formats.WireFormats;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.offline.audit.Audit;
import dev.freshet.offline.audit.Findings;
import dev.freshet.offline.audit.LoggedScores;
import dev.freshet.offline.audit.PromptFindings;
import dev.freshet.offline.replay.Replay;
import dev.freshet.offline.replay.TopicEvents;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "audit",
        description =
                "Recompute the features that scores were made from, and report those that differ. Exits with 1 if any does.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class AuditCommand implements Callable<Integer> {
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    @Parameters(arity = "0..*", paramLabel = "SCORER", description = "The scorers (default: all).")
    List<String> names = new ArrayList<>();

    @Mixin
    PipelineOptions pipeline;

    @Option(
            names = "--json",
            description = "Print a JSON line for each scorer's scores, its recorded calls, and any prompt decisions.")
    boolean json;

    @Mixin
    DeploymentOptions where;

    @Mixin
    RegistryOptions registry;

    @Override
    public Integer call() throws IOException {
        Plan plan = Plan.of(pipeline.find());
        List<ScorerPlan> scorers = names.isEmpty()
                ? plan.scorers().stream().filter(ScorerPlan::hasEvents).toList()
                : names.stream().map(plan::scorer).toList();
        if (scorers.isEmpty()) {
            throw new CommandException("the pipeline scores no events, so nothing is logged");
        }
        scorers.forEach(ScorerPlan::requireEvents);
        Output output = new Output();
        long differing = 0;
        try (DeploymentOptions opened = where;
                Inspection existing = opened.inspect(Map.of(), null)) {
            for (ScorerPlan scorer : scorers) {
                Audit audit = audit(plan, scorer, existing);
                print(output, scorer, "scores", audit.inStream());
                print(output, scorer, "recorded calls", audit.ofCalls());
                if (!audit.ofPrompts().isEmpty()) {
                    print(output, scorer, audit.ofPrompts());
                }
                differing += audit.inStream().differing() + audit.ofCalls().differing();
            }
        }
        output.finish();
        return differing == 0 ? 0 : 1;
    }

    private Audit audit(Plan plan, ScorerPlan scorer, Inspection existing) {
        ServiceSpec service = plan.service(scorer.spec().service());
        Trigger trigger = plan.triggerFor(service);
        Deployment deployment = existing.deployment();
        // What cannot be counted is among the dead letters already.
        try (LoggedScores logged = new LoggedScores(new EventSorter());
                Replay replay = new Replay(
                        plan, existing.state().erasures(), (letter, place, evidence) -> {}, ProgressBar::new)) {
            // The results come first, so that the events then read hold all that those have seen.
            logged.read(deployment, deployment.scores(scorer), false, ProgressBar::new);
            logged.read(deployment, deployment.decisions(scorer), true, ProgressBar::new);
            TopicEvents events =
                    new TopicEvents(replay, new WireFormats(plan, registry.toSettings()), deployment, existing);
            trigger.awaitedSources().stream()
                    .flatMap(SourcePlan::topicSources)
                    .distinct()
                    .forEach(events::read);
            Audit audit = new Audit(service, trigger, events.lostBefore());
            audit.run(replay, logged, ProgressBar::new);
            return audit;
        }
    }

    private void print(Output output, ScorerPlan scorer, PromptFindings found) throws IOException {
        if (json) {
            output.line(JSON.writeValueAsString(JSON.createObjectNode()
                    .put("scorer", scorer.name())
                    .put("results", "prompt decisions")
                    .put("checked", found.checked())
                    .put("differing", found.differing())
                    .put("other_decision", found.otherDecision())
                    .put("left_to_stream", found.leftToStream())
                    .put("repeats", found.repeats())
                    .put("unscored", found.unscored())));
            return;
        }
        output.line(scorer.name() + ": " + found.differing() + " of " + found.checked()
                + " prompt decisions differ from the stream's score in a feature, and " + found.otherDecision()
                + " in the decision");
        output.line("  " + found.leftToStream() + " more were left to the stream, " + found.unscored()
                + " have no score, and " + found.repeats() + " are repeats");
    }

    private void print(Output output, ScorerPlan scorer, String kind, Findings found) throws IOException {
        if (json) {
            output.line(JSON.writeValueAsString(JSON.createObjectNode()
                    .put("scorer", scorer.name())
                    .put("results", kind)
                    .put("checked", found.checked())
                    .put("differing", found.differing())
                    .putPOJO("unchecked", found.unchecked())
                    .putPOJO("features", found.features())));
            return;
        }
        output.line(scorer.name() + ": " + found.differing() + " of " + found.checked() + " " + kind + " differ");
        found.unchecked().forEach((reason, count) -> output.line("  " + count + " more cannot be checked: " + reason));
        if (found.differing() > 0) {
            found.features().forEach((name, feature) -> {
                output.line("  " + name + ": " + feature.differing()
                        + feature.causes().entrySet().stream()
                                .map(cause -> "; " + cause.getKey() + ": " + cause.getValue())
                                .collect(Collectors.joining()));
                feature.examples()
                        .forEach(example -> output.line(Messages.printable(
                                "    " + example.id() + " at " + example.eventTime() + " had " + example.logged()
                                        + ", and now has " + example.recomputed() + " (" + example.cause() + ")")));
            });
        }
    }
}
