package dev.freshet.nearest.graph;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TopKnnCollector;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.hnsw.HnswGraph;
import org.apache.lucene.util.hnsw.HnswGraphBuilder;
import org.apache.lucene.util.hnsw.HnswGraphSearcher;
import org.apache.lucene.util.hnsw.NeighborArray;
import org.apache.lucene.util.hnsw.NeighborQueue;
import org.apache.lucene.util.hnsw.OnHeapHnswGraph;
import org.apache.lucene.util.hnsw.RandomVectorScorer;
import org.apache.lucene.util.hnsw.RandomVectorScorerSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Numbered points, of which the first so many are linked in Lucene's HNSW graph. Linking is slow, so it comes later, and a search scans
 * the points that wait for it. No point ever leaves.
 *
 * <p>It uses the graph without Lucene's segments, since a search must walk each of those, and the store is what is durable. Many threads
 * may search while nothing changes it.
 */
final class Graph {
    private static final int LINKS = 16;
    private static final int BUILD_BREADTH = 100;
    private static final long SEED = 1;

    private final List<Point> points = new ArrayList<>();
    private final HnswGraphBuilder builder;
    private int linked;

    Graph() {
        try {
            builder = HnswGraphBuilder.create(new Scorers(), LINKS, BUILD_BREADTH, SEED);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    void add(Point point) {
        points.add(point);
    }

    int size() {
        return points.size();
    }

    int unlinked() {
        return points.size() - linked;
    }

    void linkOne() {
        try {
            builder.addGraphNode(linked++);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    /** The numbers of exactly the nearest accepted points, the nearest first. */
    int[] scan(Point query, int count, IntPredicate accepted) {
        NeighborQueue best = new NeighborQueue(count, false);
        for (int number = 0; number < points.size(); number++) {
            if (accepted.test(number)) {
                best.insertWithOverflow(number, query.nearness(points.get(number)));
            }
        }
        return inOrder(best);
    }

    /** The same, roughly, from a walk that keeps {@code breadth} points in hand. It is null if that would visit too many. */
    int @Nullable [] walk(Point query, int breadth, IntPredicate accepted, int mostVisits) {
        NeighborQueue best = new NeighborQueue(breadth, false);
        Scorer scorer = new Scorer(query);
        // Lucene cannot search an empty graph.
        if (linked > 0) {
            KnnCollector walked = new TopKnnCollector(breadth, mostVisits);
            try {
                HnswGraphSearcher.search(scorer, walked, new Prefetching(), new Accepted(accepted));
            } catch (IOException impossible) {
                throw new UncheckedIOException(impossible);
            }
            if (walked.earlyTerminated()) {
                return null;
            }
            for (ScoreDoc found : walked.topDocs().scoreDocs) {
                best.add(found.doc, found.score);
            }
        }
        for (int number = linked; number < points.size(); number++) {
            if (accepted.test(number)) {
                best.insertWithOverflow(number, scorer.score(number));
            }
        }
        return inOrder(best);
    }

    private static int[] inOrder(NeighborQueue worstFirst) {
        int[] numbers = new int[worstFirst.size()];
        for (int i = numbers.length - 1; i >= 0; i--) {
            numbers[i] = worstFirst.pop();
        }
        return numbers;
    }

    /**
     * The graph for one walk. Most of a walk is waiting for memory, so on coming to a point it touches all its neighbours, and the
     * processor then fetches those together.
     */
    private final class Prefetching extends HnswGraph {
        private final OnHeapHnswGraph graph = builder.getGraph();
        private int[] neighbours = {};
        private int count;
        private int next;

        /** Without it, the compiler would leave the reads out. */
        @SuppressWarnings("UnusedVariable")
        private int touched;

        @Override
        public void seek(int level, int number) {
            NeighborArray links = graph.getNeighbors(level, number);
            neighbours = links.nodes();
            count = links.size();
            next = 0;
            for (int i = 0; i < count; i++) {
                touched += points.get(neighbours[i]).touch();
            }
        }

        @Override
        public int nextNeighbor() {
            return next < count ? neighbours[next++] : DocIdSetIterator.NO_MORE_DOCS;
        }

        @Override
        public int size() {
            return graph.size();
        }

        @Override
        public int numLevels() {
            return graph.numLevels();
        }

        @Override
        public int entryNode() {
            return graph.entryNode();
        }

        @Override
        public NodesIterator getNodesOnLevel(int level) {
            return graph.getNodesOnLevel(level);
        }
    }

    private final class Scorer implements RandomVectorScorer {
        private final Point.Probe query;

        Scorer(Point query) {
            this.query = query.new Probe();
        }

        @Override
        public float score(int number) {
            return query.roughNearness(points.get(number));
        }

        @Override
        public int maxOrd() {
            return points.size();
        }
    }

    private final class Scorers implements RandomVectorScorerSupplier {
        @Override
        public RandomVectorScorer scorer(int number) {
            return new Scorer(points.get(number));
        }

        @Override
        public RandomVectorScorerSupplier copy() {
            return this;
        }
    }

    private final class Accepted implements Bits {
        private final IntPredicate test;

        Accepted(IntPredicate test) {
            this.test = test;
        }

        @Override
        public boolean get(int number) {
            return test.test(number);
        }

        @Override
        public int length() {
            return points.size();
        }
    }
}
