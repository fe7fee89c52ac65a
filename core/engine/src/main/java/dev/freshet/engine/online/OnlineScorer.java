package dev.freshet.engine.online;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.Event;
import dev.freshet.decoding.Json;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Scores an event, or ranks candidates, from what is known now. It is safe for many threads. */
public record OnlineScorer(OnlineReader reader, Models models) {
    private static final int MOST_CANDIDATES = 1000;

    /** A score, with the row of features that it read. */
    public record Scored(Outcome.Score score, FeatureRow features) {}

    /** A candidate that has a score, by its place in the request. */
    public record Ranked(int index, double score, FeatureRow features) {}

    /** The best candidates in order, and by place why others have no score. */
    public record Ranking(String model, List<String> names, List<Ranked> best, Map<Integer, String> unscored) {
        /** As HTTP gives it, with each candidate as it was sent. */
        public byte[] toJson(List<byte[]> candidates) {
            return Json.write(out -> {
                out.writeStartObject();
                out.writeStringField("model", model);
                out.writeArrayFieldStart("ranked");
                for (Ranked ranked : best) {
                    writeCandidate(out, ranked.index(), candidates);
                    out.writeNumberField("score", ranked.score());
                    ranked.features().write(out, "features", names);
                    out.writeEndObject();
                }
                out.writeEndArray();
                out.writeArrayFieldStart("unscored");
                for (Map.Entry<Integer, String> refused : unscored.entrySet()) {
                    writeCandidate(out, refused.getKey(), candidates);
                    out.writeStringField("reason", refused.getValue());
                    out.writeEndObject();
                }
                out.writeEndArray();
                out.writeEndObject();
            });
        }

        private static void writeCandidate(JsonGenerator out, int index, List<byte[]> candidates) throws IOException {
            out.writeStartObject();
            out.writeNumberField("index", index);
            out.writeFieldName("candidate");
            out.writeRawValue(new String(candidates.get(index), UTF_8));
        }
    }

    /** Scores an event that is not recorded. Nothing else will, so a shadow model does too. */
    public Scored score(ScorerPlan own, Event event, OnlineReader.Fetcher fetcher) {
        InForce.Lineup lineup = lineupOf(own);
        IncomingEvent incoming =
                new IncomingEvent(event, Token.NOTHING, models.policies().at(reader.now()));
        FeatureRow row = reader.read(lineup.read(), List.of(incoming), fetcher).get(0);
        Outcome outcome = models.score(lineup.read(), lineup.live(), List.of(candidateOf(lineup.read(), incoming, row)))
                .get(0);
        int[] places = lineup.read().covered().get(lineup.live());
        return scored(lineup.live(), places == null ? row : row.narrowedTo(places), outcome);
    }

    /** How a scorer of this instance's pipeline decides now. It refuses one that cannot. */
    public InForce.Lineup lineupOf(ScorerPlan own) {
        InForce.Lineup lineup = reader.inForce().lineupOf(own.name());
        if (lineup == null) {
            throw RequestException.tryAgain("scorer '" + own.name()
                    + "' is new, and its features are not whole yet; 'freshet status' shows the backfill");
        }
        models.require(lineup.hasModel() ? models.decidingFor(lineup.live(), lineup.live()) : lineup.live());
        return lineup;
    }

