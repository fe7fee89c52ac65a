package dev.freshet.benchmarks.freshness;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.freshness.LiveTraffic.Delays;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** How soon live transactions without keys are readable and scored. */
public final class FreshnessBenchmark {

    private static final int BUSY = 2000;
    private static final int QUIET = 5;

    /** Code that runs once in a commit gets hot slowly. After 40 s the JITs still take two fifths of two cores. */
    private static final int WARM_UP_SECONDS = 150;

    /** The Handbook pipeline's grace. */
    private static final int WAIT_MILLIS = 1000;

    private FreshnessBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<Delays> theirs = measure(false);
        List<Delays> ours = measure(true);
        List<Ratio> ratios = new ArrayList<>();
        String against = LiveTraffic.RIVAL;
        for (int i = 0; i < ours.size(); i++) {
            String rate = String.format(Locale.ROOT, " at %,d events/s", i == 0 ? BUSY : QUIET);
            ratios.add(Ratio.atMost(
                    1.25,
                    "Event to readable" + rate,
                    against,
                    "p99 ms",
                    ours.get(i).readable(),
                    theirs.get(i).readable()));
            ratios.add(Ratio.atMost(
                    1.5,
                    "Event to score, less the 1 s wait," + rate,
                    against,
                    "p99 ms",
                    ours.get(i).scored() - WAIT_MILLIS,
                    theirs.get(i).scored()));
        }
        return ratios;
    }

    /** Both figures are of the same events. */
    public static List<Ratio> ofPromptDecisions() throws Exception {
        try (Broker broker = new Broker();
                LiveTraffic traffic = new LiveTraffic(broker, LiveTraffic.Side.OURS_WITH_PROMPT, true)) {
            traffic.send(BUSY, WARM_UP_SECONDS);
            Delays delays = traffic.send(1000, 60);
            return List.of(Ratio.atMost(
                    0.05,
                    "A topic's event to its prompt decision at 1,000 events/s",
                    "its score in the stream",
                    "p99 ms",
                    delays.decided(),
                    delays.scored()));
        }
    }

    private static List<Delays> measure(boolean ours) throws Exception {
        try (Broker broker = new Broker();
                LiveTraffic traffic =
                        new LiveTraffic(broker, ours ? LiveTraffic.Side.OURS : LiveTraffic.Side.THEIRS, false)) {
            traffic.send(BUSY, WARM_UP_SECONDS);
            return List.of(traffic.send(BUSY, 30), traffic.send(QUIET, 60));
        }
    }
}
