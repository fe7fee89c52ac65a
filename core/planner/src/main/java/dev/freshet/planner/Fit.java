package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.error.StartupException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a pipeline runs on a version's state.
 *
 * @param plan with the pieces of every revision
 * @param added its manifest, unless the version has it as a revision already
 */
public record Fit(Plan plan, @Nullable Manifest added) {
    /** Why a pipeline needs a new version, each as the end of a sentence about it. */
    public static List<String> misfits(Lineage lineage, Plan defined) {
        JsonNode pipeline = PipelineJson.write(defined.spec());
        return lineage.manifests().stream()
                .limit(lineage.started())
                .flatMap(earlier -> SourceColumns.misfits(earlier.pipeline(), pipeline).entrySet().stream()
                        .filter(source -> piecesOn(source.getKey(), earlier, lineage)
                                .findAny()
                                .isPresent())
                        .flatMap(source -> source.getValue().stream()))
                .distinct()
                .toList();
    }

    /** Those that a revision has added for a source's events, and that are not dropped. */
    private static Stream<String> piecesOn(String source, Manifest revision, Lineage lineage) {
        Set<String> events = lineage.pieces()
                .filter(piece -> (piece.kind() == Piece.Kind.SOURCE || piece.kind() == Piece.Kind.BACKFILL)
                        && piece.holds().equals(source))
                .map(Piece::name)
                .collect(Collectors.toSet());
        return revision.adds().stream()
                .map(Piece::name)
                .filter(piece -> !lineage.dropped().containsKey(piece)
                        && !Collections.disjoint(events, lineage.withDependencies(List.of(piece))));
    }

    /** For a plan that has no deployment and no misfits. */
    public static Fit of(Lineage lineage, Plan defined) {
        PipelineSpec own = defined.spec();
        JsonNode pipeline = PipelineJson.write(own);
        UserCode code = new UserCode(own);
        List<Manifest> manifests = lineage.manifests();
        List<String> lost = lostTo(pipeline, code, lineage);
        Map<String, Integer> dropped = new HashMap<>(lineage.dropped());
        lost.forEach(piece -> dropped.put(piece, manifests.size()));
        int revision = IntStream.range(0, manifests.size())
                .filter(known -> manifests.get(known).pipeline().equals(pipeline)
                        && manifests.get(known).uses().stream().noneMatch(dropped::containsKey))
                .max()
                .orElse(manifests.size());
        List<JsonNode> all = Stream.concat(
                        manifests.stream().map(Manifest::pipeline),
                        Stream.of(pipeline).filter(any -> revision == manifests.size()))
                .toList();

        SourceColumns columns = new SourceColumns();
        List<List<SourceSpec>> sources = all.stream().map(columns::add).toList();
        var unused = columns.add(pipeline);
        Pieces pieces = new Pieces(columns, lineage.first(), dropped);
        Plan plan = null;
        Manifest added = null;
        for (int next = 0; next < all.size(); next++) {
            JsonNode definitions = all.get(next);
            PipelineSpec spec = PipelineJson.read(
                    definitions,
                    sources.get(next),
                    source -> PipelineJson.readsTopics(definitions, source) ? columns.inUse(source) : source,
                    code);
            pieces.begin(next);
            if (next == revision) {
                plan = new Plan(withUnstored(spec, own), pieces);
                added = next < manifests.size()
                        ? null
                        : plan.manifest(pipeline, FormatOneManifest.of(defined).definitions());
            } else if (!manifests.get(next).adds().isEmpty()) {
                var unusedPlan = new Plan(spec, pieces);
            }
            if (next < manifests.size()) {
                takeUp(manifests.get(next), spec, pieces);
            }
        }
        Plan running = requireNonNull(plan);
        running.useOwnScorers();
        List<String> unusable =
                lost.stream().filter(piece -> !running.standsInFor(piece)).toList();
        return new Fit(running.finished(all.size(), unusable), added);
    }

    /** The pieces that need code which a pipeline lacks, or that have yet to start and take a source otherwise than it does. */
    private static List<String> lostTo(JsonNode pipeline, UserCode code, Lineage lineage) {
        Set<String> lost = lineage.manifests().stream()
                .skip(lineage.started())
                .flatMap(earlier -> SourceColumns.misfits(earlier.pipeline(), pipeline).keySet().stream()
                        .flatMap(source -> piecesOn(source, earlier, lineage)))
                .collect(Collectors.toCollection(TreeSet::new));
        for (int before = -1; lost.size() > before; ) {
            before = lost.size();
            lineage.pieces()
                    .filter(piece -> !lineage.dropped().containsKey(piece.name())
                            && (!code.has(piece.code())
                                    || piece.dependsOn().stream().anyMatch(lost::contains)))
                    .forEach(piece -> lost.add(piece.name()));
        }
        return List.copyOf(lost);
    }

    /** Checks that a stored revision has been planned as it was then, and gives its scorers their latest thresholds. */
    private static void takeUp(Manifest stored, PipelineSpec spec, Pieces pieces) {
        List<String> planned = pieces.all.stream()
                .filter(piece -> piece.revision() == pieces.revision())
                .map(Piece::name)
                .toList();
        if (stored.format() != Manifest.FORMAT
                || !planned.equals(stored.adds().stream().map(Piece::name).toList())) {
            throw new StartupException(
                    "revision " + pieces.revision()
                            + " of the deployment was planned by a build of Freshet that keeps other state for it; use that build");
        }
        for (ScorerSpec scorer : spec.scorers()) {
            String piece = requireNonNull(stored.scorers().get(scorer.name())).piece();
            pieces.scorers.stream().filter(known -> known.piece().equals(piece)).forEach(known -> known.spec = scorer);
        }
    }

    private static PipelineSpec withUnstored(PipelineSpec read, PipelineSpec own) {
        return new PipelineSpec(
                read.entities(),
                read.sources(),
                read.features(),
                read.services(),
                read.scorers(),
                read.publications(),
                read.origins(),
                own.feeds(),
                own.protobufs(),
                own.connected(),
                own.descriptions(),
                read.indexes());
    }
}