    /**
     * Decides recorded events with one fetch and one run of the live model. A shadow scores them in the stream.
     *
     * @return for each, what gives its score or throws its refusal
     */
    public List<Supplier<Scored>> decide(ScorerPlan own, List<IncomingEvent> events, OnlineReader.Fetcher fetcher) {
        ScorerPlan scorer;
        List<FeatureRow> rows;
        try {
            scorer = lineupOf(own).live();
            rows = reader.read(scorer, events, fetcher);
        } catch (RequestException refused) {
            // One event must not spoil the others. The overlay takes none twice.
            return events.size() == 1
                    ? List.of(() -> {
                        throw refused;
                    })
                    : events.stream()
                            .map(event -> decide(own, List.of(event), fetcher).get(0))
                            .toList();
        }
        List<Candidate> candidates = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            candidates.add(candidateOf(scorer, events.get(i), rows.get(i)));
        }
        Iterator<Outcome> outcomes = models.scoreLive(scorer, candidates).iterator();
        List<Supplier<Scored>> decisions = new ArrayList<>(rows.size());
        for (FeatureRow row : rows) {
            Outcome outcome = outcomes.next();
            decisions.add(() -> scored(scorer, row, outcome));
        }
        return decisions;
    }

    private static Candidate candidateOf(ScorerPlan scorer, IncomingEvent incoming, FeatureRow row) {
        Event event = incoming.event();
        return new Candidate(
                event.id(),
                event.time(),
                event.cells(),
                incoming.policyTime(),
                scorer.keysOfCalls().in(event.cells()),
                false,
                false,
                row.values(),
                row.warnings());
    }

    private static Scored scored(ScorerPlan scorer, FeatureRow row, Outcome outcome) {
        if (scorer.spec().fallback() == null && row.warnings().outage() == Warnings.Kind.UNAVAILABLE) {
            throw RequestException.tryAgain(
                    cannot(scorer) + "no replica could give all its features, and it has no fallback; try again");
        } else if (outcome instanceof Outcome.Unscored unscored) {
            throw RequestException.badInput(cannot(scorer) + unscored.reason());
        }
        return new Scored((Outcome.Score) outcome, row);
    }

    private static String cannot(ScorerPlan scorer) {
        return "scorer '" + scorer.name() + "' cannot score the event: ";
    }

    /**
     * Scores each candidate, together with the keys and fields that all share, in one batch. Of two as good, the
     * earlier comes first.
     */
    public Ranking rank(
            ScorerPlan own, byte[] shared, List<byte[]> candidates, long top, long time, OnlineReader.Fetcher fetcher) {
        ScorerPlan scorer = lineupOf(own).live();
        if (top < 1) {
            throw RequestException.badInput("'top' must be 1 or more");
        } else if (candidates.size() > MOST_CANDIDATES) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the request has " + candidates.size() + " candidates, and the limit is " + MOST_CANDIDATES);
        }
        ReadPlan plan = reader.planFor(scorer);
        List<FeatureRow> rows = reader.read(
                RequestException.each(
                        candidates,
                        "candidate",
                        candidate -> reader.rowFor(plan, Json.merged(shared, candidate), time)),
                requests -> fetchOnce(requests, fetcher));
        if (rows.stream().anyMatch(row -> row.warnings().outage() == Warnings.Kind.UNAVAILABLE)) {
            throw RequestException.tryAgain(
                    "no replica could give all the features of '" + scorer.name() + "'; try again");
        }
        List<Outcome> outcomes = models.rank(
                scorer,
                rows.stream()
                        .map(row -> Candidate.plain(null, time, row.values(), row.warnings()))
                        .toList());
        List<Ranked> scored = new ArrayList<>();
        Map<Integer, String> unscored = new TreeMap<>();
        for (int index = 0; index < rows.size(); index++) {
            Double score = outcomes.get(index) instanceof Outcome.Score given ? given.score() : null;
            if (score != null) {
                scored.add(new Ranked(index, score, rows.get(index)));
            } else {
                unscored.put(
                        index,
                        outcomes.get(index) instanceof Outcome.Unscored refused
                                ? refused.reason()
                                : String.join("; ", ((Outcome.Score) outcomes.get(index)).reasons()));
            }
        }
        return new Ranking(
                models.nameOf(scorer),
                plan.selection().names(),
                scored.stream()
                        .sorted(Comparator.comparingDouble(Ranked::score).reversed())
                        .limit(top)
                        .toList(),
                unscored);
    }

    /** Fetches each distinct key once, so that all candidates see the same values for a key that they share. */
    private static List<KeyResponse> fetchOnce(List<KeyRequest> requests, OnlineReader.Fetcher fetcher) {
        Map<List<Object>, Integer> places = new HashMap<>();
        List<KeyRequest> distinct = new ArrayList<>();
        int[] placeOf = requests.stream()
                .mapToInt(request ->
                        places.computeIfAbsent(List.of(request.reads(), ByteBuffer.wrap(request.key())), key -> {
                            distinct.add(request);
                            return distinct.size() - 1;
                        }))
                .toArray();
        List<KeyResponse> responses = fetcher.fetch(distinct);
        return Arrays.stream(placeOf).mapToObj(responses::get).toList();
    }
}
