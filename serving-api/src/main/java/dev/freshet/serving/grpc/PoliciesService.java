package dev.freshet.serving.grpc;

import static dev.freshet.serving.grpc.FreshetService.orNull;

import com.google.common.collect.Maps;
import dev.freshet.error.RequestException;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.serving.desk.Backtests;
import dev.freshet.serving.desk.Desk;
import dev.freshet.serving.desk.QualityCalls;
import dev.freshet.v1.AppendLabelsRequest;
import dev.freshet.v1.BacktestRequest;
import dev.freshet.v1.ChangeListRequest;
import dev.freshet.v1.Document;
import dev.freshet.v1.GetPolicyRequest;
import dev.freshet.v1.GetQualityRequest;
import dev.freshet.v1.PoliciesGrpc;
import dev.freshet.v1.SearchScoresRequest;
import dev.freshet.v1.SetPolicyRequest;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** The {@code freshet.v1.Policies} service. */
final class PoliciesService extends PoliciesGrpc.PoliciesImplBase {
    private final Supplier<Desk> desk;
    private final Workers workers;

    PoliciesService(Supplier<Desk> desk, Workers workers) {
        this.desk = desk;
        this.workers = workers;
    }

    @Override
    public void getPolicy(GetPolicyRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.policies()
                        .get(request.getScorer(), request.hasVersion() ? Long.valueOf(request.getVersion()) : null));
    }

    @Override
    public void setPolicy(SetPolicyRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.policies()
                        .set(request.getScorer(), request.getPolicyBytes().toByteArray(), CallGuard.author()));
    }

    @Override
    public void changeList(ChangeListRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.lists()
                        .change(
                                request.getList(),
                                RequestException.each(
                                        Translation.toJson(request.getEntriesList()), "entry", ListEntry::parse),
                                request.getRemove(),
                                CallGuard.author(),
                                request.getBy()));
    }

    @Override
    public void appendLabels(AppendLabelsRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.quality()
                        .label(request.getScorer(), Translation.toJson(request.getLabelsList()), CallGuard.author()));
    }

    @Override
    public void getQuality(GetQualityRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.indexed()
                        .quality(
                                request.getScorer(),
                                new QualityCalls.Query(
                                        orNull(request.getAmount()),
                                        request.hasFrom()
                                                ? Translation.toInstant("from", request.getFrom())
                                                        .toEpochMilli()
                                                : null,
                                        request.hasTo()
                                                ? Translation.toInstant("to", request.getTo())
                                                        .toEpochMilli()
                                                : null,
                                        request.hasGenuineAfterDays() ? request.getGenuineAfterDays() : null,
                                        request.getByDay(),
                                        request.hasWaitMs() ? request.getWaitMs() : null)));
    }

    @Override
    public void backtest(BacktestRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.indexed()
                        .backtest(
                                request.getScorer(),
                                new Backtests.Request(
                                        request.getPolicy().isEmpty()
                                                ? null
                                                : request.getPolicyBytes().toByteArray(),
                                        orNull(request.getModel()),
                                        request.hasFrom()
                                                ? Translation.toInstant("from", request.getFrom())
                                                        .toEpochMilli()
                                                : null,
                                        request.hasTo()
                                                ? Translation.toInstant("to", request.getTo())
                                                        .toEpochMilli()
                                                : null,
                                        orNull(request.getAmount()),
                                        orNull(request.getLabel()),
                                        request.hasGenuineAfterDays() ? request.getGenuineAfterDays() : null)));
    }

    @Override
    public void searchScores(SearchScoresRequest request, StreamObserver<Document> caller) {
        respond(
                caller,
                started -> started.indexed()
                        .indexes()
                        .search(request.getScorer(), Maps.transformValues(request.getParametersMap(), List::of)));
    }

    private void respond(StreamObserver<Document> caller, Function<Desk, ?> call) {
        Documents.respond(workers, caller, () -> call.apply(desk.get()));
    }
}
