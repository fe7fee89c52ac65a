package dev.freshet.serving.cluster;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Selection;
import dev.freshet.store.value.ValueType;
import dev.freshet.v1.GetRoutingResponse;
import dev.freshet.v1.RoutingKey;
import java.util.List;

/** The part of a client's routing that the definitions fix. */
final class RoutingKeys {
    private RoutingKeys() {}

    static GetRoutingResponse of(Plan plan) {
        GetRoutingResponse.Builder routing = GetRoutingResponse.newBuilder();
        plan.services()
                .forEach(service -> add(routing, "service " + service.name(), plan, plan.select(service.features())));
        plan.features()
                .forEach(feature -> add(routing, "feature " + feature.name(), plan, plan.select(List.of(feature))));
        plan.scorers().forEach(scorer -> add(routing, "scorer " + scorer.name(), plan, scorer.selection()));
        plan.topicSources().stream()
                .filter(plan::defines)
                .filter(source -> source.spec().idColumn() != null
                        && source.spec()
                                .columns()
                                .get(source.spec().timeColumn())
                                .required())
                .forEach(source -> routing.addSourcesWithIds(source.name()));
        return routing.build();
    }

    /** A call that has several keys goes to the owner of the first that the caller's own fields give. */
    private static void add(GetRoutingResponse.Builder routing, String subject, Plan plan, Selection selection) {
        selection.lookups().stream()
                .filter(lookup -> !lookup.isEverywhere()
                        && lookup.computed().values().stream().allMatch(part -> isGiven(plan, part)))
                .findFirst()
                .ifPresent(lookup -> {
                    RoutingKey.Builder key = RoutingKey.newBuilder();
                    for (String entity : lookup.entities()) {
                        ColumnSpec column = lookup.computed().get(entity) instanceof Expression.Field field
                                ? plan.columnOf(field)
                                : plan.entity(entity);
                        key.addPartsBuilder().setField(column.label()).setInteger(column.type() == ValueType.INT64);
                    }
                    routing.putKeys(subject, key.build());
                });
    }

    private static boolean isGiven(Plan plan, Expression part) {
        return part instanceof Expression.Field field
                && field.column() < plan.source(field.source()).spec().columns().size();
    }
}
