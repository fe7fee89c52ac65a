package dev.freshet.serving.grpc;

import dev.freshet.v1.Document;
import dev.freshet.v1.GetCatalogRequest;
import dev.freshet.v1.ListLabelsRequest;
import dev.freshet.v1.TablePart;
import dev.freshet.v1.TrainingGrpc;
import dev.freshet.v1.TrainingSetRequest;
import io.grpc.stub.StreamObserver;
import java.time.Instant;
import java.util.function.Supplier;

/** The {@code freshet.v1.Training} service. */
final class TrainingService extends TrainingGrpc.TrainingImplBase {

    private final Supplier<GrpcApi.Served> served;
    private final Workers workers;

    TrainingService(Supplier<GrpcApi.Served> served, Workers workers) {
        this.served = served;
        this.workers = workers;
    }

    @Override
    public StreamObserver<TrainingSetRequest> trainingSet(StreamObserver<TablePart> caller) {
        TableStream stream = new TableStream(caller).receiving();
        workers.start(caller, () -> stream.run(() -> served.get().training().trainingSet(stream.request(), stream)));
        return stream;
    }

    @Override
    public void listLabels(ListLabelsRequest request, StreamObserver<TablePart> caller) {
        TableStream stream = new TableStream(caller);
        workers.start(
                caller,
                () -> stream.run(() -> served.get()
                        .training()
                        .labels(
                                request.getScorer(),
                                request.hasAsOf()
                                        ? Translation.toInstant("as_of", request.getAsOf())
                                        : Instant.ofEpochMilli(System.currentTimeMillis()),
                                stream)));
    }

    @Override
    public void getCatalog(GetCatalogRequest request, StreamObserver<Document> caller) {
        Documents.respond(workers, caller, () -> served.get().monitor().catalog());
    }
}
