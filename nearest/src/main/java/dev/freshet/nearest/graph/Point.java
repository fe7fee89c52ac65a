package dev.freshet.nearest.graph;

import dev.freshet.definition.IndexSpec;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A vector, with a copy of one byte for each number. Java 17 cannot use SIMD to sum floats, but does for integers, and the copy is a
 * quarter of the memory to fetch. So a walk through a graph compares the copies, wherever they are fine enough to tell.
 */
final class Point {
    /** Below this a copy saves nothing. */
    private static final int LEAST_CODED = 32;
    /** Above this the sum of the codes' products could overflow. */
    private static final int MOST_CODED = Integer.MAX_VALUE / (255 * 255);
    /** An estimate is used only if it is this many times its greatest possible error. */
    private static final int TRUSTED = 16;

    private static final int[] NO_CODES = {};

    private final boolean byProduct;
    /** Four to an int. Each stands for {@code least + step * code}. */
    private final int[] codes;

    private final double least;
    private final double step;
    private final double sumOfCodes;
    private final double squaredLength;
    /** The distance between the vector and its copy. */
    private final double error;

    private final float[] vector;
    private final int hash;

    /** Of vectors of length 1, the nearest by distance are the nearest by cosine. So for that, the vector must not be zero. */
    Point(IndexSpec.Metric metric, float[] given) {
        byProduct = metric == IndexSpec.Metric.DOT_PRODUCT;
        vector = metric == IndexSpec.Metric.COSINE ? ofLengthOne(given) : given;
        // Nothing says how near two products may be, so no estimate of one could be trusted.
        boolean coded = !byProduct && vector.length >= LEAST_CODED && vector.length <= MOST_CODED;
        codes = coded ? new int[(vector.length + 3) / 4] : NO_CODES;
        float low = vector[0];
        float high = low;
        int mixed = 0;
        for (float number : vector) {
            low = number < low ? number : low;
            high = number > high ? number : high;
            mixed = Integer.rotateLeft(mixed, 5) * 31 + Float.floatToRawIntBits(number);
        }
        hash = mixed;
        least = low;
        step = high > low ? ((double) high - low) / 255 : 1;
        double perStep = 1 / step;
        long sum = 0;
        double squares = 0;
        double errors = 0;
        for (int i = 0; coded && i < vector.length; i++) {
            double rounded = Math.rint((vector[i] - least) * perStep);
            double copy = least + step * rounded;
            codes[i >> 2] |= (int) rounded << (8 * (i & 3));
            sum += (int) rounded;
            squares += copy * copy;
            errors += (copy - vector[i]) * (copy - vector[i]);
        }
        sumOfCodes = (double) sum;
        squaredLength = squares;
        // An estimate is a difference of large sums, so it has the error of their rounding too.
        error = Math.sqrt(errors) + 1e-7 * Math.sqrt(squares);
    }

    private static float[] ofLengthOne(float[] given) {
        double scale = 1 / Math.sqrt(Vectors.product(given, given));
        float[] scaled = new float[given.length];
        for (int i = 0; i < given.length; i++) {
            scaled[i] = (float) (given[i] * scale);
        }
        return scaled;
    }

    /** Greater for a nearer point. */
    float nearness(Point other) {
        double exact = byProduct
                ? Vectors.product(vector, other.vector)
                : -Math.sqrt(Vectors.squaredDistance(vector, other.vector));
        return finite(exact);
    }

    /** This point, ready to be compared with many others. */
    final class Probe {
        private final int[] first = new int[codes.length];
        private final int[] second = new int[codes.length];
        private final int[] third = new int[codes.length];
        private final int[] fourth = new int[codes.length];

        Probe() {
            for (int i = 0; i < codes.length; i++) {
                first[i] = codes[i] & 255;
                second[i] = (codes[i] >>> 8) & 255;
                third[i] = (codes[i] >>> 16) & 255;
                fourth[i] = codes[i] >>> 24;
            }
        }

        /** The {@link #nearness}, to within a sixteenth at worst, and mostly far better. */
        float roughNearness(Point other) {
            if (codes.length == 0) {
                return nearness(other);
            }
            double product = vector.length * least * other.least
                    + least * other.step * other.sumOfCodes
                    + other.least * step * sumOfCodes
                    + step * other.step * productOf(other.codes, first, second, third, fourth);
            double distance = Math.sqrt(squaredLength + other.squaredLength - 2 * product);
            return distance > TRUSTED * (error + other.error) ? finite(-distance) : nearness(other);
        }
    }

    /** The compiler turns this into SIMD. With both sides packed, it does so only in some callers. */
    private static int productOf(int[] packed, int[] first, int[] second, int[] third, int[] fourth) {
        int sum = 0;
        for (int i = 0; i < packed.length; i++) {
            int four = packed[i];
            sum += (four >>> 24) * fourth[i]
                    + ((four >>> 16) & 255) * third[i]
                    + ((four >>> 8) & 255) * second[i]
                    + (four & 255) * first[i];
        }
        return sum;
    }

    private static float finite(double number) {
        return Math.abs(number) < Float.MAX_VALUE ? (float) number : number < 0 ? -Float.MAX_VALUE : Float.MAX_VALUE;
    }

    /** Reads a little of each cache line that an estimate will need. */
    int touch() {
        int any = 0;
        for (int i = 0; i < codes.length; i += 16) {
            any += codes[i];
        }
        return any;
    }

    long bytes() {
        return 4L * (vector.length + codes.length);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Point point && Arrays.equals(vector, point.vector);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
