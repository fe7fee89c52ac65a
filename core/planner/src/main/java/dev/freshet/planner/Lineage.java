package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that a version has been given to run. Every instance works the same pieces out from it, in the same order.
 *
 * @param first what its first revision has kept, which the first release could change in place
 * @param manifests by revision
 * @param started how many of those have pieces that are fed, or are about to
 * @param dropped by the name of each piece that has been given up, how many revisions there were then
 */
public record Lineage(FormatOneManifest first, List<Manifest> manifests, int started, Map<String, Integer> dropped) {
    public Stream<Piece> pieces() {
        return manifests.stream().flatMap(manifest -> manifest.adds().stream());
    }

    /** Some pieces, with all that they depend on. */
    public Set<String> withDependencies(Collection<String> names) {
        return withDependencies(names, pieces());
    }

    static Set<String> withDependencies(Collection<String> names, Stream<Piece> pieces) {
        Map<String, List<String>> dependencies = pieces.collect(Collectors.toMap(Piece::name, Piece::dependsOn));
        Set<String> all = new TreeSet<>();
        for (Deque<String> next = new ArrayDeque<>(names); !next.isEmpty(); ) {
            String name = next.removeFirst();
            if (all.add(name)) {
                next.addAll(requireNonNull(dependencies.get(name)));
            }
        }
        return all;
    }
}
