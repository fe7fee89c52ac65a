package dev.freshet.client;

import dev.freshet.v1.AppendEventsRequest;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Calls a Freshet instance over gRPC. Create one and share it: it is immutable, and safe for many threads.
 *
 * <p>Events and entities are records or maps. Their values may be booleans, numbers, text, enums, {@code UUID}s, {@code
 * Instant}s, {@code float[]}s, null, or further records and maps. A call that fails throws a {@link FreshetException}.
 */
public final class FreshetClient implements AutoCloseable {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);
    private static final int LARGEST_RESPONSE = 256 << 20;

    private final ManagedChannel channel;
    private final Duration timeout;
    private final String after;

    private FreshetClient(ManagedChannel channel, Duration timeout, String after) {
        this.channel = channel;
        this.timeout = timeout;
        this.after = after;
    }

    /** A client for an instance's gRPC address, such as {@code 127.0.0.1:9090}. It connects when first used. */
    public static FreshetClient connect(String address) {
        ManagedChannel channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                .maxInboundMessageSize(LARGEST_RESPONSE)
                .build();
        return new FreshetClient(channel, DEFAULT_TIMEOUT, "");
    }

    /** A view of this client whose calls give up after this long, instead of 10 seconds. */
    public FreshetClient withTimeout(Duration newTimeout) {
        return new FreshetClient(channel, newTimeout, after);
    }

    /** A view of this client whose reads and scores wait until some appended events are visible. */
    public FreshetClient after(Receipt receipt) {
        return new FreshetClient(channel, timeout, receipt.token());
    }

    /** The features of a service. */
    public FeatureQuery service(String name) {
        return query(ReadFeaturesRequest.newBuilder().setService(name));
    }

    /** Features by name. */
    public FeatureQuery features(String... names) {
        return query(ReadFeaturesRequest.newBuilder().addAllFeatures(List.of(names)));
    }

    /** Appends events to a source. If one is refused, none is written. */
    public Receipt append(String source, List<?> events) {
        AppendEventsRequest request = AppendEventsRequest.newBuilder()
                .setSource(source)
                .addAllEvents(events.stream().map(Wire::toFields).toList())
                .build();
        return new Receipt(call(stub -> stub.appendEvents(request)).getToken());
    }

    /** Scores an event without keeping it. */
    public Decision score(String scorer, Object event) {
        return score(scorer, event, false);
    }

    private Decision score(String scorer, Object event, boolean record) {
        ScoreRequest request = ScoreRequest.newBuilder()
                .setScorer(scorer)
                .setEvent(Wire.toFields(event))
                .setRecord(record)
                .setAfter(after)
                .build();
        ScoreResponse response = call(stub -> stub.score(request));
        return new Decision(
                response.getScore(),
                unlessEmpty(response.getDecision()),
                response.getModel(),
                new FeatureValues(response.getNamesList(), response.getValuesList(), response.getStatusesMap()),
                Duration.ofMillis(response.getLagMs()),
                unlessEmpty(response.getToken()).map(Receipt::new));
    }

    /** Scores an event and appends it to its source. */
    public Decision scoreAndRecord(String scorer, Object event) {
        return score(scorer, event, true);
    }

    /** Closes the connection, for every view of this client too. Calls under way are finished first. */
    @Override
    public void close() {
        channel.shutdown();
    }

    private FeatureQuery query(ReadFeaturesRequest.Builder features) {
        return new FeatureQuery(
                request -> call(stub -> stub.readFeatures(request)),
                features.setAfter(after).build());
    }

    private <T> T call(Function<FreshetGrpc.FreshetBlockingStub, T> method) {
        try {
            return method.apply(FreshetGrpc.newBlockingStub(channel).withDeadlineAfter(timeout));
        } catch (StatusRuntimeException failure) {
            throw new FreshetException(failure);
        }
    }

    private static Optional<String> unlessEmpty(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(text);
    }
}
