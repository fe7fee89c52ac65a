package dev.freshet.pipeline.plan;

import dev.freshet.api.DefinitionException;
import dev.freshet.pipeline.definition.KeySpec;
import dev.freshet.pipeline.definition.ServiceSpec;
import java.util.List;
import java.util.function.Function;

/** Finds the columns of a service's events that give the key of each timeline that it reads. */
final class EventKeys implements Function<TimelinePlan, List<Integer>> {
    private final ServiceSpec service;
    private final SourcePlan source;

    EventKeys(ServiceSpec service, SourcePlan source) {
        this.service = service;
        this.source = source;
    }

    @Override
    public List<Integer> apply(TimelinePlan timeline) {
        return timeline.identity().key().parts().stream()
                .map(part -> timeline.sourceIndex() == source.index() ? part.column() : columnFor(part.entity()))
                .toList();
    }

    private int columnFor(String entity) {
        Integer joined = service.joins().get(entity);
        if (joined != null) {
            return joined;
        }
        List<Integer> candidates = source.timelines().stream()
                .flatMap(timeline -> timeline.identity().key().parts().stream())
                .filter(part -> part.entity().equals(entity))
                .map(KeySpec.Part::column)
                .distinct()
                .toList();
        if (candidates.size() != 1) {
            throw new DefinitionException(
                    "service '" + service.name() + "'",
                    "it cannot tell which column of '" + source.name() + "' holds the key '" + entity
                            + "'; name it with joining(...)");
        }
        return candidates.get(0);
    }
}
