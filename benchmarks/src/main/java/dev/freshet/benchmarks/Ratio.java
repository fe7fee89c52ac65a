package dev.freshet.benchmarks;

import java.util.Locale;

/**
 * One figure of ours beside a rival's from the same run.
 *
 * @param target the least ratio aimed at, or the greatest where less is better; 0 for none
 */
public record Ratio(
        String work,
        String against,
        String unit,
        double ours,
        double theirs,
        double ratio,
        boolean moreIsBetter,
        double target) {
    /** For a rate. */
    public static Ratio atLeast(double target, String work, String against, String unit, double ours, double theirs) {
        return new Ratio(work, against, unit, ours, theirs, ours / theirs, true, target);
    }

    /** For a time. */
    public static Ratio atMost(double target, String work, String against, String unit, double ours, double theirs) {
        return new Ratio(work, against, unit, ours, theirs, ours / theirs, false, target);
    }

    String toRow() {
        boolean met = moreIsBetter ? ratio >= target : ratio <= target;
        String verdict = target == 0
                ? ""
                : (moreIsBetter ? "at least " : "at most ") + target + (met ? ": met" : ": **missed**");
        return String.format(
                Locale.ROOT,
                "| %s, %s | %s | %s | %s | %.2f | %s |",
                work,
                unit,
                against,
                figure(ours),
                figure(theirs),
                ratio,
                verdict);
    }

    private static String figure(double value) {
        return String.format(Locale.ROOT, value < 100 ? "%.2f" : "%,.0f", value);
    }
}
