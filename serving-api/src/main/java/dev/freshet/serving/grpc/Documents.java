package dev.freshet.serving.grpc;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.google.protobuf.ByteString;
import dev.freshet.decoding.Json;
import dev.freshet.v1.Document;
import io.grpc.Context;
import io.grpc.stub.StreamObserver;
import java.util.function.Supplier;

/** Answers with the JSON that an HTTP route gives. */
final class Documents {

    static final ObjectMapper JSON = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private Documents() {}

    /** Makes a call on a worker. It gives JSON as bytes, or anything that can be written as JSON. */
    static void respond(Workers workers, StreamObserver<Document> caller, Supplier<?> call) {
        workers.start(caller, Context.current().wrap((Runnable) () -> FreshetService.responded(
                caller,
                mayWait -> {
                    Object answer = call.get();
                    return Document.newBuilder()
                            .setJsonBytes(ByteString.copyFrom(
                                    answer instanceof byte[] json
                                            ? json
                                            : Json.write(out -> JSON.writeValue(out, answer))))
                            .build();
                },
                true)));
    }
}
