package dev.freshet.serving.cluster;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.Selection;
import dev.freshet.store.value.ValueType;
import dev.freshet.v1.GetRoutingResponse;
import dev.freshet.v1.RoutingKey;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The part of a client's routing that the definitions fix. */
final class RoutingKeys {
    private RoutingKeys() {}

    static GetRoutingResponse of(Plan plan) {
        GetRoutingResponse.Builder routing = GetRoutingResponse.newBuilder();
        Function<Lookup, Stream<ColumnSpec>> entities =
                lookup -> lookup.entities().stream().map(plan::entity);
        plan.services()
                .forEach(service ->
                        add(routing, "service " + service.name(), plan.select(service.features()), entities));
        plan.features()
                .forEach(feature -> add(routing, "feature " + feature.name(), plan.select(List.of(feature)), entities));
        plan.scorers()
                .forEach(scorer -> add(
                        routing,
                        "scorer " + scorer.name(),
                        scorer.selection(),
                        lookup -> lookup.eventColumns().stream()
                                .map(scorer.source().spec().columns()::get)));
        plan.sources().stream()
                .filter(source -> source.spec().idColumn() != null)
                .forEach(source -> routing.addSourcesWithIds(source.name()));
        return routing.build();
    }

    /** A call that has several keys goes to the owner of the first. */
    private static void add(
            GetRoutingResponse.Builder routing,
            String subject,
            Selection selection,
            Function<Lookup, Stream<ColumnSpec>> columns) {
        selection.lookups().stream().findFirst().ifPresent(lookup -> {
            RoutingKey.Builder key = RoutingKey.newBuilder();
            columns.apply(lookup)
                    .forEach(column -> key.addPartsBuilder()
                            .setField(column.label())
                            .setInteger(column.type() == ValueType.INT64));
            routing.putKeys(subject, key.build());
        });
    }
}
