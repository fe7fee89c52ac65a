package dev.freshet.client;

import dev.freshet.v1.AppendEventsRequest;
import dev.freshet.v1.NearestRequest;
import dev.freshet.v1.RankRequest;
import dev.freshet.v1.RankResponse;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Calls a Freshet deployment over gRPC. It learns which instance owns which keys, calls those directly, and tries
 * another when one fails. Create one and share it: it is immutable, and safe for many threads.
 *
 * <p>Events and entities are records or maps. Their values may be booleans, numbers, text, enums, {@code UUID}s, {@code
 * Instant}s, {@code float[]}s, null, or further records and maps. A call that fails throws a {@link FreshetException}.
 */
public final class FreshetClient implements AutoCloseable {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);

    private static final int LARGEST_RESPONSE = 256 << 20;

    /** How to connect. */
    public static final class Builder {
        private final List<String> addresses;
        private final Metadata headers = new Metadata();
        private ChannelCredentials credentials = InsecureChannelCredentials.create();

        private Builder(List<String> addresses) {
            this.addresses = addresses;
        }

        /** With TLS, trusting the authorities that the JVM does. */
        public Builder withTls() {
            credentials = TlsChannelCredentials.create();
            return this;
        }

        /** With TLS, trusting only the certificates in a PEM file. */
        public Builder withTls(Path authorities) {
            try {
                credentials = TlsChannelCredentials.newBuilder()
                        .trustManager(authorities.toFile())
                        .build();
                return this;
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
        }

        /** With a bearer token in every call. Without TLS, anyone on the way can read it. */
        public Builder withToken(String token) {
            Metadata.Key<String> key = Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
            headers.discardAll(key);
            headers.put(key, "Bearer " + token.strip());
            return this;
        }

        /** The client, which connects when first used. */
        public FreshetClient connect() {
            ChannelCredentials chosen = credentials;
            Metadata attached = new Metadata();
            attached.merge(headers);
            return of(new Instances(
                    addresses,
                    address -> Grpc.newChannelBuilder(address, chosen)
                            .intercept(MetadataUtils.newAttachHeadersInterceptor(attached))
                            .maxInboundMessageSize(LARGEST_RESPONSE)
                            .build(),
                    true));
        }
    }

    private final Caller caller;
    private final String after;
    private final @Nullable Duration maxLag;

    private FreshetClient(Caller caller, String after, @Nullable Duration maxLag) {
        this.caller = caller;
        this.after = after;
        this.maxLag = maxLag;
    }

    /**
     * A client for the gRPC addresses of one or more instances, such as {@code 127.0.0.1:9090}. It connects when first
     * used.
     */
    public static FreshetClient connect(String address, String... more) {
        return builder(address, more).connect();
    }

    /** The start of a client for these addresses that needs TLS or a token. */
    public static Builder builder(String address, String... more) {
        return new Builder(Stream.concat(Stream.of(address), Stream.of(more)).toList());
    }

    /** A client that makes every call on a channel of yours, which it closes with itself. */
    public static FreshetClient over(ManagedChannel channel) {
        return of(new Instances(List.of("channel"), any -> channel, false));
    }

    private static FreshetClient of(Instances instances) {
        return new FreshetClient(new Caller(instances, DEFAULT_TIMEOUT), "", null);
    }

    /** A view of this client whose calls give up after this long, retries included, instead of 10 seconds. */
    public FreshetClient withTimeout(Duration timeout) {
        return new FreshetClient(new Caller(caller.instances(), timeout), after, maxLag);
    }

    /**
     * A view of this client that takes a standby's answer only if it is at most this far behind, instead of a minute.
     */
    public FreshetClient withMaxLag(Duration lag) {
        return new FreshetClient(caller, after, lag);
    }

    /** A view of this client whose reads and scores wait until some appended events are visible. */
    public FreshetClient after(Receipt receipt) {
        return new FreshetClient(caller, receipt.token(), maxLag);
    }

    /** The features of a service. */
    public FeatureQuery service(String name) {
        return query(ReadFeaturesRequest.newBuilder().setService(name));
    }

    /** Features by name. */
    public FeatureQuery features(String... names) {
        return query(ReadFeaturesRequest.newBuilder().addAllFeatures(List.of(names)));
    }

    /** An index of a table's embeddings. */
    public IndexQuery index(String name) {
        return new IndexQuery(
                caller,
                NearestRequest.newBuilder().setIndex(name).setAfter(after).build());
    }

    /**
     * Appends events to a source. If one is refused, none is written. The call is repeated only if the source has ids.
     */
    public Receipt append(String source, List<?> events) {
        AppendEventsRequest request = AppendEventsRequest.newBuilder()
                .setSource(source)
                .addAllEvents(events.stream().map(Wire::toFields).toList())
                .build();
        return new Receipt(
                caller.call(new Caller.Call<>(Instances.ANY, caller.hasIds(source), stub -> stub.appendEvents(request)))
                        .getToken());
    }

    /** Scores an event without keeping it. */
    public Decision score(String scorer, Object event) {
        return score(scorer, event, false);
    }

    private Decision score(String scorer, Object event, boolean record) {
        ScoreRequest.Builder request = ScoreRequest.newBuilder()
                .setScorer(scorer)
                .setEvent(Wire.toFields(event))
                .setRecord(record)
                .setAfter(after);
        if (maxLag != null) {
            request.setMaxLagMs(maxLag.toMillis());
        }
        ScoreResponse response = caller.call(new Caller.Call<>(
                caller.ownerOf("scorer " + scorer, request.getEvent()), true, stub -> stub.score(request.build())));
        return new Decision(
                response.hasScore() ? OptionalDouble.of(response.getScore()) : OptionalDouble.empty(),
                unlessEmpty(response.getDecision()),
                response.getModel(),
                response.getFallback(),
                List.copyOf(response.getReasonsList()),
                new FeatureValues(response.getNamesList(), response.getValuesList(), response.getStatusesMap()),
                response.getStale(),
                Duration.ofMillis(response.getLagMs()),
                unlessEmpty(response.getToken()).map(Receipt::new));
    }

    /**
     * Appends an event to its source, which must have ids, and scores it. The very next score for its keys counts it.
     */
    public Decision scoreAndRecord(String scorer, Object event) {
        return score(scorer, event, true);
    }

    /**
     * The best of up to 1,000 candidates, each a record or a map of keys and fields, given those that they all share.
     */
    public <C> Ranking<C> rank(String scorer, Object context, List<C> candidates, int top) {
        return rank(
                scorer,
                context,
                top,
                RankRequest.newBuilder()
                        .addAllCandidates(
                                candidates.stream().map(Wire::toFields).toList()),
                (response, index) -> candidates.get(index));
    }

    /**
     * The best of the candidates that a ranker takes from its index, each as its key. The filter is as in {@link IndexQuery#where}, and
     * may be empty.
     */
    public Ranking<Map<String, Object>> retrieveAndRank(String ranker, Object context, Map<String, ?> filter, int top) {
        return rank(
                ranker,
                context,
                top,
                RankRequest.newBuilder()
                        .setRetrieve(RankRequest.Retrieve.newBuilder().setFilter(Wire.toFilter(filter))),
                (response, index) -> Wire.toKey(response.getRetrieved(index)));
    }

    private <C> Ranking<C> rank(
            String scorer,
            Object context,
            int top,
            RankRequest.Builder request,
            BiFunction<RankResponse, Integer, C> candidateAt) {
        request.setScorer(scorer).setContext(Wire.toFields(context)).setTop(top).setAfter(after);
        if (maxLag != null) {
            request.setMaxLagMs(maxLag.toMillis());
        }
        RankResponse response = caller.call(new Caller.Call<>(
                caller.ownerOf("scorer " + scorer, request.getContext()), true, stub -> stub.rank(request.build())));
        return new Ranking<>(
                response.getModel(),
                response.getRankedList().stream()
                        .map(ranked -> new Ranking.Ranked<>(
                                candidateAt.apply(response, ranked.getIndex()),
                                ranked.getScore(),
                                Wire.toRow(response.getNamesList(), ranked.getFeatures())))
                        .toList(),
                response.getUnscoredMap());
    }

    /** Closes the connections, for every view of this client too. Calls under way are finished first. */
    @Override
    public void close() {
        caller.instances().close();
    }

    private FeatureQuery query(ReadFeaturesRequest.Builder features) {
        if (maxLag != null) {
            features.setMaxLagMs(maxLag.toMillis());
        }
        return new FeatureQuery(caller, features.setAfter(after).build());
    }

    private static Optional<String> unlessEmpty(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(text);
    }
}
