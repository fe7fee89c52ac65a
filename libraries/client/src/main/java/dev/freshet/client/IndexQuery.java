package dev.freshet.client;

import dev.freshet.v1.NearestRequest;
import dev.freshet.v1.NearestResponse;
import java.time.Duration;
import java.util.Map;

/** An index, to be searched for any vectors. It is immutable, and can be kept and shared. */
public final class IndexQuery {
    private final Caller caller;
    private final NearestRequest request;

    IndexQuery(Caller caller, NearestRequest request) {
        this.caller = caller;
        this.request = request;
    }

    /** Only the rows that have these values too, by the index's filters. Of a collection, any value will do. */
    public IndexQuery where(Map<String, ?> filter) {
        return new IndexQuery(
                caller, request.toBuilder().mergeFilter(Wire.toFilter(filter)).build());
    }

    /** With this many candidates in hand, instead of 100. More find more of the truly nearest, and take longer. */
    public IndexQuery withBreadth(int candidates) {
        return new IndexQuery(caller, request.toBuilder().setBreadth(candidates).build());
    }

    /** Up to 1,000 rows that are near a vector now. In a large table, a search may miss some of the nearest. */
    public Neighbours nearest(float[] vector, int top) {
        NearestRequest.Builder builder = request.toBuilder().setTop(top);
        for (float element : vector) {
            builder.addVector(element);
        }
        NearestRequest search = builder.build();
        NearestResponse response = caller.call(new Caller.Call<>(Instances.ANY, true, stub -> stub.nearest(search)));
        return new Neighbours(
                response.getNeighboursList().stream()
                        .map(found -> new Neighbours.Neighbour(Wire.toKey(found.getKey()), found.getScore()))
                        .toList(),
                Duration.ofMillis(response.getLagMs()));
    }
}
