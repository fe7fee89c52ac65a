package dev.freshet.nearest.graph;

import dev.freshet.definition.IndexSpec;

/** Arithmetic on vectors of one length. It is in doubles, which no floats can overflow, and in four sums, which do not wait for each other. */
public final class Vectors {
    private Vectors() {}

    /** What a search reports: the cosine, the dot product or the distance. */
    public static double score(IndexSpec.Metric metric, float[] left, float[] right) {
        return switch (metric) {
            case COSINE -> product(left, right) / Math.sqrt(product(left, left) * product(right, right));
            case DOT_PRODUCT -> product(left, right);
            case DISTANCE -> Math.sqrt(squaredDistance(left, right));
        };
    }

    /** A vector of zeros has no cosine. */
    public static boolean hasScore(IndexSpec.Metric metric, float[] vector) {
        if (metric != IndexSpec.Metric.COSINE) {
            return true;
        }
        for (float number : vector) {
            if (number != 0) {
                return true;
            }
        }
        return false;
    }

    /** The vector times the power of two that brings its largest number near 1. Its products keep their order, and fit a float. */
    static float[] nearOne(float[] vector) {
        double largest = 0;
        for (float number : vector) {
            largest = Math.max(largest, Math.abs(number));
        }
        float[] scaled = new float[vector.length];
        for (int i = 0; i < vector.length; i++) {
            scaled[i] = Math.scalb(vector[i], -Math.getExponent(largest));
        }
        return scaled;
    }

    static double product(float[] left, float[] right) {
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int i = 0;
        for (; i < left.length - 3; i += 4) {
            first += (double) left[i] * right[i];
            second += (double) left[i + 1] * right[i + 1];
            third += (double) left[i + 2] * right[i + 2];
            fourth += (double) left[i + 3] * right[i + 3];
        }
        for (; i < left.length; i++) {
            first += (double) left[i] * right[i];
        }
        return first + second + third + fourth;
    }

    static double squaredDistance(float[] left, float[] right) {
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int i = 0;
        for (; i < left.length - 3; i += 4) {
            first += squared((double) left[i] - right[i]);
            second += squared((double) left[i + 1] - right[i + 1]);
            third += squared((double) left[i + 2] - right[i + 2]);
            fourth += squared((double) left[i + 3] - right[i + 3]);
        }
        for (; i < left.length; i++) {
            first += squared((double) left[i] - right[i]);
        }
        return first + second + third + fourth;
    }

    private static double squared(double number) {
        return number * number;
    }
}
