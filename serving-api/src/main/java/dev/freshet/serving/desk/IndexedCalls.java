package dev.freshet.serving.desk;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import dev.freshet.decoding.Json;
import dev.freshet.error.RequestException;
import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.index.Indexes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The calls that need an index. An instance that keeps none passes them to the first that does. */
public record IndexedCalls(QualityCalls quality, Backtests backtests, Indexes indexes, Peers peers) {
    private static final Duration PATIENCE = Duration.ofSeconds(85);

    /** One of the two is given. */
    record Question(String scorer, QualityCalls.@Nullable Query quality, Backtests.@Nullable Request backtest) {}

    /** A report, or why there is none. */
    record Answer(@Nullable ObjectNode report, RequestException.@Nullable Kind refusal, String detail) {}

    public ObjectNode quality(String scorer, QualityCalls.Query query) {
        return answer(new Question(scorer, query, null));
    }

    public ObjectNode backtest(String scorer, Backtests.Request request) {
        return answer(new Question(scorer, null, request));
    }

    private ObjectNode answer(Question question) {
        var unusedButChecked = quality.policies().scorerOf(question.scorer());
        if (indexes.hasQuality()) {
            return answerHere(question);
        }
        var message = PeerProto.Search.newBuilder()
                .setJson(ByteString.copyFrom(Json.write(out -> Desk.JSON.writeValue(out, question))))
                .build();
        Answer answer = peers.firstOf(PATIENCE, peer -> peer.askIndex(message), PeerProto.Found::hasJson)
                .map(found -> Json.read(found.getJson().toByteArray(), in -> Desk.JSON.readValue(in, Answer.class)))
                .orElseThrow(
                        () -> new RequestException(
                                RequestException.Kind.CONFLICT,
                                "no instance that answers keeps the indexes; start one without --index-days 0 and --quality-days 0"));
        if (answer.refusal() != null) {
            throw new RequestException(answer.refusal(), answer.detail());
        }
        return requireNonNull(answer.report());
    }

    /** For an instance that has no index. */
    public PeerProto.Found answerFor(PeerProto.Search message) {
        if (!indexes.hasQuality()) {
            return PeerProto.Found.getDefaultInstance();
        }
        Answer answer =
                tryHere(Json.read(message.getJson().toByteArray(), in -> Desk.JSON.readValue(in, Question.class)));
        return PeerProto.Found.newBuilder()
                .setJson(ByteString.copyFrom(Json.write(out -> Desk.JSON.writeValue(out, answer))))
                .build();
    }

    private Answer tryHere(Question question) {
        try {
            return new Answer(answerHere(question), null, "");
        } catch (RequestException refused) {
            return new Answer(null, refused.kind(), refused.getMessage());
        }
    }

    private ObjectNode answerHere(Question question) {
        return question.quality() != null
                ? quality.report(question.scorer(), question.quality())
                : backtests.run(question.scorer(), requireNonNull(question.backtest()));
    }
}
