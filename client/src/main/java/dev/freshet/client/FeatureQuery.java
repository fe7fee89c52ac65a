package dev.freshet.client;

import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ReadFeaturesResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;

/** A choice of features, to be read for any entities. It is immutable, and can be kept and shared. */
public final class FeatureQuery {
    private final Function<ReadFeaturesRequest, ReadFeaturesResponse> call;
    private final ReadFeaturesRequest request;

    FeatureQuery(Function<ReadFeaturesRequest, ReadFeaturesResponse> call, ReadFeaturesRequest request) {
        this.call = call;
        this.request = request;
    }

    /** The same features as of an instant, instead of now. */
    public FeatureQuery asOf(Instant time) {
        return new FeatureQuery(
                call, request.toBuilder().setAsOf(Wire.toTimestamp(time)).build());
    }

    /** Reads them for one entity: a record or a map with the keys, and any event fields that the features use. */
    public EntityRow get(Object entity) {
        return getAll(List.of(entity)).get(0);
    }

    /** Reads them for many entities in one call. The rows are in the same order. */
    public List<EntityRow> getAll(List<?> entities) {
        ReadFeaturesResponse response = call.apply(request.toBuilder()
                .addAllEntities(entities.stream().map(Wire::toFields).toList())
                .build());
        return response.getRowsList().stream()
                .map(row -> new EntityRow(
                        new FeatureValues(response.getNamesList(), row.getValuesList(), row.getStatusesMap()),
                        row.getStale(),
                        Duration.ofMillis(row.getLagMs())))
                .toList();
    }
}
