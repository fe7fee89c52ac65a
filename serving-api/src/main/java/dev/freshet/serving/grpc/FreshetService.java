package dev.freshet.serving.grpc;

import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.calls.ReadRequest;
import dev.freshet.serving.cluster.Router;
import dev.freshet.serving.desk.Explanations;
import dev.freshet.v1.AppendEventsRequest;
import dev.freshet.v1.AppendEventsResponse;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.GetRoutingRequest;
import dev.freshet.v1.GetRoutingResponse;
import dev.freshet.v1.GetStatusRequest;
import dev.freshet.v1.GetStatusResponse;
import dev.freshet.v1.NearestRequest;
import dev.freshet.v1.NearestResponse;
import dev.freshet.v1.RankRequest;
import dev.freshet.v1.RankResponse;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ReadFeaturesResponse;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code freshet.v1.Freshet} service. Quick work that never waits is done on the network's thread, and all else on
 * a worker.
 */
final class FreshetService extends FreshetGrpc.FreshetImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(FreshetService.class);
    private static final int SMALL_READ = 16;
    private static final long QUICK_NANOS = 500_000;

    private final Supplier<Calls> calls;
    private final Supplier<Explanations> explanations;
    private final Workers workers;

    /** By scorer, a moving average of how long its calls take. */
    private final Map<String, Long> scoringNanos = new ConcurrentHashMap<>();

    FreshetService(Supplier<Calls> calls, Supplier<Explanations> explanations, Workers workers) {
        this.explanations = explanations;
        this.calls = calls;
        this.workers = workers;
    }

    @Override
    public void readFeatures(ReadFeaturesRequest request, StreamObserver<ReadFeaturesResponse> caller) {
        boolean small = request.getAfter().isEmpty() && request.getEntitiesCount() <= SMALL_READ;
        respond(small, caller, mayWait -> {
            Calls.FeatureTable table = calls.get()
                    .read(new ReadRequest(
                            orNull(request.getService()),
                            request.getFeaturesList(),
                            Translation.toJson(request.getEntitiesList()),
                            request.hasAsOf() ? Translation.toInstant("as_of", request.getAsOf()) : null,
                            optionsOf(
                                    request.getAfter(),
                                    request.hasMaxLagMs() ? request.getMaxLagMs() : null,
                                    mayWait)));
            if (request.getAsTable()) {
                return ReadFeaturesResponse.newBuilder()
                        .setTable(Tables.of(table))
                        .build();
            }
            ReadFeaturesResponse.Builder response =
                    ReadFeaturesResponse.newBuilder().addAllNames(table.names());
            for (FeatureRow row : table.rows()) {
                response.addRows(Translation.toRow(table.names(), row));
            }
            return response.build();
        });
    }

    @Override
    public void score(ScoreRequest request, StreamObserver<ScoreResponse> caller) {
        if (request.getExplain() || request.hasBaseline()) {
            respond(false, caller, mayWait -> explained(request));
            return;
        } else if (request.getRecord()) {
            workers.startWithoutThread(
                    caller,
                    () -> calls.get()
                            .scoreAndRecord(
                                    request.getScorer(),
                                    Translation.toJson(request.getEvent()),
                                    optionsOf(request, true))
                            .thenApply(Translation::toMessage));
            return;
        }
        boolean waits = !request.getAfter().isEmpty();
        boolean quick = !waits && scoringNanos.getOrDefault(request.getScorer(), QUICK_NANOS) < QUICK_NANOS;
        respond(quick, caller, mayWait -> {
            long start = System.nanoTime();
            Calls.Scored scored = calls.get()
                    .score(request.getScorer(), Translation.toJson(request.getEvent()), optionsOf(request, mayWait));
            if (!waits) {
                // One call's share is capped, so that a pause of the JVM is not taken for a slow model.
                scoringNanos.merge(
                        request.getScorer(),
                        Math.min(System.nanoTime() - start, 4 * QUICK_NANOS),
                        (usual, last) -> usual + (last - usual) / 16);
            }
            return Translation.toMessage(scored);
        });
    }

    private ScoreResponse explained(ScoreRequest request) {
        var explaining = explanations.get().forCall(request.getScorer(), Translation.toJson(request.getBaseline()));
        byte[] event = Translation.toJson(request.getEvent());
        Calls.Scored scored;
        try {
            scored = request.getRecord()
                    ? calls.get()
                            .scoreAndRecord(request.getScorer(), event, optionsOf(request, true))
                            .join()
                    : calls.get().score(request.getScorer(), event, optionsOf(request, true));
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RequestException refused ? refused : failure;
        }
        return Translation.toMessage(scored).toBuilder()
                .setExplanation(Translation.toMessage(explaining.apply(scored.score())))
                .build();
    }

    private static ReadOptions optionsOf(ScoreRequest request, boolean mayWait) {
        return optionsOf(request.getAfter(), request.hasMaxLagMs() ? request.getMaxLagMs() : null, mayWait);
    }

    @Override
    public void rank(RankRequest request, StreamObserver<RankResponse> caller) {
        respond(false, caller, mayWait -> {
            RankResponse.Builder response = RankResponse.newBuilder();
            byte[] context = Translation.toJson(request.getContext());
            long top = request.hasTop() ? request.getTop() : Integer.MAX_VALUE;
            Instant asOf = request.hasAsOf() ? Translation.toInstant("as_of", request.getAsOf()) : null;
            ReadOptions options =
                    optionsOf(request.getAfter(), request.hasMaxLagMs() ? request.getMaxLagMs() : null, mayWait);
            OnlineScorer.Ranking ranking;
            if (!request.hasRetrieve()) {
                ranking = calls.get()
                        .rank(
                                request.getScorer(),
                                context,
                                Translation.toJson(request.getCandidatesList()),
                                top,
                                asOf,
                                options);
            } else if (request.getCandidatesCount() > 0) {
                throw RequestException.badInput("give either 'candidates' or 'retrieve'");
            } else {
                byte[] filter = Translation.toFilter(request.getRetrieve().getFilter());
                Calls.Retrieved retrieved =
                        calls.get().retrieveAndRank(request.getScorer(), context, filter, top, asOf, options);
                retrieved
                        .candidates()
                        .nearest()
                        .forEach(found -> response.addRetrieved(Translation.toFields(found.key())));
                ranking = retrieved.ranking();
            }
            response.setModel(ranking.model()).addAllNames(ranking.names()).putAllUnscored(ranking.unscored());
            ranking.best()
                    .forEach(ranked -> response.addRankedBuilder()
                            .setIndex(ranked.index())
                            .setScore(ranked.score())
                            .setFeatures(Translation.toRow(ranking.names(), ranked.features())));
            return response.build();
        });
    }

    @Override
    public void nearest(NearestRequest request, StreamObserver<NearestResponse> caller) {
        respond(
                false,
                caller,
                mayWait -> Translation.toMessage(calls.get()
                        .nearest(Translation.toSearch(request), optionsOf(request.getAfter(), null, mayWait))));
    }

    @Override
    public void appendEvents(AppendEventsRequest request, StreamObserver<AppendEventsResponse> caller) {
        respond(false, caller, mayWait -> {
            Calls.Appended appended =
                    calls.get().append(request.getSource(), Translation.toJson(request.getEventsList()));
            return AppendEventsResponse.newBuilder()
                    .setAccepted(appended.accepted())
                    .setToken(appended.token())
                    .build();
        });
    }

    @Override
    public void getStatus(GetStatusRequest request, StreamObserver<GetStatusResponse> caller) {
        respond(
                false,
                caller,
                mayWait -> Translation.toMessage(calls.get().cluster().status()));
    }

    @Override
    public void getRouting(GetRoutingRequest request, StreamObserver<GetRoutingResponse> caller) {
        respond(false, caller, mayWait -> calls.get().cluster().routing());
    }

    static ReadOptions optionsOf(String after, @Nullable Long maxLag, boolean mayWait) {
        Deadline deadline = mayWait ? Context.current().getDeadline() : null;
        return new ReadOptions(
                orNull(after),
                maxLag,
                deadline == null ? null : Duration.ofNanos(deadline.timeRemaining(TimeUnit.NANOSECONDS)),
                mayWait);
    }

    /**
     * The call is told whether it may wait. One that is tried here, and finds that it must, starts again on a worker.
     */
    private <T> void respond(boolean tryHere, StreamObserver<T> caller, Function<Boolean, T> call) {
        if (!tryHere || !responded(caller, call, false)) {
            workers.start(caller, Context.current().wrap((Runnable) () -> responded(caller, call, true)));
        }
    }

    static <T> boolean responded(StreamObserver<T> caller, Function<Boolean, T> call, boolean mayWait) {
        T response;
        try {
            response = call.apply(mayWait);
        } catch (Router.ElsewhereException elsewhere) {
            return false;
        } catch (RuntimeException failure) {
            caller.onError(statusOf(failure).asRuntimeException());
            return true;
        }
        caller.onNext(response);
        caller.onCompleted();
        return true;
    }

    static Status statusOf(Throwable failure) {
        return codeOf(failure).withDescription(Messages.rootCause(failure));
    }

    private static Status codeOf(Throwable failure) {
        if (failure instanceof RequestException refused) {
            return switch (refused.kind()) {
                case BAD_INPUT -> Status.INVALID_ARGUMENT;
                case UNKNOWN_NAME -> Status.NOT_FOUND;
                case CONFLICT -> Status.ALREADY_EXISTS;
                case TOO_LARGE -> Status.RESOURCE_EXHAUSTED;
                case TRY_AGAIN -> Status.UNAVAILABLE;
                case UNAUTHENTICATED -> Status.UNAUTHENTICATED;
                case FORBIDDEN -> Status.PERMISSION_DENIED;
            };
        }
        LOG.error("A gRPC call failed", failure);
        return Status.INTERNAL;
    }

    static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
