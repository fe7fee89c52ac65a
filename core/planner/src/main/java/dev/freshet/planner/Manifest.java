package dev.freshet.planner;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.Names;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One <i>revision</i> of a version: a pipeline that has been deployed to it, and the state that this rests on. The control topic
 * holds it, so an instance can feed the pieces of pipelines other than its own, and go on with their scorers.
 *
 * @param format of this record
 * @param pipeline its definitions, as {@link PipelineJson} writes them
 * @param definitions the same in words, by subject
 * @param adds the pieces that no earlier revision had for it
 * @param uses the names of all its pieces
 * @param scorers by name
 * @param publications by name, the piece of each
 */
public record Manifest(
        int format,
        JsonNode pipeline,
        Map<String, String> definitions,
        List<Piece> adds,
        List<String> uses,
        Map<String, Scorer> scorers,
        Map<String, String> publications) {
    public static final int FORMAT = 2;

    /**
     * A scorer's piece.
     *
     * @param inputs the fingerprint of its features, for which its models are chosen
     */
    public record Scorer(String piece, String inputs) {}

    /** A short form of all its definitions. */
    public String fingerprint() {
        return fingerprintOf(definitions);
    }

    public static String fingerprintOf(Map<String, String> definitions) {
        return Names.fingerprint(new TreeMap<>(definitions).toString());
    }

    /** The sources whose topics are read again for it. */
    public List<String> backfilled() {
        return adds.stream()
                .filter(piece -> piece.kind() == Piece.Kind.BACKFILL)
                .map(Piece::holds)
                .toList();
    }
}
