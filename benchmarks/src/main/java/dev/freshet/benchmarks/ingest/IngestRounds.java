package dev.freshet.benchmarks.ingest;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.revisions.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** The Handbook's transactions, kept or scored, as one backlog after another. */
public final class IngestRounds implements Workload {
    private final List<Transaction> once = Transaction.readAll();
    private final boolean scoring;

    public IngestRounds(boolean scoring) throws IOException {
        this.scoring = scoring;
    }

    @Override
    public Runner start(Path checkout, Broker broker, String name, int rounds) throws Exception {
        int perRound = scoring ? 50_000 : 200_000;
        int total = rounds * perRound;
        List<Transaction> sent = Transaction.laps(once, total / once.size() + 1).subList(0, total);
        Race race = new Race(broker, name, sent);
        broker.create(Broker.inputOf(name));
        FreshetContestant contestant = new FreshetContestant(checkout, race, scoring);
        return new Runner() {
            private int fed;

            @Override
            public Map<String, Callable<Double>> jobs() {
                return Map.of(scoring ? "Score in the stream, events/s" : "Keep features, events/s", this::feed);
            }

            private double feed() throws Exception {
                fed += perRound;
                return broker.feed(
                        name,
                        fed - perRound,
                        fed,
                        at -> sent.get(at).toJson(),
                        written -> contestant.await(fed, written));
            }

            @Override
            public void check() throws Exception {
                contestant.check(new Oracle(race.recent()));
            }

            @Override
            public void close() {
                contestant.close();
            }
        };
    }
}
