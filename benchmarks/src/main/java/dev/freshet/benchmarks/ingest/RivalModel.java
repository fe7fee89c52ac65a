package dev.freshet.benchmarks.ingest;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.freshet.decoding.Json;
import dev.freshet.examples.handbook.Handbook;
import dev.freshet.planner.Plan;
import java.nio.FloatBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a rival needs to decide a transaction from its twelve windowed features: XGBoost in ONNX Runtime, and the JSON.
 */
public final class RivalModel {
    public static final List<String> NAMES =
            Plan.of(new Handbook()).scorer("handbook").selection().names();

    /** The features that come from the transaction itself, before the windowed ones. */
    public static final int OWN = 3;

    private static final long HOUR = Duration.ofHours(1).toMillis();

    private final OrtEnvironment environment = OrtEnvironment.getEnvironment();
    private final OrtSession session;

    public RivalModel() throws OrtException {
        try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
            environment.setTelemetry(false);
            options.setIntraOpNumThreads(1);
            session = environment.createSession(Transaction.XGBOOST.toString(), options);
        }
    }

    /** A row of features, with room for the windowed ones. */
    public static double[] rowOf(long time, double amount) {
        double[] row = new double[NAMES.size()];
        row[0] = amount;
        // 1970 began on a Thursday.
        row[1] = (time / Transaction.DAY + 3) % 7 >= 5 ? 1 : 0;
        row[2] = time / HOUR % 24 <= 6 ? 1 : 0;
        return row;
    }

    public float[] score(List<double[]> rows) {
        FloatBuffer input = FloatBuffer.allocate(rows.size() * NAMES.size());
        for (double[] row : rows) {
            for (double feature : row) {
                input.put((float) feature);
            }
        }
        try (OnnxTensor tensor =
                        OnnxTensor.createTensor(environment, input.flip(), new long[] {rows.size(), NAMES.size()});
                OrtSession.Result result = session.run(Map.of("input", tensor), Set.of("probabilities"))) {
            FloatBuffer probabilities = ((OnnxTensor) result.get(0)).getFloatBuffer();
            float[] scores = new float[rows.size()];
            for (int row = 0; row < scores.length; row++) {
                scores[row] = probabilities.get(2 * row + 1);
            }
            return scores;
        } catch (OrtException failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static String decisionOf(double score) {
        return score >= 0.9 ? "DECLINE" : score >= 0.5 ? "REVIEW" : "APPROVE";
    }

    /** The record that is logged for a decision. */
    public static byte[] toJson(long id, long time, double[] row, double score) {
        return Json.write(out -> {
            out.writeStartObject();
            out.writeNumberField("id", id);
            out.writeNumberField("event_time", time);
            out.writeNumberField("score", score);
            out.writeStringField("decision", decisionOf(score));
            out.writeObjectFieldStart("features");
            for (int i = 0; i < row.length; i++) {
                out.writeNumberField(NAMES.get(i), row[i]);
            }
            out.writeEndObject();
            out.writeEndObject();
        });
    }
}
