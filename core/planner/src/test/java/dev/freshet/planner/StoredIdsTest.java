package dev.freshet.planner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Pipeline;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.WindowSpec;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The golden file has the ids, orders and shapes that the first release gave these pipelines. Its lines never change:
 * a failure here means that users' state would be orphaned. For a new kind of definition, add a pipeline and its lines.
 */
class StoredIdsTest {
    @Test
    void areThoseOfTheFirstRelease() throws IOException {
        try (InputStream golden = getClass().getResourceAsStream("stored-ids.txt")) {
            assertThat(pipelines().flatMap(StoredIdsTest::idsOf))
                    .containsExactlyElementsOf(
                            new String(golden.readAllBytes(), UTF_8).lines().toList());
        }
    }

    @Test
    void theGoldenPipelinesHaveEveryKindOfAggregateWindowTimelineAndTrigger() {
        List<Plan> plans = pipelines().map(Plan::of).toList();
        List<Layout> layouts = plans.stream()
                .flatMap(plan -> plan.timelines().stream())
                .map(TimelinePlan::layout)
                .toList();
        List<Trigger> triggers =
                plans.stream().flatMap(plan -> plan.triggers().stream()).toList();

        assertThat(layouts).flatMap(Layout::aggregates).map(Aggregate::kind).contains(Aggregate.Kind.values());
        assertThat(layouts).map(Layout::keeps).contains(Layout.Keeps.values());
        assertThat(triggers)
                .flatMap(trigger -> trigger.selection().lookups())
                .flatMap(Lookup::reads)
                .flatMap(read -> read.query().windows())
                .map(window -> window.windowSpec().shape())
                .contains(WindowSpec.Shape.values());
        assertThat(triggers)
                .<Class<?>>map(trigger -> trigger.action().getClass())
                .contains(Action.class.getPermittedSubclasses());
    }

    private static Stream<Pipeline> pipelines() {
        return Stream.of(new Market(), new EveryDefinition(), new LaterDefinitions());
    }

    private static Stream<String> idsOf(Pipeline pipeline) {
        Plan plan = Plan.of(pipeline);
        FormatOneManifest manifest = FormatOneManifest.of(plan);
        List<String> lines = new ArrayList<>(List.of("# " + pipeline.getClass().getSimpleName()));
        plan.sources().forEach(one -> lines.add(line("source", one.index(), StoredIds.of(one), one.name())));
        plan.timelines()
                .forEach(one ->
                        lines.add(line("timeline", one.index(), one.layout().id(), one.name())));
        plan.triggers().forEach(one -> lines.add(line("trigger", one.index(), StoredIds.of(one), one.name())));
        plan.scorers().forEach(one -> lines.add("inputs " + one.name() + " " + StoredIds.inputsOf(one)));
        manifest.shape().forEach((subject, shape) -> lines.add("shape " + subject + " -> " + shape));
        manifest.reads().forEach((subject, reads) -> lines.add("reads " + subject + " -> " + reads));
        manifest.kept()
                .forEach((subject, kept) ->
                        lines.add("kept " + subject + " -> " + kept.aggregates() + " " + kept.reach()));
        return lines.stream();
    }

    private static String line(String kind, int position, int id, String name) {
        return String.format(Locale.ROOT, "%s %d %08x %s", kind, position, id, name);
    }
}
