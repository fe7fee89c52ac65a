package dev.freshet.serving.grpc;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.calls.ScoreComparison;
import dev.freshet.serving.guard.Admission;
import dev.freshet.v1.ChangeModelsRequest;
import dev.freshet.v1.DeployModelRequest;
import dev.freshet.v1.Document;
import dev.freshet.v1.GetModelsRequest;
import dev.freshet.v1.ModelsGrpc;
import io.grpc.stub.StreamObserver;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** The {@code freshet.v1.Models} service. */
final class ModelsService extends ModelsGrpc.ModelsImplBase {

    private final Supplier<GrpcApi.Served> served;
    private final Workers workers;

    ModelsService(Supplier<GrpcApi.Served> served, Workers workers) {
        this.served = served;
        this.workers = workers;
    }

    @Override
    public void getModels(GetModelsRequest request, StreamObserver<Document> caller) {
        Documents.respond(workers, caller, () -> served.get().changes().models(request.getScorer()));
    }

    @Override
    public void changeModels(ChangeModelsRequest request, StreamObserver<Document> caller) {
        String scorer = request.getScorer();
        Documents.respond(workers, caller, () -> switch (request.getChange()) {
            case PROMOTE -> change(scorer, Rollout::promote);
            case END_SHADOW -> change(scorer, Rollout::endShadow);
            case ROLL_BACK -> change(scorer, Rollout::rollBack);
            case SHARE -> {
                var unused = served.get()
                        .desk()
                        .policies()
                        .rollOut(
                                scorer,
                                request.getShare(),
                                FreshetService.orNull(request.getKey()),
                                CallGuard.author(),
                                null,
                                null);
                yield served.get().changes().models(scorer);
            }
            case CHANGE_UNSPECIFIED, UNRECOGNIZED -> throw RequestException.badInput("'change' is required");
        });
    }

    @Override
    public StreamObserver<DeployModelRequest> deployModel(StreamObserver<Document> caller) {
        return new StreamObserver<>() {
            private final DeployModelRequest.Builder whole = DeployModelRequest.newBuilder();
            private long modelBytes;
            private long otherBytes;

            @Override
            public void onNext(DeployModelRequest part) {
                long ofModel =
                        part.getOnnxList().stream().mapToLong(ByteString::size).sum();
                modelBytes += ofModel;
                otherBytes += part.getSerializedSize() - ofModel;
                if (modelBytes > Admission.LARGEST_MODEL || otherBytes > Admission.LARGEST_GRPC_REQUEST) {
                    CallGuard.refuse(new RequestException(
                            RequestException.Kind.TOO_LARGE,
                            "a model may have " + Admission.LARGEST_MODEL + " bytes, and its rows "
                                    + Admission.LARGEST_GRPC_REQUEST));
                } else {
                    whole.mergeFrom(part);
                }
            }

            @Override
            public void onError(Throwable cancelled) {}

            @Override
            public void onCompleted() {
                Documents.respond(workers, caller, () -> deploy(whole.build()));
            }
        };
    }

    private ObjectNode deploy(DeployModelRequest request) {
        ModelFiles.Onnx file = new ModelFiles.Onnx(
                Rollout.requireName(request.getName()),
                ByteString.copyFrom(request.getOnnxList()).toByteArray());
        ScorerPlan scorer = served.get().calls().plan().scorer(request.getScorer());
        ScoreComparison check = ScoreComparison.passed(
                scorer,
                file,
                Translation.toJson(request.getRowsList()),
                request.getExpected().isEmpty() ? "score" : request.getExpected(),
                request.hasTolerance() ? request.getTolerance() : 1e-5);
        Changes.ModelStatus status = switch (request.getRole()) {
            case SHADOW, LIVE ->
                change(
                        scorer.name(),
                        (rollout, same) -> rollout.deploy(
                                scorer,
                                file,
                                request.getRole() == DeployModelRequest.Role.SHADOW,
                                StoredIds.inputsOf(scorer)));
            case ROLE_UNSPECIFIED, UNRECOGNIZED -> served.get().changes().models(scorer.name());
        };
        return Documents.JSON
                .<ObjectNode>valueToTree(status)
                .put("checked", check.agreeing())
                .putPOJO("remarks", check.remarks());
    }

    private Changes.ModelStatus change(String scorer, BiConsumer<Rollout, ScorerPlan> change) {
        Changes.ModelStatus status = served.get().changes().changeModels(scorer, change);
        served.get().desk().policies().endStaleRollout(scorer, CallGuard.author());
        return status;
    }
}
