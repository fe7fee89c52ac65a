package dev.freshet.scoring;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import dev.freshet.pipeline.definition.FeatureSpec;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.model.Model;
import dev.freshet.pipeline.model.ModelException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** A model run by ONNX Runtime, on the thread that asks. */
public final class OnnxModel implements Model {
    private final OrtEnvironment environment;
    private final OrtSession session;
    private final String name;
    private final List<InputBinding> inputs;
    private final Set<String> output;
    private final boolean acceptsMissing;
    private final boolean takesBatches;

    /** Closing a session while it runs would crash the JVM. */
    private final ReadWriteLock closing = new ReentrantReadWriteLock();

    private OnnxModel(
            OrtEnvironment environment,
            OrtSession session,
            String name,
            List<FeatureSpec> features,
            boolean acceptsMissing)
            throws OrtException {
        this.environment = environment;
        this.session = session;
        this.name = name;
        this.acceptsMissing = acceptsMissing;
        inputs = InputBinding.bind(session.getInputInfo().values(), features);
        output = Set.of(ScoreOutput.choose(session.getOutputInfo().values()));
        takesBatches = inputs.stream().allMatch(InputBinding::takesBatches);
    }

    /**
     * Loads a model and tries it once, since a free dimension hides a wrong width until it runs.
     *
     * @throws StartupException if it cannot score these features, saying why
     */
    public static OnnxModel load(byte[] onnx, String name, List<FeatureSpec> features, boolean acceptsMissing) {
        OrtEnvironment environment = OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
        OrtSession session = open(environment, onnx);
        try {
            OnnxModel model = new OnnxModel(environment, session, name, features, acceptsMissing);
            model.run(Collections.singletonList(
                    features.stream().map(OnnxModel::sampleOf).toArray()));
            return model;
        } catch (OrtException failure) {
            close(session);
            throw new StartupException("it fails on a row of the service's features", failure);
        } catch (StartupException misfit) {
            close(session);
            throw misfit;
        }
    }

    private static OrtSession open(OrtEnvironment environment, byte[] onnx) {
        try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
            environment.setTelemetry(false);
            // The callers' threads are the parallelism; a pool of its own would only spin beside them.
            options.setIntraOpNumThreads(1);
            options.setInterOpNumThreads(1);
            options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
            return environment.createSession(onnx, options);
        } catch (OrtException failure) {
            throw new StartupException("ONNX Runtime cannot load it", failure);
        }
    }

    private static Object sampleOf(FeatureSpec feature) {
        return switch (feature.expression().type()) {
            case STRING -> "";
            case VECTOR -> new float[feature.expression().width()];
            default -> 0L;
        };
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public @Nullable String objectionTo(@Nullable Object[] features) {
        for (InputBinding input : inputs) {
            String objection = input.objectionTo(features, acceptsMissing);
            if (objection != null) {
                return objection;
            }
        }
        return null;
    }

    @Override
    public double[] score(List<@Nullable Object[]> rows) {
        if (!takesBatches && rows.size() > 1) {
            return rows.stream()
                    .mapToDouble(row -> score(Collections.singletonList(row))[0])
                    .toArray();
        }
        closing.readLock().lock();
        try {
            return run(rows);
        } catch (OrtException failure) {
            throw new ModelException(failure);
        } finally {
            closing.readLock().unlock();
        }
    }

    private double[] run(List<@Nullable Object[]> rows) throws OrtException {
        Map<String, OnnxTensor> tensors = new HashMap<>();
        try {
            for (InputBinding input : inputs) {
                tensors.put(input.name(), input.tensorOf(environment, rows));
            }
            try (OrtSession.Result result = session.run(tensors, output)) {
                return ScoreOutput.read(result.get(0), rows.size());
            }
        } finally {
            tensors.values().forEach(OnnxTensor::close);
        }
    }

    @Override
    public void close() {
        closing.writeLock().lock();
        try {
            close(session);
        } finally {
            closing.writeLock().unlock();
        }
    }

    private static void close(OrtSession session) {
        try {
            session.close();
        } catch (OrtException failure) {
            throw new IllegalStateException("cannot close a model", failure);
        }
    }
}
