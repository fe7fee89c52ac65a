package dev.freshet.scoring;

import ai.onnxruntime.NodeInfo;
import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxMap;
import ai.onnxruntime.OnnxSequence;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.SequenceInfo;
import ai.onnxruntime.TensorInfo;
import dev.freshet.pipeline.error.StartupException;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Finds the score in a model's outputs: its one number for a row, or the probability of class 1 of two. */
final class ScoreOutput {
    private ScoreOutput() {}

    /** The output to fetch. Labels are left alone, since some exporters declare them wrongly for batches. */
    static String choose(Collection<NodeInfo> outputs) {
        List<String> candidates = outputs.stream()
                .filter(ScoreOutput::holdsFractions)
                .map(NodeInfo::getName)
                .toList();
        if (candidates.size() != 1) {
            throw new StartupException(
                    "it must have exactly one output of floats or of probabilities, but has " + candidates);
        }
        return candidates.get(0);
    }

    private static boolean holdsFractions(NodeInfo output) {
        return output.getInfo() instanceof TensorInfo tensor
                ? tensor.type == OnnxJavaType.FLOAT || tensor.type == OnnxJavaType.DOUBLE
                : output.getInfo() instanceof SequenceInfo sequence && sequence.isSequenceOfMaps();
    }

    static double[] read(OnnxValue output, int rows) throws OrtException {
        return output instanceof OnnxSequence maps ? fromMaps(maps, rows) : fromTensor((OnnxTensor) output, rows);
    }

    private static double[] fromTensor(OnnxTensor tensor, int rows) throws OrtException {
        long elements = tensor.getInfo().getNumElements();
        if (elements != rows && elements != 2L * rows) {
            throw new OrtException(
                    "it gives " + elements / rows + " values for a row, but a score needs one, or two classes");
        }
        int columns = (int) elements / rows;
        double[] scores = new double[rows];
        if (tensor.getInfo().type == OnnxJavaType.FLOAT) {
            FloatBuffer values = tensor.getFloatBuffer();
            Arrays.setAll(scores, row -> values.get((row + 1) * columns - 1));
        } else {
            DoubleBuffer values = tensor.getDoubleBuffer();
            Arrays.setAll(scores, row -> values.get((row + 1) * columns - 1));
        }
        return scores;
    }

    private static double[] fromMaps(OnnxSequence sequence, int rows) throws OrtException {
        // Each map is a native object of its own, which closing the result does not free.
        List<? extends OnnxValue> maps = sequence.getValue();
        try {
            if (maps.size() != rows) {
                throw new OrtException("it gives " + maps.size() + " results for " + rows + " rows");
            }
            double[] scores = new double[rows];
            for (int row = 0; row < rows; row++) {
                Map<?, ?> classes = ((OnnxMap) maps.get(row)).getValue();
                if (classes.size() != 2
                        || !((classes.containsKey(1L) ? classes.get(1L) : classes.get("1")) instanceof Number score)) {
                    throw new OrtException(
                            "its classes are " + classes.keySet() + ", but a score needs the classes 0 and 1");
                }
                scores[row] = score.doubleValue();
            }
            return scores;
        } finally {
            maps.forEach(OnnxValue::close);
        }
    }
}
